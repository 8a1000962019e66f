import { expect, it } from "vitest";
import { overHttp, receiptOf } from "../support/clients.js";
import { eventually, IDENTITIES, KEYS } from "../support/program.js";
import { refund, serveHelpdesk } from "./helpdesk.js";
import { issuer } from "./issuer.js";

it("a quorum takes no two names that may be one person's key and account", async () => {
  const idp = await issuer();
  const identities = { ...IDENTITIES, "listed@example.com": { roles: ["approver", "finance"] } };
  const proxy = await serveHelpdesk({ jwt: idp.jwt, identities, approvals: { wait: "0s" } });
  const agent = await overHttp(proxy);
  const token = (name: string) => idp.sign({ sub: `${name}@example.com`, groups: ["approver", "finance"] });
  const [ada, grace, listed] = await Promise.all(["ada", "grace", "listed"].map(token));

  async function votes(approval: string | undefined, ...credentials: string[]) {
    const answers = [];
    for (const credential of credentials) {
      const { status, body } = await proxy.api(credential, "POST", `/v1/approvals/${approval}/decision`, {
        decision: "approve",
      });
      answers.push(status === 409 && body.error.message.includes("may be the same person") ? "refused" : body.status);
    }
    return answers;
  }

  const hold = async (amount: number) => receiptOf(await agent.call("refund", refund(amount))).approval;
  const [one, other] = [await hold(501), await hold(502)];
  expect(await votes(one, KEYS.first, ada, listed)).toEqual(["pending", "refused", "approved"]);
  await eventually(() => proxy.refunds(501).length === 1);
  expect(await votes(other, ada, KEYS.first, grace)).toEqual(["pending", "refused", "approved"]);
});
