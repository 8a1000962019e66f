import type { Failure } from "../attempt.js";
import { unusable } from "./message.js";
import { CLIENT_INFO, LEGACY_VERSION } from "./protocol.js";
import { clientCapabilities } from "./questions.js";
import type { Rpc } from "./rpc.js";
import { greetingOf, type Session, withOwnMeta } from "./session.js";

/** Revisions up to 2025-11-25, which begin with `initialize`. */
export async function initialize(rpc: Rpc, sampling: boolean, timeoutMs: number): Promise<Session | Failure> {
  const hello = {
    protocolVersion: LEGACY_VERSION,
    capabilities: clientCapabilities(sampling),
    clientInfo: CLIENT_INFO,
  };
  const attempt = await rpc.request("initialize", hello, { timeoutMs });
  if (attempt.end !== "answered") return attempt;
  const version = attempt.result.protocolVersion;
  if (typeof version !== "string" || !/^[\w.-]+$/.test(version)) return unusable("it names no protocol revision");
  await (rpc.transport.initialized?.(version) ?? rpc.notify("notifications/initialized"));

  const greeting = greetingOf(attempt.result);
  return {
    ...greeting,
    rpc,
    request: (method, params, options) => rpc.request(method, withOwnMeta(params), options),
    watch(listener) {
      rpc.onNotification = listener;
      // Clients share the upstream, so it is asked for everything and each client's level is applied later.
      if (greeting.capabilities.logging) void rpc.request("logging/setLevel", { level: "debug" }, { timeoutMs });
      return Promise.resolve();
    },
  };
}
