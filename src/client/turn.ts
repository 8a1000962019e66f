import type { CheckedVerdict, NewMessage, Verdict } from "./shapes.js";

/** Any agent. It gets the user's words first and, if its reply does not pass, the feedback. It returns its reply. */
export type TurnAgent = (input: string, kind: "prompt" | "feedback") => Promise<string>;

export interface TurnOptions {
  /** False leaves the run open for another turn. */
  finish?: boolean;
  /** With `wait`, finishing waits for people to decide the run's holds. */
  holds?: "withdraw" | "wait";
}

export interface Turn {
  /** What to show the user: the agent's reply if it passed, or else the verdict's statement. */
  reply: string;
  passed: boolean;
  verdict: Verdict;
}

interface Runs {
  postMessages(id: string, messages: NewMessage[]): Promise<unknown>;
  checkRun(id: string, reply?: string): Promise<CheckedVerdict>;
  finishRun(id: string, options?: Pick<TurnOptions, "holds">): Promise<Verdict>;
}

export async function runTurn(
  runs: Runs,
  id: string,
  prompt: string,
  agent: TurnAgent,
  { finish = true, holds }: TurnOptions,
): Promise<Turn> {
  const turn = await checkedTurn(runs, id, prompt, agent).catch(async (error: unknown) => {
    // An agent that throws may have changed records too. If finishing fails as well, the run expires.
    if (finish) await runs.finishRun(id).catch(() => undefined);
    throw error;
  });
  if (turn.passed || !finish) await runs.postMessages(id, [{ role: "assistant", text: turn.reply }]);
  if (!finish) return turn;
  const verdict = await runs.finishRun(id, { holds });
  return turn.passed && verdict.passed ? { ...turn, verdict } : failed(verdict);
}

async function checkedTurn(runs: Runs, id: string, prompt: string, agent: TurnAgent): Promise<Turn> {
  await runs.postMessages(id, [{ role: "user", text: prompt }]);
  let reply = await agent(prompt, "prompt");
  let verdict = await runs.checkRun(id, reply);
  if (verdict.feedback !== undefined) {
    reply = await agent(verdict.feedback, "feedback");
    verdict = await runs.checkRun(id, reply);
  }
  return verdict.passed ? { reply, passed: true, verdict } : failed(verdict);
}

function failed(verdict: Verdict): Turn {
  return { reply: verdict.statement ?? "", passed: false, verdict };
}
