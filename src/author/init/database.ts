import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { sha256 } from "../../base/json.js";
import { UserError } from "../../base/problem.js";
import { visible } from "../../base/visible.js";
import { readSettings } from "../../config/read-settings.js";
import { liveTools } from "../live-tools.js";
import type { Project } from "./init.js";
import { yamlText } from "./yaml-text.js";

const RESERVED = /^(?=\d|(args|tool|agent|user|run|history|messages|changes|side_effects|now|today|item|result)$)/;

export const isDatabaseUrl = (text: string): boolean => /^postgres(ql)?:\/\//.test(text);

/** Drafts the files for a PostgreSQL database, once it has answered. The URL is never saved: it may hold a password. */
export async function draftDatabaseProject(
  url: string,
  givenName: string | undefined,
  folder: string,
  configName: string,
): Promise<Project> {
  const name = upstreamName(givenName ?? /^[^/]*\/\/[^/]*\/([\w-]+)(\?|$)/.exec(url)?.[1] ?? "db");
  const variable = `${name.toUpperCase()}_URL`;
  const upstreams = { [name]: { sql: `\${${variable}}`, tools: true } };
  const source = { path: join(folder, configName), text: JSON.stringify({ policies: [], upstreams }) };
  const answer = (await liveTools(readSettings(source, { [variable]: url }), [name])).get(name);
  if (answer && "reason" in answer)
    throw new UserError(`Nothing was written, because the database is unavailable: ${visible(answer.reason)}`);

  const approverKey = `rbk_${randomBytes(24).toString("base64url")}`;
  const identities = { approver: { key_sha256: sha256(approverKey), roles: ["approver"] } };
  const config = yamlText(
    { policies: ["policies"], upstreams, identities },
    ["Drafted by `readback init`. It holds no secret: ${NAME} is filled from the environment."],
    [[["identities"], ["With no identity that has the role agent, callers on this machine are the agent `local`."]]],
  );
  const counts = { reads: 2, writes: 1, checked: 1, irreversible: 1 };
  const origin = {
    shipped: undefined,
    suggested: undefined,
    drafted: false,
    prefix: undefined,
    disabled: [],
    internal: [],
  };
  return {
    files: new Map([
      [configName, config],
      ["policies/starter.yaml", starterPolicy(name)],
      ["policies/starter.test.yaml", starterTests(name)],
    ]),
    upstreams: [{ name, ...origin, ...counts }],
    skipped: new Map<string, string>(),
    variables: [variable],
    approverKey,
  };
}

function upstreamName(given: string): string {
  return (given.toLowerCase().match(/[a-z\d]+/g) ?? ["db"]).join("_").replace(RESERVED, "db_");
}

function starterPolicy(name: string): string {
  return `# Drafted by \`readback init\`. Reads pass, and each write waits for a person, who sees its rows.
allow: [${name}.describe, ${name}.query, ${name}.execute]

let:
  rows: size(changes) + int(sum(side_effects.map(table, side_effects[table])))

rules:
  - id: few-rows
    tools: [${name}.execute]
    when: rows > 100
    then: deny
    message: This would change \${rows} rows, and the most is 100. Check the WHERE clause.

  # To let small writes to one table through:
  # - id: small-notes
  #   tools: [${name}.execute]
  #   when: size(changes) <= 5 && size(side_effects) == 0 && changes.all(c, c.table == "public.notes")
  #   then: auto_approve
`;
}

function starterTests(name: string): string {
  return `cases:
  - { name: a read passes, call: ${name}.query, args: { sql: select 1 }, expect: allow }
  - name: a write is no read
    call: ${name}.query
    args: { sql: "select 1; delete from orders" }
    expect: deny
  - name: a write waits for a person
    call: ${name}.execute
    args: { sql: "update orders set paid = true where id = 1" }
    changes: [{ table: public.orders, key: { id: 1 }, before: { paid: false }, after: { paid: true } }]
    expect: hold
  - name: a large cascade is denied
    call: ${name}.execute
    args: { sql: delete from orders where id = 1 }
    changes: [{ table: public.orders, key: { id: 1 }, before: { paid: false } }]
    side_effects: { public.order_lines: 100 }
    expect: deny
    rules: few-rows
`;
}
