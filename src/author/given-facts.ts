import { isObject, type Json } from "../base/json.js";
import { type Fact, factKey, Facts, type FactTable, type Need } from "../expr/facts.js";
import { keyWithReferences, messageTexts } from "../guard/facts/message-references.js";

/** In a map that is laid over another, removes the field. */
export const ABSENT = "(absent)";

/** Maps merge field by field, at any depth. Anything else replaces what was there. */
export function overlay(under: Json | undefined, over: Json): Json {
  if (!isObject(over)) return over;
  const fields = new Map(isObject(under) ? Object.entries(under) : []);
  for (const [key, value] of Object.entries(over)) {
    if (value === ABSENT) fields.delete(key);
    else fields.set(key, overlay(fields.get(key), value));
  }
  return Object.fromEntries(fields);
}

/**
 * Facts that are all there from the start, so nothing is fetched. Each table is laid over the ones before it, and a
 * key with no arguments, such as `desk.ticket`, stands for every call of that lookup.
 */
export class GivenFacts extends Facts {
  /** What was asked for and not given. */
  readonly lacking = new Set<string>();
  private readonly answered = new Map<string, Fact>();

  constructor(private readonly layers: readonly FactTable[]) {
    super();
  }

  override get(need: Need): Fact | undefined {
    const key = factKey(need);
    const fact = this.answered.get(key) ?? this.find(need);
    if (fact) this.answered.set(key, fact);
    else this.lacking.add(key);
    return fact ?? super.get(need);
  }

  /** The same facts, of which none has been asked for yet. */
  copy(): GivenFacts {
    return new GivenFacts(this.layers);
  }

  /** The lookups that were asked for, with their answers. */
  override table(): FactTable {
    return new Facts(Object.fromEntries(this.answered)).table();
  }

  private find(need: Need): Fact | undefined {
    const texts = messageTexts(this.layers.findLast((table) => table.messages)?.messages);
    const [top, ...rest] = this.layers.flatMap((table) => entriesFor(need, table, texts));
    return rest.reduce(
      (under, over) =>
        "error" in over ? over : { value: overlay(under && "value" in under ? under.value : undefined, over.value) },
      top,
    );
  }
}

function entriesFor(need: Need, table: FactTable, texts: readonly string[]): Fact[] {
  if (typeof need === "string") return [table[need]].filter((fact) => fact !== undefined);
  const asText = { ...need, args: need.args.map((arg) => (typeof arg === "number" ? String(arg) : arg)) };
  const own =
    table[factKey(need)] ??
    table[factKey(asText)] ??
    (texts.length > 0 ? table[keyWithReferences(factKey(need), texts)] : undefined);
  return [table[`${need.upstream}.${need.name}`], own].filter((fact) => fact !== undefined);
}
