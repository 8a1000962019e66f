import { unescape } from "node:querystring";
import { isObject, type Json, type JsonObject } from "../base/json.js";
import { referredTo } from "../expr/schema.js";
import { mapOf } from "./schema-parts.js";

/** Finds what a `$ref` means in a schema that a generator has put together from several. */
export class SchemaRefs {
  /** Each object of the schema, with itself and those around it, innermost first. */
  private readonly scopes = new Map<JsonObject, JsonObject[]>();

  constructor(private readonly root: JsonObject) {
    this.index(root, []);
  }

  resolve(ref: string, from: JsonObject): Json | undefined {
    const [base = "", fragment = ""] = ref.split("#");
    if (base !== "") {
      const named = this.find(({ $id, id }) => [$id, id].some((own) => own === base || own === `${base}#`));
      return named && referredTo(named, `#${fragment}`);
    }
    if (/^[^/]/.test(fragment))
      return this.find((part) => [part.$anchor, part.$dynamicAnchor].includes(fragment) || part.$id === ref);

    // Spring AI and others embed a parameter's schema whole, with references that still start at its own root.
    const around = this.scopes.get(from) ?? [];
    const resources = around.filter(({ $id }) => typeof $id === "string" && !$id.startsWith("#"));
    for (const scope of [...resources, this.root, ...around]) {
      const target = referredTo(scope, ref);
      if (target !== undefined) return target;
    }
    // Go's generic types have slashes in their names, and converters rename `definitions` but not the references.
    const name = unescape(fragment.replace(/^\/(?:\$defs|definitions|components\/schemas)\//, ""));
    const definitionsOf = (part: JsonObject): JsonObject => ({ ...mapOf(part.definitions), ...mapOf(part.$defs) });
    const owner = this.find((part) => Object.hasOwn(definitionsOf(part), name));
    return owner && definitionsOf(owner)[name];
  }

  private find(test: (part: JsonObject) => boolean): JsonObject | undefined {
    return [...this.scopes.keys()].find(test);
  }

  private index(node: Json, around: JsonObject[]): void {
    if (typeof node !== "object" || node === null) return;
    const scope = isObject(node) ? [node, ...around] : around;
    if (isObject(node)) this.scopes.set(node, scope);
    for (const child of Object.values(node)) this.index(child, scope);
  }
}
