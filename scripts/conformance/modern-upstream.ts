// The stdio server that the conformance suite's 2026-07-28 scenarios expect: tools that answer `input_required`.
import { createInterface } from "node:readline";
import { isObject, type JsonObject } from "../../src/base/json.js";

type Handler = (params: JsonObject) => JsonObject;

const said = (text: string): JsonObject => ({ content: [{ type: "text", text }] });
const form = (field: string, type = "string"): JsonObject => ({
  method: "elicitation/create",
  params: {
    message: `Give ${field}`,
    requestedSchema: { type: "object", properties: { [field]: { type } }, required: [field] },
  },
});
const SAMPLE = {
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: { type: "text", text: "Say something" } }], maxTokens: 50 },
};
const ROOTS = { method: "roots/list", params: {} };

/** Asks each round of questions in turn, with the round's number as its state. */
function asking(rounds: JsonObject[], done = said("Hello, state-ok")): Handler {
  return ({ requestState, inputResponses }) => {
    const round = Number(requestState ?? 0);
    const answered = isObject(inputResponses) && Object.keys(rounds[round] ?? {}).every((key) => key in inputResponses);
    const next = answered ? round + 1 : round;
    return rounds[next]
      ? { resultType: "input_required", inputRequests: rounds[next], requestState: String(next) }
      : done;
  };
}

function capabilitiesOf({ _meta }: JsonObject): JsonObject {
  const declared = isObject(_meta) && _meta["io.modelcontextprotocol/clientCapabilities"];
  return isObject(declared) ? declared : {};
}

const TOOLS: Record<string, Handler> = {
  test_input_required_result_elicitation: asking([{ user_name: form("name") }]),
  test_input_required_result_sampling: asking([{ capital_question: SAMPLE }]),
  test_input_required_result_list_roots: asking([{ client_roots: ROOTS }]),
  test_input_required_result_request_state: asking([{ confirm: form("ok", "boolean") }]),
  test_input_required_result_multiple_inputs: asking([
    { user_name: form("name"), greeting: SAMPLE, client_roots: ROOTS },
  ]),
  test_input_required_result_multi_round: asking([{ step1: form("name") }, { step2: form("color") }]),
  test_input_required_result_tampered_state: asking([{ confirm: form("ok", "boolean") }]),
  test_input_required_result_capabilities: (params) =>
    asking([capabilitiesOf(params).elicitation ? { user_name: form("name") } : { greeting: SAMPLE }])(params),
  test_streaming_elicitation: asking([{ user_name: form("name") }]),
  test_logging_tool: () => said("Logged."),
  test_missing_capability: (params) =>
    capabilitiesOf(params).sampling
      ? said("Fine.")
      : { error: { code: -32021, message: "Sampling is needed", data: { requiredCapabilities: { sampling: {} } } } },
};

const PROMPT = "test_input_required_result_prompt";
const CACHING = { ttlMs: 60_000, cacheScope: "public" };
const METHODS: Record<string, Handler> = {
  "server/discover": () => ({
    supportedVersions: ["2026-07-28"],
    capabilities: { tools: {}, prompts: {} },
    ...CACHING,
  }),
  "tools/list": () => ({
    tools: Object.keys(TOOLS).map((name) => ({ name, description: name, inputSchema: { type: "object" } })),
    ...CACHING,
  }),
  "tools/call": (params) =>
    TOOLS[params.name as string]?.(params) ?? { error: { code: -32602, message: "Unknown tool" } },
  "prompts/list": () => ({ prompts: [{ name: PROMPT, description: "Asks first" }], ...CACHING }),
  "prompts/get": asking([{ user_context: form("context") }], {
    messages: [{ role: "user", content: { type: "text", text: "A prompt." } }],
  }),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params = {} } = JSON.parse(line) as { id?: number; method: string; params?: JsonObject };
  if (id === undefined) continue;
  const { error, ...result } = METHODS[method]?.(params) ?? { error: { code: -32601, message: "Method not found" } };
  console.log(
    JSON.stringify({ jsonrpc: "2.0", id, ...(error ? { error } : { result: { resultType: "complete", ...result } }) }),
  );
}
