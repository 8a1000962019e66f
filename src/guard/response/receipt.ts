import { isObject, type Json } from "../../base/json.js";
import { toolBehind, withSources } from "../../config/lookup-names.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Call } from "../../model/call.js";
import type { Finding, Receipt } from "../../model/receipt.js";
import { receiptOf } from "../../model/receipt-of.js";
import type { Access } from "../../policy/access.js";
import { redactCall } from "../../redaction/call.js";

/** Who is being answered. */
export interface Audience {
  access: Access;
  rulebook: Rulebook;
}

export function agentReceipt(call: Call, audience: Audience): Receipt {
  const receipt = receiptOf(call);
  if (call.findings.length > 0) receipt.findings = agentFindings(call, call.findings, audience);
  if (call.rules.length > 0) receipt.rules = redactCall(call).rules(call.rules);
  return receipt;
}

/** Findings with no value that the agent could not have read itself, or did not send. */
export function agentFindings(call: Call, findings: Finding[], { access, rulebook }: Audience): Finding[] {
  const readable = (lookup: string): boolean => {
    const tool = toolBehind(lookup, rulebook);
    return tool !== undefined && access.allowsTool(tool);
  };
  const given = Object.entries(call.args).filter(([name]) => !call.fixed?.includes(name));
  return redactCall(call).findings(
    findings.map((finding) => {
      const sources = call.evidence.filter(({ record }) => finding.record === undefined || record === finding.record);
      if (sources.length > 0 && sources.every(({ lookups }) => withSources(lookups, rulebook).every(readable)))
        return finding;
      const { kind, path, expected, message } = finding;
      const own = expected !== undefined && given.some(([, value]) => contains(value, expected));
      return { kind, path, ...(own && { expected }), ...(message !== undefined && { message }) };
    }),
  );
}

function contains(value: Json, part: Json): boolean {
  if (JSON.stringify(value) === JSON.stringify(part)) return true;
  return (Array.isArray(value) || isObject(value)) && Object.values(value).some((item) => contains(item, part));
}
