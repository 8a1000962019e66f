import {
  INVALID_PARAMS,
  LATEST_PROTOCOL_VERSION,
  specTypeSchemas as schemas,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { isObject, type JsonObject } from "../../base/json.js";
import { type Caller, UnknownTool } from "../../guard/request.js";
import { secretsIn } from "../../policy/secret-args.js";
import { redactorFor } from "../../redaction/call.js";
import { redactRecord } from "../../redaction/record.js";
import { maskableForAgent, maskInDefinition, maskSecrets } from "../../redaction/secrets.js";
import type { Handler, Services } from "./handler.js";
import { listable } from "./listable.js";
import { listen } from "./listen.js";
import { checkParamHeaders } from "./param-headers.js";
import { redactNotice } from "./redaction.js";
import { MODERN_REVISION, forwardedMeta, SERVER_INFO, toolFor, toolResultFor } from "./revisions.js";
import { checked, REFUSED, RpcFailure } from "./rpc.js";

/** Capabilities depend on the policy and not on which upstreams are up, so that an upstream can join late. */
function capabilitiesFor(caller: Caller, { guard, relays }: Services): JsonObject {
  const access = guard.access(caller);
  const resources = access.policies.some((policy) => policy.resources.length > 0);
  const prompts = access.policies.some((policy) => policy.prompts.length > 0);
  const usable = new Set(
    [...guard.catalog.tools.values()].filter(({ id }) => access.allowsTool(id)).map(({ upstream }) => upstream),
  );
  const instructions = relays.flatMap(({ name, connection }) => (usable.has(name) && connection.instructions()) || []);
  return {
    capabilities: {
      tools: { listChanged: true },
      logging: {},
      ...(resources && { resources: { subscribe: true, listChanged: true } }),
      ...(prompts && { prompts: { listChanged: true } }),
      ...((resources || prompts) && { completions: {} }),
    },
    ...(instructions.length > 0 && { instructions: maskSecrets(instructions.join("\n\n"), guard.settings.secrets) }),
  };
}

const initialize: Handler = ({ request, link }, services) => {
  const { protocolVersion: wanted } = checked(schemas.InitializeRequestParams, request.params);
  link.session.capabilities = request.params.capabilities as JsonObject;
  const protocolVersion = SUPPORTED_PROTOCOL_VERSIONS.includes(wanted) ? wanted : LATEST_PROTOCOL_VERSION;
  return { protocolVersion, serverInfo: SERVER_INFO, ...capabilitiesFor(link.caller, services) };
};

const callTool: Handler = async (exchange, { guard, notifier, conversations }) => {
  const { link, request, modern } = exchange;
  const { caller } = link;
  const { name } = request.params;
  const args = request.params.arguments ?? {};
  if (typeof name !== "string") throw new RpcFailure(INVALID_PARAMS, "params.name must be a tool's name.");
  if (!isObject(args)) throw new RpcFailure(INVALID_PARAMS, "params.arguments must be an object.");
  const access = guard.access(caller);
  const listed = access.tool(name);
  if (listed && modern && link.headers) checkParamHeaders(listed.definition.inputSchema, args, link.headers);
  if (listed) notifier.noteUse(listed.upstream, caller);
  const meta = { ...link.trace, ...forwardedMeta(request.params) };
  try {
    return await conversations.run(exchange, {
      redact(params) {
        // A server with `user_auth` may have listed it only since the call began.
        const tool = listed ?? guard.access(caller).tool(name);
        if (!tool) return params;
        const fields = access.redactions(tool.id);
        // Progress and logs may quote the arguments with no name on them.
        const secrets = maskableForAgent(secretsIn(args, tool));
        return redactRecord(redactNotice(params, fields), redactorFor(fields, { args, facts: {} }), secrets);
      },
      run: async (peer, signal) =>
        toolResultFor(
          modern,
          peer.orClientError(
            await guard.call({
              caller,
              name,
              args,
              meta: Object.keys(meta).length > 0 ? meta : undefined,
              signal,
              peer,
              source: link.source,
            }),
          ),
        ),
    });
  } catch (error) {
    throw error instanceof UnknownTool ? new RpcFailure(INVALID_PARAMS, error.message) : error;
  }
};

const readResource: Handler = (exchange, { guard, resources, conversations }) => {
  const { params } = exchange.request;
  const { uri } = checked(schemas.ReadResourceRequestParams, params);
  return conversations.run(exchange, resources.read(guard.access(exchange.link.caller), uri, forwardedMeta(params)));
};

const getPrompt: Handler = (exchange, { guard, prompts, conversations }) => {
  const { params } = exchange.request;
  const { name, arguments: args } = checked(schemas.GetPromptRequestParams, params);
  const meta = forwardedMeta(params);
  const onward = { ...(args && { arguments: args }), ...(meta && { _meta: meta }) };
  return conversations.run(exchange, prompts.get(guard.access(exchange.link.caller), name, onward));
};

const complete: Handler = async ({ request, link, signal }, { guard, prompts, resources }) => {
  const { ref, argument, context } = checked(schemas.CompleteRequestParams, request.params);
  const access = guard.access(link.caller);
  const { relay, name } =
    ref.type === "ref/prompt"
      ? await prompts.find(access, ref.name, signal)
      : { relay: await resources.find(access, ref.uri), name: ref.uri };
  const redact = access.redactions(`${relay.name}.${name}`);
  // Completions are bare values of the argument, so those of a redacted field are withheld whole.
  const withheld = redact.some((field) => field.split(".").at(-1) === argument.name);
  if (withheld || !relay.offers("completions")) return { completion: { values: [] } };
  const onward: JsonObject = {
    ref: { type: ref.type, [ref.type === "ref/prompt" ? "name" : "uri"]: name },
    argument,
    ...(context?.arguments && { context: { arguments: context.arguments } }),
  };
  return relay.request("completion/complete", onward, { signal, redact });
};

const subscribe: Handler = async ({ request, link }, { guard, resources, notifier }) => {
  const { uri } = checked(schemas.SubscribeRequestParams, request.params);
  const { listener } = link.session;
  if (!listener) throw new RpcFailure(REFUSED, "A subscription needs a session. Send initialize first.");
  const relay = await resources.find(guard.access(link.caller), uri);
  notifier.noteUse(relay.name, link.caller);
  await notifier.subscribe(listener, relay, uri);
  return {};
};

const unsubscribe: Handler = ({ request, link }, { notifier }) => {
  const { uri } = checked(schemas.UnsubscribeRequestParams, request.params);
  if (link.session.listener) notifier.unsubscribe(link.session.listener, uri);
  return {};
};

const setLevel: Handler = ({ request, link }) => {
  link.session.logLevel = checked(schemas.SetLevelRequestParams, request.params).level;
  return {};
};

const EVERY_REVISION: [string, Handler][] = [
  ["tools/call", callTool],
  [
    "tools/list",
    async ({ link, modern }, { guard }) => {
      await guard.openSessions(link.caller);
      const tools = guard.listTools(link.caller);
      return { tools: tools.map((tool) => toolFor(modern, listable(maskInDefinition(tool, guard.settings.secrets)))) };
    },
  ],
  [
    "resources/list",
    ({ link, signal }, { guard, resources }) => resources.list(guard.access(link.caller), "uri", signal),
  ],
  [
    "resources/templates/list",
    ({ link, signal }, { guard, resources }) => resources.list(guard.access(link.caller), "uriTemplate", signal),
  ],
  ["resources/read", readResource],
  ["prompts/list", ({ link, signal }, { guard, prompts }) => prompts.list(guard.access(link.caller), signal)],
  ["prompts/get", getPrompt],
  ["completion/complete", complete],
];

export const LEGACY_METHODS = new Map<string, Handler>([
  ...EVERY_REVISION,
  ["initialize", initialize],
  ["ping", () => ({})],
  ["logging/setLevel", setLevel],
  ["resources/subscribe", subscribe],
  ["resources/unsubscribe", unsubscribe],
]);

export const MODERN_METHODS = new Map<string, Handler>([
  ...EVERY_REVISION,
  [
    "server/discover",
    ({ link }, services) => ({ supportedVersions: [MODERN_REVISION], ...capabilitiesFor(link.caller, services) }),
  ],
  ["subscriptions/listen", listen],
]);
