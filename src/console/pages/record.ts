import { Refusal } from "../../base/refusal.js";
import { cut } from "../../base/visible.js";
import type { Call } from "../../model/call.js";
import { searchCalls } from "../../store/search/search.js";
import { recordKey, wordsIn } from "../../store/search/words.js";
import { type Content, html } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import type { Page } from "../page.js";
import { card, code, dotted, empty, link, note, pager, recordHeading } from "../parts/blocks.js";
import { changes } from "../parts/changes.js";
import { STILL_INDEXING } from "../parts/filters.js";
import { badge, statusOf } from "../parts/status.js";
import { argumentsSummary } from "../parts/values.js";
import { exactly } from "../parts/words.js";

const CALLS_PER_PAGE = 20;

/** A record's history: each call whose rules or checks read it, newest first. */
export const recordPage: Page = async ({ guard, query }) => {
  const { record, cursor } = query;
  if (record === undefined) throw new Refusal("invalid", 'Name a record, such as record=desk.ticket("17").');
  const { items, next, incomplete } = await searchCalls(guard, { record, cursor, limit: CALLS_PER_PAGE });
  const q = wordsIn(record.slice(record.indexOf("("))).join(" ");
  const title = cut(record, 300);
  const about = ["Its history, newest first", q && link(withQuery("calls", { q }), "Every call that mentions it")];
  const none = html`<div class="card">${empty("dash", "No calls", "No rule or check has read this record.")}</div>`;
  return {
    title,
    body: [
      recordHeading({ back: ["calls", "Calls"], badges: [], title, about }),
      incomplete && STILL_INDEXING,
      items.length > 0 ? items.map((call) => entry(call, record)) : none,
      pager("records", query, next),
    ],
  };
};

function entry(call: Call, record: string): Content {
  const evidence = call.evidence.filter((each) => recordKey(each.record ?? "") === recordKey(record));
  const who = [
    link(pathTo("calls", call.id), exactly(call.createdAt)),
    call.agent.id,
    call.user && `for ${call.user.id}`,
  ];
  return card(
    call.tool,
    [
      note([dotted(who), html`<br />`, code(argumentsSummary(call.args))]),
      evidence.length > 0 ? changes({ evidence }) : note("Its rules read this record."),
    ],
    badge(statusOf(call)),
  );
}
