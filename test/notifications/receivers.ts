import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { WebhookEvent } from "../../src/client/index.js";
import { cleanUp } from "../support/program.js";

export type Request = { path: string; headers: IncomingHttpHeaders; body: string };
/** Answers in the receiver's place, or with "pass" lets it. Doing neither leaves the request hanging. */
export type Fault = (response: ServerResponse, request: Request) => unknown;

export const HOOK_SECRET = `whsec_${Buffer.from("a webhook secret of 32 bytes....").toString("base64")}`;

export async function listen(handle: (request: Request, response: ServerResponse) => void) {
  const state = { url: "", requests: [] as Request[], fault: undefined as Fault | undefined };
  const server = createServer((incoming, response) => void receive(incoming, response)).listen(0, "127.0.0.1");
  async function receive(incoming: IncomingMessage, response: ServerResponse) {
    const request = { path: incoming.url!, headers: incoming.headers, body: await text(incoming) };
    state.requests.push(request);
    if (!state.fault || state.fault(response, request) === "pass") handle(request, response);
  }
  await once(server, "listening");
  cleanUp(() => server.close().closeAllConnections());
  state.url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  return state;
}

/** Takes only what `secret` signed, checked here without the library that the proxy signs with. */
export async function webhookReceiver(secret = HOOK_SECRET) {
  const events: WebhookEvent[] = [];
  const server = await listen(({ headers, body }, response) => {
    const signed = `${String(headers["webhook-id"])}.${String(headers["webhook-timestamp"])}.${body}`;
    const digest = createHmac("sha256", Buffer.from(secret.slice(6), "base64"))
      .update(signed)
      .digest("base64");
    const valid = String(headers["webhook-signature"]).split(" ").includes(`v1,${digest}`);
    if (valid) events.push(JSON.parse(body));
    response.writeHead(valid ? 204 : 401).end();
  });
  return { server, events };
}

export const SLACK = { token: "xoxb-test-token", signingSecret: "slack-signing-secret", channel: "#approvals" };

type Text = { type: string; text: string };
type Confirm = Record<"title" | "text" | "confirm" | "deny", Text>;
type Button = { text: Text; action_id: string; value: string; confirm?: Confirm };
type Block = { type: string; text: Text; block_id: string; elements: (Text & Button)[] };
export type Posted = { ts: string; text: string; blocks: Block[] };

/** The limits are those in @slack/types; the one on all blocks together is from reports of `msg_blocks_too_long`. */
function slackError({ text, blocks = [] }: Partial<Posted>) {
  const within = (object: Text, max: number) => object?.text?.length >= 1 && object.text.length <= max;
  const plain = (object: Text, max: number) => object?.type === "plain_text" && within(object, max);
  const confirms = ({ title, text, confirm, deny }: Confirm) =>
    plain(title, 100) && plain(text, 300) && plain(confirm, 30) && plain(deny, 30);
  const button = (each: Button) =>
    plain(each.text, 75) && each.value.length <= 2000 && (!each.confirm || confirms(each.confirm));
  const valid: Record<string, (block: Block) => boolean> = {
    header: (block) => plain(block.text, 150),
    section: (block) => within(block.text, 3000),
    context: ({ elements }) => elements.length <= 10 && elements.every((each) => within(each, 3000)),
    actions: ({ elements, block_id }) => block_id.length <= 255 && elements.length <= 25 && elements.every(button),
  };
  if (!text) return "no_text";
  if (text.length > 4000) return "msg_too_long";
  if (blocks.length > 50 || !blocks.every((block) => valid[block.type]?.(block))) return "invalid_blocks";
  return JSON.stringify(blocks).length > 13_000 ? "msg_blocks_too_long" : undefined;
}

export async function slackServer() {
  const messages: Posted[] = [];
  const history: Posted[] = [];
  const notes: { user: string; text: string }[] = [];

  function answer({ path, headers, body }: Request): object {
    const args = JSON.parse(body);
    const error = headers.authorization === `Bearer ${SLACK.token}` ? slackError(args) : "invalid_auth";
    if (error) return { ok: false, error };
    if (path === "/chat.postEphemeral") return { ok: Boolean(notes.push(args)) };
    const posted = { ts: args.ts ?? `1700000000.${history.length}`, text: args.text, blocks: args.blocks };
    if (path === "/chat.postMessage") messages.push(posted);
    else {
      if (args.channel !== "C123") return { ok: false, error: "channel_not_found" };
      const at = messages.findIndex(({ ts }) => ts === args.ts);
      if (at < 0) return { ok: false, error: "message_not_found" };
      messages[at] = posted;
    }
    history.push(posted);
    return { ok: true, channel: "C123", ts: posted.ts };
  }

  const server = await listen((request, response) => response.end(JSON.stringify(answer(request))));
  return { server, messages, history, notes };
}

export const buttonsOf = ({ blocks }: Posted) => blocks.find(({ type }) => type === "actions");

/** What a reader sees of a message's sections. */
export const shownIn = ({ blocks }: Posted) =>
  blocks
    .filter(({ type }) => type === "section")
    .map((block) => block.text.text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&"))
    .join("\n");
