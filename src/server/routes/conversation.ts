import { z } from "zod";
import { instant } from "../../base/clock.js";
import { Refusal } from "../../base/refusal.js";
import { CheckedVerdict, Message, NewMessage } from "../../client/shapes.js";
import { MAX_MESSAGES_PER_POST } from "../../model/message.js";
import { READERS } from "../../model/receipt.js";
import { getRun, listMessages } from "../../store/records.js";
import { route } from "./route.js";

export const conversationRoutes = [
  route({
    name: "postMessages",
    method: "POST",
    path: "/v1/runs/:id/messages",
    summary: "Add what the user and the agent said to a run that you opened",
    roles: ["orchestrator"],
    body: z.strictObject({ messages: z.array(NewMessage).max(MAX_MESSAGES_PER_POST) }),
    reply: z.object({ messages: z.int().describe("How many the run now has.") }),
    conflict: "The run has ended.",
    handle: async ({ guard, id, body, by }) => ({ messages: await guard.postMessages(id, body.messages, by) }),
  }),
  route({
    name: "listMessages",
    method: "GET",
    path: "/v1/runs/:id/messages",
    summary: "List a run's messages, redacted and oldest first",
    roles: READERS,
    reply: z.object({ items: z.array(Message) }),
    async handle({ guard, id }) {
      const run = await getRun(guard, id);
      if (!run) throw new Refusal("not_found", "There is no such run.");
      const messages = await listMessages(guard, run);
      const view = ({ role, text, source, after, at }: (typeof messages)[number]): Message => ({
        role,
        text,
        source,
        after_call: after,
        at: instant(at),
      });
      return { items: messages.map(view) };
    },
  }),
  route({
    name: "checkRun",
    method: "POST",
    path: "/v1/runs/:id/check",
    summary: "Get the verdict that finishing would give, with a draft reply as the last message; the run stays open",
    roles: ["orchestrator"],
    body: z.strictObject({ reply: NewMessage.shape.text.optional() }),
    reply: CheckedVerdict,
    conflict: "The run has ended.",
    handle: ({ guard, id, body }) => guard.checkRun(id, body.reply),
  }),
];
