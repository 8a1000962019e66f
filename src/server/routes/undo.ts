import { z } from "zod";
import { Call, RunUndo, UndoPreview } from "../../client/shapes.js";
import { READERS } from "../../model/receipt.js";
import { calls } from "./calls.js";
import { oneOf } from "./reading.js";
import { route } from "./route.js";

export const undoRoutes = [
  route({
    name: "undoCall",
    method: "POST",
    path: "/v1/calls/:id/undo",
    summary: "Undo a write, and answer with the undo's own record",
    roles: ["approver"],
    body: z.strictObject({}),
    reply: Call,
    conflict: "It cannot be undone. If its record has changed since, `findings` has the difference.",
    async handle({ guard, id, by, base }) {
      const undo = await guard.undoCall(id, by);
      return oneOf(calls, { source: guard, base }, undo.id);
    },
  }),
  route({
    name: "undoRun",
    method: "POST",
    path: "/v1/runs/:id/undo",
    summary: "Undo a run's writes, newest first",
    roles: ["approver"],
    body: z.strictObject({}),
    reply: RunUndo,
    handle: ({ guard, id, by }) => guard.undoRun(id, by),
  }),
  route({
    name: "previewCallUndo",
    method: "GET",
    path: "/v1/calls/:id/undo",
    summary: "Show what undoing a write would do now",
    roles: READERS,
    reply: UndoPreview,
    handle: ({ guard, id }) => guard.previewCallUndo(id),
  }),
  route({
    name: "previewRunUndo",
    method: "GET",
    path: "/v1/runs/:id/undo",
    summary: "Show what undoing a run would do now",
    roles: READERS,
    reply: z.object({ items: z.array(UndoPreview) }),
    handle: async ({ guard, id }) => ({ items: await guard.previewRunUndo(id) }),
  }),
];
