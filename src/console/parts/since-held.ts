import { LRUCache } from "lru-cache";
import type { Json } from "../../base/json.js";
import type { Approval } from "../../model/approval.js";
import type { Call } from "../../model/call.js";
import type { Evidence, Preview } from "../../model/evidence.js";
import { redactedCall } from "../../store/records.js";
import { within } from "../../upstream/within.js";
import { matches, same } from "../../verify/compare.js";
import { itemsOf } from "../../verify/items.js";
import { overlaps, leaves, pruned } from "../../verify/paths.js";
import type { Content } from "../html.js";
import type { Visit } from "../page.js";
import { banner, card, note } from "./blocks.js";
import { changes } from "./changes.js";

const READ_MS = 3000;

/** Opening a hold reads its records. Its page refreshes far more often than an upstream should be asked. */
const lastRead = new LRUCache<string, Promise<Call | undefined>>({ max: 100, ttl: 30_000 });

const hasChanged = ({ before, after, changed }: Evidence): boolean =>
  before !== undefined && after !== undefined && (!same(before, after) || changed.length > 0);

/** A warning if the records of a waiting call have changed since it was held, or cannot be read. */
export async function changedSinceHeld({ guard, refreshing }: Visit, call: Call): Promise<Content> {
  if (!call.evidence.some(({ before }) => before !== undefined)) return undefined;
  const reading = (refreshing && lastRead.get(call.id)) || guard.readHeldRecords(call.id);
  lastRead.set(call.id, reading, { noUpdateTTL: refreshing });
  const read = await within(guard.clock, READ_MS, reading);
  if (!read) {
    const detail = "What is shown was read when the call was held.";
    return banner({ tone: "wait", icon: "question" }, "Its records could not be read just now.", detail);
  }
  const evidence = redactedCall(read, guard).evidence.filter(hasChanged);
  const advice = "Someone may have done this already. Look at the change before you approve.";
  return (
    evidence.length > 0 && [
      banner({ tone: "bad", icon: "alert" }, "A record has changed since this was held.", advice),
      card("Changed since it was held", changes({ evidence }, ["When held", "Now"])),
    ]
  );
}

/** What the approvers saw, beside what was read when the call was about to run. */
export function whyStale({ previews }: Approval, call: Call): Content {
  const evidence = previews
    .flatMap((preview) => {
      const read = call.evidence.find(({ record }) => record === preview.record);
      return read?.before === undefined ? [] : { ...read, before: preview.now, after: partSeen(preview, read.before) };
    })
    .filter(hasChanged);
  return card(evidence.length > 0 ? "What changed after it was held" : "What to do", [
    changes({ evidence }, ["When held", "When approved"]),
    note("The approval was for what had been shown. If the call is still wanted, have the agent send it again."),
  ]);
}

function partSeen({ change, now, becomes }: Preview, record: Json): Json {
  if (change === "none") return null;
  if (change === "add") return (itemsOf(record) ?? []).filter((item) => matches(becomes, item));
  const paths = [...leaves(now), ...(change === "update" ? leaves(becomes) : [])].map(({ path }) => path);
  return pruned(record, (path) => overlaps(paths, path));
}
