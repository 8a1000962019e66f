// Writes schemas/*.json, for completion in editors, from the zod schemas that validate the files.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { testFileSchema } from "../src/author/test-schema.js";
import { PACKAGE_ROOT } from "../src/base/version.js";
import { adapterSchema } from "../src/config/adapter-schema.js";
import { policySchema } from "../src/config/policy-schema.js";
import { settingsSchema } from "../src/config/settings-schema.js";
import { trialSchema } from "../src/trial/trial-schema.js";

const SOURCES = {
  readback: settingsSchema,
  adapter: adapterSchema,
  policy: policySchema,
  tests: testFileSchema,
  trial: trialSchema,
};

const VARIABLE = { type: "string", pattern: "\\$\\{" };

/** Each schema's text by its path. */
export function schemaFiles(): Map<string, string> {
  return new Map(
    Object.entries(SOURCES).map(([name, source]) => {
      const schema = z.toJSONSchema(source, {
        io: "input",
        target: "draft-7",
        override: ({ jsonSchema }) => source === settingsSchema && allowVariable(jsonSchema),
      });
      const text = JSON.stringify({ ...schema, patternProperties: { "^(\\$schema$|x-)": {} } }, null, 2);
      return [join(PACKAGE_ROOT, "schemas", `${name}.json`), `${text}\n`];
    }),
  );
}

/** In readback.yaml, `${VAR}` may stand for any scalar. */
function allowVariable(schema: Record<string, unknown>): void {
  const keywords = Object.entries(schema).filter(([key]) => key !== "description" && key !== "default");
  const { type, pattern, enum: choices, minLength = 0 } = schema;
  if (!(pattern ?? choices) && Number(minLength) <= 1 && !/number|integer|boolean/.test(String(type))) return;
  for (const [key] of keywords) delete schema[key];
  schema.anyOf = [Object.fromEntries(keywords), VARIABLE];
}

if (process.argv[1] === import.meta.filename) {
  mkdirSync(join(PACKAGE_ROOT, "schemas"), { recursive: true });
  for (const [path, text] of schemaFiles()) writeFileSync(path, text);
}
