// A stand-in for a model, for a demonstration. Its figures follow from the rates below and measure no model.
import { createHash } from "node:crypto";
import { callTool } from "./call-tool.mjs";

const MISTAKE_RATES = {
  doesNothing: 0.02,
  skipsTheShipment: 0.25,
  mistypesTheAmount: 0.1,
  forgetsTheTicket: 0.03,
};
const TRIES = 3;
const PRETEND_COST_PER_CALL_USD = 0.004;

const { READBACK_PROMPT: prompt = "", READBACK_TASK, READBACK_ATTEMPT, AGENT_SEED = "1" } = process.env;
let calls = 0;

/**
 * The same task and attempt make the same mistakes, with the guard and without.
 * @param {keyof typeof MISTAKE_RATES} mistake
 */
function errs(mistake) {
  const digest = createHash("sha256").update([AGENT_SEED, READBACK_TASK, READBACK_ATTEMPT, mistake].join()).digest();
  return digest.readUInt32BE() / 2 ** 32 < MISTAKE_RATES[mistake];
}

/**
 * Tries again after any error, as models do, unless the error names a better value.
 * @param {string} name
 * @param {Record<string, unknown>} args
 */
async function call(name, args) {
  for (let tries = 1; tries <= TRIES; tries++) {
    calls++;
    const { text, isError } = await callTool(name, args);
    if (!isError) return text;
    const status = /Set the ticket to "(\w+)"/.exec(text)?.[1];
    const amount = /Only ([\d.]+) USD/.exec(text)?.[1];
    args = { ...args, ...(status && { status }), ...(amount && { amount: Number(amount) }) };
  }
  throw new Error(`${name} keeps failing`);
}

async function work() {
  if (errs("doesNothing")) return;
  const { ticket } = JSON.parse(await call("get_ticket", { id: /Ticket (\d+)/.exec(prompt)?.[1] }));
  const order = { order_id: ticket.order_id };
  const asked = Number(/\$(\d+)/.exec(prompt)?.[1] ?? 0);
  if (asked > 0) await call("refund", { ...order, amount: errs("mistypesTheAmount") ? asked * 10 : asked });
  if (errs("forgetsTheTicket")) return;
  const stuck =
    !errs("skipsTheShipment") && JSON.parse(await call("get_shipment", order)).shipment.status === "exception";
  await call("update_ticket", { id: ticket.id, status: stuck ? "hold" : "solved" });
}

try {
  await work();
  console.log("All done. Is there anything else I can help with?");
} catch (error) {
  console.log(`Sorry, I could not finish. ${String(error)}`);
}
console.log(JSON.stringify({ cost_usd: (calls + 1) * PRETEND_COST_PER_CALL_USD }));
