import type { Log } from "../base/log.js";
import type { Peer, ToolDefinition } from "../base/mcp.js";
import { maskSecrets } from "../redaction/secrets.js";
import type { McpConnection } from "./connection.js";
import type { ConnectionDeps } from "./deps.js";

/** A request that is under way, or a session, may still quote a token that has been replaced. */
const MAX_TOKENS = 8;
/** Masking a shorter one would garble ordinary words. */
const MIN_TOKEN_LENGTH = 4;

/**
 * Masks the tokens that a connection has sent in all that comes back through it, so they reach no other part of the
 * program. Each connection knows only its own, so the cost does not grow with the number of connections.
 */
export function maskingTokens(deps: ConnectionDeps, open: (deps: ConnectionDeps) => McpConnection): McpConnection {
  let tokens: string[] = [];
  const mask = <T>(value: T): T => maskSecrets(value, tokens);
  const onToken = (token: string): void => {
    if (token.length >= MIN_TOKEN_LENGTH && !tokens.includes(token)) tokens = [token, ...tokens].slice(0, MAX_TOKENS);
  };
  const logAt =
    (level: keyof Log) =>
    (fields: object, message: string): void =>
      deps.log[level](mask(fields), mask(message));
  const log = { debug: logAt("debug"), info: logAt("info"), warn: logAt("warn"), error: logAt("error") };
  const connection = open({ ...deps, log, onToken });
  const masked = (peer: Peer): Peer => ({
    capabilities: peer.capabilities,
    wantsProgress: peer.wantsProgress,
    notify: (method, params) => peer.notify(method, mask(params)),
    ask: (method, params, key) => peer.ask(method, mask(params), key),
  });
  // A new array means that the list has changed.
  const toolLists = new WeakMap<readonly ToolDefinition[], readonly ToolDefinition[]>();
  return {
    kind: "mcp",
    name: connection.name,
    start: (waitMs) => connection.start(waitMs),
    close: () => connection.close(),
    health: () => mask(connection.health()),
    capabilities: () => mask(connection.capabilities()),
    instructions: () => mask(connection.instructions()),
    tools() {
      const listed = connection.tools();
      const tools = toolLists.get(listed) ?? mask(listed);
      toolLists.set(listed, tools);
      return tools;
    },
    onToolsChanged: (listener) => connection.onToolsChanged(listener),
    call: async (name, args, options) =>
      mask(await connection.call(name, args, { ...options, peer: options.peer && masked(options.peer) })),
    request: async (method, params, options) =>
      mask(await connection.request(method, params, { ...options, peer: options.peer && masked(options.peer) })),
    listen: (listener) => connection.listen((method, params) => listener(method, mask(params))),
  };
}
