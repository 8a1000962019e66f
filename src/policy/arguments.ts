import type { ErrorObject } from "ajv";
import type { JsonObject } from "../base/json.js";
import { didYouMean } from "../base/nearest.js";
import { messageOf } from "../base/problem.js";
import type { CatalogTool } from "./catalog.js";
import { normalizeSchema } from "./normalize-schema.js";
import { mapOf, topLevelParts, withoutProperties } from "./schema-parts.js";
import { compilePattern } from "./schema-pattern.js";
import { compileValidator, type Validator } from "./validator.js";

const MAX_PROBLEMS = 10;
const MAX_NAME_CHARS = 80;

interface ArgumentValidator {
  validate: Validator;
  fixed: JsonObject;
  /** What the agent may send, and the lower-case spelling of every argument that the tool has. */
  declared: Set<string>;
  spellings: Set<string>;
  takesOther(name: string): boolean;
}

const validators = new WeakMap<CatalogTool, ArgumentValidator | { broken: string }>();

/** The arguments as rules see them, with the fixed ones added; or what the agent has to fix. */
export function admitArguments(tool: CatalogTool, sent: JsonObject): { args: JsonObject } | { problems: string[] } {
  let validator = validators.get(tool);
  if (!validator) validators.set(tool, (validator = validatorFor(tool)));
  if ("broken" in validator) return { problems: [validator.broken] };

  const strays = Object.keys(sent).filter(
    (name) => !validator.declared.has(name) && !allowsUndeclared(validator, name),
  );
  const args = { ...sent, ...validator.fixed };
  const problems = strays.slice(0, MAX_PROBLEMS).map((name) => describeUnknownArgument(name, validator));
  try {
    const errors = validator.validate(args).filter((error) => !(strays.length > 0 && isUnknownArgumentError(error)));
    problems.push(...new Set(errors.map(schemaProblem)));
  } catch (error) {
    problems.push(`The arguments could not be checked against the tool's schema: ${messageOf(error)}.`);
  }
  if (problems.length === 0) return { args };
  return {
    problems: problems.length > MAX_PROBLEMS ? [...problems.slice(0, MAX_PROBLEMS), "There are more."] : problems,
  };
}

/** `expose.fix` binds the agent. What the adapter's own `undo` says of such an argument stands. */
export function admitUndoArguments(tool: CatalogTool, declared: JsonObject): ReturnType<typeof admitArguments> {
  const { fixed } = hiddenArguments(tool);
  const open = Object.fromEntries(Object.entries(declared).filter(([name]) => !Object.hasOwn(fixed, name)));
  const admitted = admitArguments(tool, open);
  return "args" in admitted ? { args: { ...admitted.args, ...declared } } : admitted;
}

/** The arguments that the proxy fills in for the agent. */
export function hiddenArguments({ entries }: CatalogTool): { fixed: JsonObject; keys: string[]; names: string[] } {
  const fixed = Object.fromEntries(entries.flatMap((entry) => Object.entries(entry.expose?.fix ?? {})));
  const keys = entries.flatMap((entry) => entry.idempotencyKey ?? []);
  return { fixed, keys, names: [...Object.keys(fixed), ...keys] };
}

function validatorFor(tool: CatalogTool): ArgumentValidator | { broken: string } {
  const { fixed, keys, names } = hiddenArguments(tool);
  try {
    // The idempotency key is filled in when the call is sent, so it is not missed here.
    const schema = withoutProperties(normalizeSchema(tool.definition.inputSchema), keys);
    const parts = topLevelParts(schema);
    const declared = parts
      .flatMap((part) => [...Object.keys(mapOf(part.properties)), ...[part.required].flat()])
      .filter((name) => typeof name === "string");
    const patterns = parts.flatMap((part) => Object.keys(mapOf(part.patternProperties))).map(compilePattern);
    const takesAny =
      parts.some((part) => part.additionalProperties || part.unevaluatedProperties) ||
      (tool.entries.length > 0 ? tool.entries : [tool.adapter.undescribed]).every(
        (entry) => entry.extraArgs === "pass",
      );
    return {
      validate: compileValidator(schema),
      fixed,
      declared: new Set(declared.filter((name) => !names.includes(name))),
      spellings: new Set([...declared, ...names].map((name) => name.toLowerCase())),
      takesOther: (name) => takesAny || patterns.some((pattern) => pattern.test(name)),
    };
  } catch (error) {
    return {
      broken: `This tool's input schema cannot be used (${messageOf(error)}), so no call to it can be checked. Changing the arguments will not help.`,
    };
  }
}

/** Go servers match keys in any letter case, so `Amount` would reach the tool unseen by a rule on `amount`. */
function allowsUndeclared(validator: ArgumentValidator, name: string): boolean {
  return !validator.spellings.has(name.toLowerCase()) && validator.takesOther(name);
}

function describeUnknownArgument(name: string, { declared }: ArgumentValidator): string {
  const short = name.slice(0, MAX_NAME_CHARS);
  const others = declared.size > 0 ? `the arguments are ${[...declared].join(", ")}.` : "this tool takes none.";
  return `There is no argument ${JSON.stringify(short)}; ${didYouMean(short, declared) ?? others}`;
}

function isUnknownArgumentError({ instancePath, keyword }: ErrorObject): boolean {
  return instancePath === "" && (keyword === "additionalProperties" || keyword === "unevaluatedProperties");
}

function schemaProblem({ instancePath, keyword, params, message }: ErrorObject): string {
  const steps = instancePath.split("/").slice(1);
  const named = (...more: string[]): string => JSON.stringify([...steps, ...more].join(".").slice(0, MAX_NAME_CHARS));
  const subject = steps.length > 0 ? named() : "The arguments";
  switch (keyword) {
    case "required":
      return `${named(params.missingProperty)} is required.`;
    case "additionalProperties":
      return `There is no argument ${named(params.additionalProperty)}.`;
    case "enum":
      return `${subject} must be one of ${JSON.stringify(params.allowedValues).slice(1, -1)}.`;
    case "const":
      return `${subject} must be ${JSON.stringify(params.allowedValue)}.`;
    case "type":
      return `${subject} must be of type ${[params.type].flat().join(" or ")}.`;
    case "anyOf":
    case "oneOf":
      return `${subject} may take several forms, and must fit one of them.`;
    default:
      return `${subject} ${message}.`;
  }
}
