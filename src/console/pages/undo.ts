import type { UndoPreview } from "../../model/undo.js";
import { getCall } from "../../store/records.js";
import { type Content, html } from "../html.js";
import { pathTo } from "../links.js";
import type { Action, Page, View, Visit } from "../page.js";
import { banner, card, code, hidden, link, note, recordHeading } from "../parts/blocks.js";
import { outcomeBanner } from "../parts/calls.js";
import { findings, previews } from "../parts/changes.js";
import { undoPath } from "../parts/undo.js";
import { collapsed, fields } from "../parts/values.js";
import { plural } from "../parts/words.js";

export const undoCall: Action = ({ guard, id, who }) => guard.undoCall(id, who);

export const undoRun: Action = ({ guard, id, who }) => guard.undoRun(id, who);

export const undoCallPage: Page = async (visit) =>
  undoView(visit, "calls", [await visit.guard.previewCallUndo(visit.id)]);

export const undoRunPage: Page = async (visit) => undoView(visit, "runs", await visit.guard.previewRunUndo(visit.id));

/** The form comes back to this page, which then shows how each undo ended. */
async function undoView(visit: Visit, section: "calls" | "runs", all: UndoPreview[]): Promise<View> {
  const { id, csrf } = visit;
  const noun = section === "calls" ? "call" : "run";
  const title = `Undo this ${noun}`;
  const about = ["The records were read just now, and are compared again before anything is sent."];
  const possible = all.filter(({ sends }) => sends).length;
  const form = html`<form class="stack" method="post" action="${undoPath(section, id)}">
    ${hidden("csrf", csrf)}
    <button class="primary decides">Undo ${plural(possible, "write")}</button>
  </form>`;
  return {
    title,
    body: [
      recordHeading({ back: [pathTo(section, id), `The ${noun}`], badges: [], title, about }),
      all.length === 0 && banner({ tone: "plain", icon: "dash" }, "This run changed nothing."),
      await Promise.all(all.map((preview) => writeCard(visit, preview))),
      possible > 0 && form,
    ],
  };
}

async function writeCard({ guard }: Visit, preview: UndoPreview): Promise<Content> {
  const { call, tool, sends, why, findings: difference = [] } = preview;
  const { lastUndo, undoneBy } = (await getCall(guard, call)) ?? {};
  const undo = lastUndo === undefined ? undefined : await getCall(guard, lastUndo);
  const attempt = undo && [
    note(html`${undoneBy ? "Undone by" : "Its last undo was"} ${link(pathTo("calls", undo.id), code(undo.id))}.`),
    html`<div class="padded">${outcomeBanner(undo)}</div>`,
  ];
  const now = sends
    ? [
        previews(preview.previews, ["Now", "After the undo"]),
        collapsed(html`Sends ${code(sends.tool)}`, fields(sends.args)),
      ]
    : !undoneBy && [note(html`<strong>It cannot be undone.</strong> ${why}`), findings(difference)];
  return card(tool, [attempt, now], link(pathTo("calls", call), "The call"));
}
