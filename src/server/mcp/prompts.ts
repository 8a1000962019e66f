import { INVALID_PARAMS } from "@modelcontextprotocol/server";
import type { JsonObject } from "../../base/json.js";
import type { Access } from "../../policy/access.js";
import type { UpstreamRequest } from "./conversation.js";
import { redactNotice, redactPrompt } from "./redaction.js";
import { uniqueByKey, type Relay } from "./relay.js";
import { RpcFailure } from "./rpc.js";

/** `name` is the upstream's own; the one in `definition` has the upstream's prefix. */
type Prompt = { relay: Relay; name: string; definition: JsonObject & { name: string } };

/** The prompts of all upstreams as one collection, as far as a caller may see it. */
export class Prompts {
  constructor(private readonly relays: readonly Relay[]) {}

  async list(access: Access, signal: AbortSignal): Promise<JsonObject> {
    const relays = access.policies.some(({ prompts }) => prompts.length > 0) ? this.relays : [];
    return { prompts: (await visible(relays, access, signal)).map(({ definition }) => definition) };
  }

  /** A hidden prompt and one that does not exist get the same answer. */
  async find(access: Access, exposedAs: string, signal: AbortSignal): Promise<Prompt> {
    const allowed = this.relays.filter(
      ({ name, prefix }) => exposedAs.startsWith(prefix) && access.allowsPrompt(name, exposedAs.slice(prefix.length)),
    );
    const found = (await visible(allowed, access, signal)).find(({ definition }) => definition.name === exposedAs);
    if (!found) throw new RpcFailure(INVALID_PARAMS, `Unknown prompt: ${exposedAs}`);
    return found;
  }

  get(access: Access, exposedAs: string, params: JsonObject): UpstreamRequest {
    let redact: string[] = [];
    return {
      redact: (notice) => redactNotice(notice, redact),
      run: async (peer, signal) => {
        const { relay, name } = await this.find(access, exposedAs, signal);
        redact = access.redactions(`${relay.name}.${name}`);
        return redactPrompt(await relay.request("prompts/get", { ...params, name }, { peer, signal, redact }), redact);
      },
    };
  }
}

async function visible(relays: readonly Relay[], access: Access, signal: AbortSignal): Promise<Prompt[]> {
  const lists = relays
    .filter((relay) => relay.offers("prompts"))
    .map(async (relay) =>
      (await relay.list("prompts/list", "prompts", "name", signal))
        .filter(({ name }) => access.allowsPrompt(relay.name, name))
        .map((prompt) => ({ relay, name: prompt.name, definition: { ...prompt, name: relay.prefix + prompt.name } })),
    );
  return uniqueByKey((await Promise.all(lists)).flat(), ({ definition }) => definition.name);
}
