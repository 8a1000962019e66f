import { describe, expect, it } from "vitest";
import type { Json, JsonObject } from "../../src/base/json.js";
import { isLockedName } from "../../src/verify/locks.js";
import { normalizeForRepeat } from "../../src/verify/spelling.js";
import { valueOf, write } from "./write.js";

const locks = (id: Json, settings = {}) =>
  valueOf(write({ read: "ticket(args.id)", gone: true }, { id }, settings).locks());
const repeat = (args: JsonObject) => normalizeForRepeat(args, (text) => isLockedName(locks(args.id ?? 0), text));

describe("two spellings of one record", () => {
  it.each<[Json, Json]>([
    [17, "17"],
    ["017", " 17"],
    ["Straße", "STRASSE"],
    ["caf\u00e9", "CAFE\u0301"],
    ["/dir/f", "/dir/./sub/..//f/"],
    ["f", "./f"],
    [{ page: 17 }, { page: "17" }],
  ])("take one lock: %j and %j", (one, other) => {
    expect(locks(one)).toEqual(locks(other));
    expect(locks(one, { lock: "args.id" })).toEqual(locks(other, { lock: "args.id" }));
    expect(locks(one)).not.toEqual(locks("170"));
  });

  it.each<[JsonObject, JsonObject]>([
    [{ ids: [17] }, { ids: ["17"] }],
    [{ name: "caf\u00e9" }, { name: "cafe\u0301" }],
    [{ filePath: "dir/f" }, { filePath: "dir/./f" }],
    [{ id: "dir/f" }, { id: "dir//f" }],
  ])("are a repeat: %j and %j", (one, other) => expect(repeat(one)).toEqual(repeat(other)));

  it.each<[JsonObject, JsonObject]>([
    [{ id: "foo" }, { id: "Foo" }],
    [{ zip: "01234" }, { zip: 1234 }],
    [{ id: "9007199254740993" }, { id: "9007199254740992" }],
    [{ text: "import './a'" }, { text: "import './/a'" }],
    [{ path: "/f" }, { path: "f" }],
    [{ text: "" }, { text: 0 }],
  ])("are not taken from different values: %j and %j", (one, other) => expect(repeat(one)).not.toEqual(repeat(other)));
});
