import { systemClock } from "../../base/clock.js";
import { didYouMean } from "../../base/nearest.js";
import { UserError } from "../../base/problem.js";
import { agentsOf } from "../../config/agents.js";
import { Document } from "../../config/document.js";
import { dataMap } from "../../config/fields.js";
import { loadRulebook } from "../../config/load.js";
import type { Settings } from "../../config/settings.js";
import { readSource } from "../../config/source.js";
import type { Identity } from "../../model/receipt.js";
import type { OfflineEvaluator } from "../evaluate-offline.js";
import { listingsOf } from "../listings.js";
import { withConnections } from "../live.js";
import { type Given, GivenReader } from "../test-given.js";
import { testFileSchema } from "../test-schema.js";
import { evaluatorFor } from "./evaluator.js";
import type { Inquiry } from "./explain.js";
import { withLiveFacts } from "./fetch.js";

export interface MadeUpOptions {
  args?: string | undefined;
  as?: string | undefined;
  given?: string | undefined;
  offline?: boolean | undefined;
}

const givenSchema = testFileSchema.pick({
  user: true,
  now: true,
  subject: true,
  facts: true,
  changes: true,
  side_effects: true,
  unreadable: true,
  history: true,
  messages: true,
  used: true,
});

/** A call that is only evaluated. Lookups that are not given are read from the upstreams; the call is never sent. */
export function madeUpInquiry(settings: Settings, tool: string, options: MadeUpOptions): Promise<Inquiry> {
  const rulebook = loadRulebook(settings);
  const agent = agentNamed(settings, options.as);
  const argsDocument = documentOf("--args", options.args);
  const args = argsDocument.finish(argsDocument.parse(dataMap));
  const given = documentOf("--given", options.given);
  return withConnections(
    settings,
    (connections) => {
      const evaluator = evaluatorFor(settings, rulebook, listingsOf(settings, rulebook, connections));
      expectTool(evaluator, tool);
      const { user, subject, nowMs, facts, used } = givenBy(given, evaluator, settings);
      const run = { id: "run_explain", subject };
      const inquiry: Inquiry = {
        evaluator,
        call: { tool, args },
        situation: { agent, user, run, nowMs, facts, used: ({ hit }) => used.get(hit.id) ?? 0 },
      };
      return options.offline ? inquiry : withLiveFacts(inquiry, settings, connections);
    },
    () => !options.offline,
    userIn(given) ?? agent.id,
  );
}

/** JSON or YAML written out, or the name of a file that holds it. */
function documentOf(flag: string, value = "{}"): Document {
  return new Document(/^\s*[{[]|: /.test(value) ? { path: flag, text: value } : readSource(value));
}

function userIn(document: Document): string | undefined {
  const { user } = document.finish(document.parse(givenSchema));
  return typeof user === "object" ? user.id : user;
}

function givenBy(document: Document, evaluator: OfflineEvaluator, settings: Settings): Given {
  const reader = new GivenReader(document, { evaluator, identities: [...settings.identities.values()] });
  const defaults = { ...reader.defaults(), nowMs: settings.pinnedNowMs ?? systemClock.now() };
  return document.finish(reader.read([], document.finish(document.parse(givenSchema)), defaults));
}

function agentNamed(settings: Settings, id: string | undefined): Identity {
  const agents = agentsOf(settings);
  const agent = id === undefined && agents.length === 1 ? agents[0] : agents.find((each) => each.id === id);
  if (agent) return agent;
  const what = id === undefined ? "Say who calls" : `There is no agent "${id}". Say who calls`;
  throw new UserError(`${what}, with --as: ${agents.map((each) => each.id).join(", ")}.`);
}

function expectTool(evaluator: OfflineEvaluator, id: string): void {
  if (evaluator.tool(id)) return;
  const known = evaluator.toolIds();
  const hint = didYouMean(known.find((each) => each.endsWith(`.${id}`)) ?? id, known);
  throw new UserError(
    `There is no tool ${id}; ${hint ?? "name one as upstream.tool, or give the id of a stored call."}`,
  );
}
