import { didYouMean } from "../base/nearest.js";
import type { Document } from "./document.js";
import type { Path } from "./schema-issues.js";

export type Environment = Readonly<Record<string, string | undefined>>;

/** A value that came from the environment, and where it went. */
export type Filled = { variable: string; value: string; path: Path };

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-([^}]*))?\})?/g;

/** Fills in `${VAR}` and `${VAR:-default}`. It comes after parsing, so no value can change the file's shape. */
export function fillVariables(document: Document, env: Environment): Filled[] {
  const filled: Filled[] = [];
  document.mapText((text, path) => {
    const known = document.problems.length;
    const result = text.replaceAll(
      REFERENCE,
      (whole, variable: string | undefined, fallback: string | undefined, offset: number) => {
        if (whole === "$${") return "${";
        const value = variable !== undefined && Object.hasOwn(env, variable) ? env[variable] : undefined;
        if (variable !== undefined && value) filled.push({ variable, value, path });
        const chosen = value || (fallback ?? value);
        if (chosen === undefined) {
          document.report(path, ...describeUnresolved(variable, env), document.locate(path)(offset, whole.length));
        }
        return chosen ?? whole;
      },
    );
    return document.problems.length === known ? result : undefined;
  });
  return filled;
}

function describeUnresolved(variable: string | undefined, env: Environment): [message: string, hint: string] {
  if (variable === undefined)
    return ["this is not a variable", "write ${NAME} or ${NAME:-default}, or $${ for a plain ${"];
  const nearest = variable.length > 5 ? didYouMean(variable, Object.keys(env)) : undefined;
  const fix = `set it, or give a default: \${${variable}:-value}`;
  return [`the environment variable ${variable} is not set`, nearest ? `${nearest} Otherwise ${fix}` : fix];
}
