import type { JsonObject } from "../../base/json.js";
import type { Effect } from "../../model/receipt.js";
import { isSafeMethod, type Operation } from "../../upstream/openapi/operations.js";
import { type Comment, yamlText } from "../init/yaml-text.js";
import { acted } from "./actions.js";
import { created } from "./creates.js";
import { IDEMPOTENCY_KEY, isRead, writeEffect } from "./effect.js";
import { helpersFor } from "./helpers.js";
import { Lookups } from "./lookups.js";
import { listedItem, namedItems } from "./members.js";
import { type Routes, VARIABLE } from "./routes.js";
import { deleted, established, replaced, updated } from "./updates.js";
import { type Draft, type Write, writeOf } from "./write.js";

export type DraftedOperation = { operation: Operation; effect: Effect; entry: JsonObject };

const HEADING = [
  "Drafted by `readback init` from the OpenAPI file. The API was not called.",
  "The checks follow from the paths and schemas. Go through each REVIEW, and each `effect`.",
  "With `guess`, a value that is stored in another form than it was sent in ends `unverified`, and opens no incident.",
];
/** A 202 says that the work is still to be done. */
const ACCEPTED_SETTLE = "5s";
const ABSENT = String.raw`result.status in [404, 410] && (result.error == "" || type(result.data) == map) && !result.error.matches(r"(?i)\b(route|endpoint|gateway|proxy|session)\b")`;

/** Describes the `chosen` operations, and those that their checks and undos use. */
export function draftAdapter(
  upstream: string,
  routes: Routes,
  all: readonly Operation[],
  chosen: readonly Operation[],
): { text: string; drafted: DraftedOperation[] } {
  const lookups = new Lookups(routes);
  const byName = new Map(all.map((operation) => [operation.tool.name, operation]));
  const wanted = new Set(chosen);
  const drafted: DraftedOperation[] = [];
  const want = (name: unknown): void => {
    const operation = byName.get(String(name));
    if (operation) wanted.add(operation);
  };
  for (const operation of wanted) {
    if (isRead(operation)) {
      drafted.push({ operation, effect: "read", entry: { effect: "read" } });
      continue;
    }
    const write = writeOf(operation, routes, lookups);
    const draft = isSafeMethod(operation.method) ? undefined : draftChecks(write);
    const effect = writeEffect(write, draft !== undefined);
    drafted.push({ operation, effect, entry: { effect, ...entryOf(write, draft) } });
    for (const { tool } of [...(draft?.undo ?? []), ...lookups.sections.values()]) want(tool);
  }

  const reads = drafted.filter(({ effect }) => effect === "read");
  const writes = drafted.filter(({ effect }) => effect !== "read");
  const tools = Object.fromEntries([...reads, ...writes].map(({ operation, entry }) => [operation.tool.name, entry]));
  const used = JSON.stringify(tools);
  const called = [...lookups.sections].filter(([signature]) => used.includes(`${signature.split("(")[0]}(`));
  const helpers = helpersFor(used);
  const file = {
    description: `The REST API of ${upstream}`,
    errors: [{ when: ABSENT, class: "not_found" }],
    ...(called.length > 0 && { lookups: Object.fromEntries(called) }),
    tools,
    ...(helpers.length > 0 && { let: Object.fromEntries(helpers.map(([signature, , body]) => [signature, body])) }),
  };
  const comments: Comment[] = [
    ...Object.keys(file).map((key): Comment => [[key], []]),
    [["errors"], ["The API's own 404 means that there is no such record."]],
    ...writes.map(({ operation: { tool, method, path }, entry }): Comment => {
      const review = entry.verify === "none" ? ["REVIEW: no way to read this back was found."] : [];
      return [
        ["tools", tool.name],
        [`${method} ${path}`, ...review],
      ];
    }),
    ...helpers.map(([signature, comment]): Comment => [["let", signature], [comment]]),
  ];
  return { text: yamlText(file, HEADING, comments), drafted };
}

/** The first form that fits the write's method and the GETs around its path. */
function draftChecks(write: Write): Draft | undefined {
  const { operation, route, lookups, routes } = write;
  const reader = lookups.record(route, operation);
  if (operation.method === "DELETE")
    return namedItems(write) ?? (reader ? deleted(write, reader) : (listedItem(write) ?? acted(write)));
  const hasItems = ["GET", "DELETE", "PATCH", "PUT"].some((method) => routes.find(method, [...route, VARIABLE]));
  const isCollection = lookups.list(route, operation) !== undefined || (hasItems && route.at(-1) !== VARIABLE);
  if (operation.method === "POST" && isCollection) return namedItems(write) ?? created(write);
  if (!reader) return listedItem(write) ?? acted(write);
  const changed = updated(write, reader) ?? replaced(write, reader) ?? namedItems(write);
  return changed ?? (isCollection ? undefined : established(write, reader));
}

function entryOf({ operation, keys, route }: Write, draft: Draft | undefined): JsonObject {
  const key = operation.parameters.find(({ name }) => IDEMPOTENCY_KEY.test(name))?.argument;
  // A check that may step aside, or that waits for the result, gives no lock of its own.
  const isLocked = draft?.checks.some((check) => !("when" in check || "for_each" in check));
  const [undo, ...otherUndos] = draft?.undo ?? [];
  return {
    ...(draft?.idempotent && { idempotent: true }),
    ...(key !== undefined && { idempotency_key: key }),
    ...(!isLocked && { lock: `[[${[JSON.stringify(`/${route.join("/")}`), ...keys].join(", ")}]]` }),
    ...(draft && "202" in operation.responses && { settle: ACCEPTED_SETTLE }),
    verify: draft?.checks ?? "none",
    ...(undo && { undo: otherUndos.length > 0 ? [undo, ...otherUndos] : undo }),
  };
}
