/** The `let`s that drafted checks call, each with its comment. A user comes before what it uses. */
const HELPERS: [signature: string, comment: string, body: string][] = [
  [
    "fewer_than(count, items)",
    "Whether a list that comes in pages is whole, and still will be with one more item.",
    "type(items) == list && size(items) < count",
  ],
  [
    "item_in(items, fields, name)",
    "The item that is this name, or has it in one of these fields, in any letter case. Null if there is none.",
    'default(items, []).filter(i, (type(i) == map ? fields.map(f, default(i[f], "")) : [i]).exists(v, string(v).lower() == string(name).lower()))[?0].orValue(null)',
  ],
  [
    "located_id(reply)",
    "The last part of the Location header of a reply that has no body.",
    'cel.bind(url, string(default(reply.location, "")), url.substring(url.lastIndexOf("/") + 1))',
  ],
  ["sends_none(sent, fields)", "Whether the call left out all of these fields.", "!fields.exists(f, f in sent)"],
  [
    "old_values(sent, record)",
    "What the record had in the fields that were sent. A field that it left out was empty.",
    'merge(sent.map(f, merge({f: type(sent[f]) == string ? "" : type(sent[f]) == bool ? false : type(sent[f]) == list ? [] : 0}, fields_of(record, [f]))))',
  ],
  [
    "fields_of(record, fields)",
    "Those of these fields that the record has, however it spells their names.",
    'merge(flatten(fields.map(f, record.filter(k, k.lower().replace("_", "") == f.lower().replace("_", "")).map(k, {f: record[k]}))))',
  ],
];

/** The helpers that `text` calls, and those that they call. */
export function helpersFor(text: string): typeof HELPERS {
  const used: typeof HELPERS = [];
  for (const helper of HELPERS) {
    const call = new RegExp(`\\b${helper[0].split("(")[0]}\\(`);
    if ([text, ...used.map(([, , body]) => body)].some((each) => call.test(each))) used.push(helper);
  }
  return used;
}
