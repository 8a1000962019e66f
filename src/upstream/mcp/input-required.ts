import { type Clock, sleep } from "../../base/clock.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { lost } from "../attempt.js";
import type { Attempt } from "../connection.js";
import { within } from "../within.js";
import { unusable } from "./message.js";
import { answer } from "./questions.js";
import type { RpcOptions } from "./rpc.js";

const MAX_ROUNDS = 10;
const MAX_QUESTIONS = 32;
/** A server that asks nothing and only wants to be asked again is not asked in a tight loop. */
const PACE_MS = 250;

type Leg = (continuation: JsonObject, timeoutMs: number) => Promise<Attempt>;

/** Sends a request, and continues it with the client's answers for as long as the upstream says `input_required`. */
export async function converse(leg: Leg, options: RpcOptions, sampling: boolean, clock: Clock): Promise<Attempt> {
  const { peer, signal } = options;
  let leftMs = options.timeoutMs;
  let continuation: JsonObject = {};

  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const startedAtMs = clock.now();
    const attempt = await leg(continuation, leftMs);
    // The earlier rounds did leave, and the upstream may have begun its work in them.
    if (round > 0 && attempt.end === "never_left") return lost(attempt.detail);
    if (attempt.end !== "answered" || attempt.result.resultType !== "input_required") return attempt;

    const { inputRequests, requestState } = attempt.result;
    const questions = Object.entries(isObject(inputRequests) ? inputRequests : {});
    if (questions.length === 0 && typeof requestState !== "string") return unusable("it wants input but asks nothing");
    if (questions.length > MAX_QUESTIONS) return unusable(`it asks more than ${MAX_QUESTIONS} questions at once`);
    if (round === MAX_ROUNDS) break;
    if (questions.length === 0) await sleep(clock, PACE_MS, signal);
    leftMs -= clock.now() - startedAtMs;
    if (leftMs <= 0) return { end: "timed_out", detail: "it still wanted input when the time was up" };

    const asked = questions.flatMap(([key, question]) =>
      isObject(question) && typeof question.method === "string"
        ? [{ key, method: question.method, params: isObject(question.params) ? question.params : {} }]
        : [],
    );
    if (asked.length < questions.length) return unusable("one of its questions has no method");
    const asking = asked.map(
      async ({ key, method, params }) => [key, await answer(method, params, peer, sampling, key)] as const,
    );
    const given = await within(clock, Infinity, Promise.all(asking), signal);
    if (given === undefined) return lost("it was cancelled");
    const answers: [string, Json][] = [];
    for (const [key, each] of given) {
      if ("error" in each) return { end: "rpc_error", error: each.error };
      answers.push([key, each.result]);
    }
    continuation = {
      ...(answers.length > 0 && { inputResponses: Object.fromEntries(answers) }),
      ...(typeof requestState === "string" && { requestState }),
    };
  }
  return unusable(`it still wanted input after ${MAX_ROUNDS} rounds`);
}
