import { existsSync } from "node:fs";
import { z } from "zod";
import { ProblemsError } from "../base/problem.js";
import type { Identity } from "../base/receipt.js";
import { Document } from "../config/document.js";
import { listSection, mapSection, name, text } from "../config/fields.js";
import { lockPath } from "../config/lock.js";
import { findFile } from "../config/paths.js";
import { concealValues } from "../config/secrets.js";
import { settingsSchema } from "../config/settings-schema.js";
import { readSource, shownPath } from "../config/source.js";
import { fillVariables } from "../config/variables.js";

/** Where the files that judge calls are, and who the agents are. */
export interface Project {
  adapters: Record<string, string | undefined>;
  policyPaths: string[];
  lock?: string;
  identities: Identity[];
}

const projectSchema = z.object({
  policies: settingsSchema.shape.policies,
  upstreams: mapSection(text, z.object({ adapter: text.optional() })),
  identities: mapSection(text, z.object({ roles: listSection(name) })),
});

/** The part of readback.yaml that tests need. They run in CI, so its keys and tokens need not be set. */
export function readProject(file: string): Project {
  if (!existsSync(file)) {
    const hint = "name one with --config, or give each test file its own `adapters`";
    throw new ProblemsError([{ severity: "error", message: `there is no file ${shownPath(file)}`, hint }]);
  }
  const document = new Document(readSource(file), concealValues);
  const known = document.problems.length;
  fillVariables(document, process.env);
  document.problems.length = known;
  const { policies, upstreams, identities } = document.finish(document.parse(projectSchema));
  return document.finish({
    adapters: Object.fromEntries(
      Object.entries(upstreams).map(([upstream, { adapter }]) => [
        upstream,
        adapter && findFile(document, ["upstreams", upstream, "adapter"], "adapters", adapter),
      ]),
    ),
    policyPaths: policies.map((path, index) => findFile(document, ["policies", index], "policies", path)),
    ...(existsSync(lockPath(file)) && { lock: lockPath(file) }),
    identities: Object.entries(identities).map(([id, { roles }]) => ({ id, roles })),
  });
}
