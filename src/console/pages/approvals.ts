import { cut } from "../../base/visible.js";
import type { Approval } from "../../model/approval.js";
import { getCall, listApprovals } from "../../store/records.js";
import { namesInCalls } from "../figures.js";
import { hasVoted, isMine, MAX_PENDING, pendingHolds, titleOf, votesSoFar } from "../holds.js";
import type { Content } from "../html.js";
import { pathTo, withQuery } from "../links.js";
import { choice, type Page, REFRESH_MS, type Visit } from "../page.js";
import { code, empty, heading, hidden, link, live, note, pager, tabs } from "../parts/blocks.js";
import { filterForm, searchField, select } from "../parts/filters.js";
import { type Row, rows } from "../parts/rows.js";
import { APPROVAL, status, statusOf } from "../parts/status.js";
import { shortened } from "../parts/values.js";
import { ago, left, number } from "../parts/words.js";

const PAGE = 50;
const MAX_TITLE_LENGTH = 300;
const YOURS = status("for you", "wait", "clock");
const OTHERS = status("for others", "plain", "clock");

type Listing = { filters: Content; list: Content };

export const approvalsPage: Page = async (visit) => {
  const show = choice(visit.query, "show", ["mine", "all"]);
  const { filters, list } = await (show === "all" ? everyHold(visit) : waitingHolds(visit, show === "mine"));
  const tab = (name: string, which?: string) => ({
    name,
    path: withQuery("approvals", { show: which }),
    current: show === which,
  });
  return {
    title: "Approvals",
    refreshMs: REFRESH_MS.usual,
    body: [
      heading("Approvals", tabs("Which to show", [tab("Waiting"), tab("Mine", "mine"), tab("All", "all")])),
      filterForm("approvals", [show && hidden("show", show), filters]),
      live("list", list),
    ],
  };
};

/** Mine first, and then oldest first, so that a new hold never shifts a row that someone is about to decide. */
async function waitingHolds(visit: Visit, onlyMine: boolean): Promise<Listing> {
  const { query } = visit;
  const pending = await pendingHolds(visit);
  const words = query.q?.toLowerCase().split(/\s+/) ?? [];
  const matching = pending.filter(({ agent, tool, user, summary, args }) => {
    if (agent !== (query.agent ?? agent) || tool !== (query.tool ?? tool)) return false;
    return words.every((word) => JSON.stringify([summary, user, args]).toLowerCase().includes(word));
  });
  const mine = matching.filter((each) => isMine(each, visit));
  const all = onlyMine ? mine : [...mine, ...matching.filter((each) => !isMine(each, visit))];
  // A page that has emptied gives way to the last one that has not.
  const asked = Math.max(0, Math.floor(Number(query.cursor)) || 0);
  const from = Math.min(asked, Math.max(0, Math.ceil(all.length / PAGE) - 1) * PAGE);

  const none =
    pending.length === 0
      ? empty("check", "Nothing is waiting", "When a call needs a person, it appears here by itself.")
      : empty(
          "dash",
          matching.length > 0 ? "None is waiting for you" : "No holds match",
          link("approvals", "Show all that wait"),
        );
  const names = (key: "agent" | "tool"): string[] => [...new Set(pending.map((each) => each[key]))].sort();
  const next = from + PAGE < all.length ? String(from + PAGE) : undefined;
  return {
    filters: [
      searchField(query, "An id or a word"),
      select(query, "agent", "Agent", names("agent")),
      select(query, "tool", "Tool", names("tool")),
    ],
    list: [
      matching.length > 0 && note(`${number(mine.length)} for you, of ${number(matching.length)} waiting`),
      rows(
        all.slice(from, from + PAGE).map((each) => waitingRow(each, visit)),
        none,
      ),
      pager("approvals", { ...query, cursor: from > 0 ? String(from) : undefined }, next, "More"),
      pending.length === MAX_PENDING && note(`Only the oldest ${number(MAX_PENDING)} are listed.`),
    ],
  };
}

async function everyHold(visit: Visit): Promise<Listing> {
  const { guard, query, db } = visit;
  const { items, next } = await listApprovals(guard, { agent: query.agent, cursor: query.cursor });
  const list = await Promise.all(
    items.map(async (each) => (each.status === "pending" ? waitingRow(each, visit) : endedRow(each, visit))),
  );
  return {
    filters: select(query, "agent", "Agent", await namesInCalls(db, "agent")),
    list: [
      rows(list, empty("dash", "No holds", "A call that needs a person appears here.")),
      pager("approvals", query, next),
    ],
  };
}

function waitingRow(approval: Approval, visit: Visit): Row {
  const { id, agent, user, requirements, expiresAt } = approval;
  return {
    path: pathTo("approvals", id),
    status: isMine(approval, visit) ? YOURS : OTHERS,
    title: cut(titleOf(approval), MAX_TITLE_LENGTH),
    about: [user ? `${agent} for ${user}` : agent, code(approval.tool), shortened(requirements[0]?.message ?? "")],
    beside: [hasVoted(approval, visit) && "you approved; ", votesSoFar(approval)],
    when: left(expiresAt, visit.nowMs),
  };
}

async function endedRow(approval: Approval, { guard, nowMs }: Visit): Promise<Row> {
  const { id, agent, tool, votes, createdAt } = approval;
  const call = approval.status === "approved" ? await getCall(guard, approval.call) : undefined;
  const by = (decision: string, verb: string): Content => {
    const names = votes.flatMap((vote) => (vote.decision === decision ? vote.by : []));
    return names.length > 0 && `${verb} by ${names.join(", ")}`;
  };
  return {
    path: pathTo("approvals", id),
    status: call ? statusOf(call) : APPROVAL[approval.status],
    title: cut(titleOf(approval), MAX_TITLE_LENGTH),
    about: [agent, code(tool), approval.status === "expired" && `it had ${votesSoFar(approval)}`],
    beside: by("reject", "rejected") || by("approve", "approved"),
    when: ago(createdAt, nowMs),
  };
}
