import { fail } from "./failure.js";
import { scalarText } from "./functions.js";
import { equal } from "./operators.js";
import { type Builtins, overload, repeating } from "./overload.js";
import { describe, type Value } from "./values.js";

/** The JSON Logic operations that CEL has no spelling for. The dot in their names keeps them out of CEL's reach. */
export const LOGIC_FUNCTIONS: Builtins = new Map(
  Object.entries({
    "logic.truthy": [overload(["any"], "bool", (value) => (Array.isArray(value) ? value.length > 0 : Boolean(value)))],
    "logic.equal": [overload(["any", "any"], "bool", strictlyEqual)],
    "logic.in": [
      overload(["any", "list"], "bool", (value, list) => {
        const alike = list.filter((item) => comparable(value, item));
        return (alike.length > 0 ? alike : list).some((item) => strictlyEqual(value, item));
      }),
      overload(["string", "string"], "bool", (part, text) => text.includes(part)),
    ],
    "logic.cat": [repeating("any", "string", (values) => values.map(scalarText).join(""))],
    "logic.substr": [
      overload(["string", "number"], "string", (text, start) => text.slice(Number(start))),
      overload(["string", "number", "number"], "string", (text, start, length) =>
        text.slice(Number(start)).slice(0, Number(length)),
      ),
    ],
    "logic.flatten": [repeating("any", "list", (values) => values.flatMap((value) => value))],
    "logic.number": [overload(["number"], "double", Number)],
  }),
);

function comparable(left: Value, right: Value): boolean {
  return (
    left === null ||
    right === null ||
    left instanceof Date ||
    right instanceof Date ||
    describe(left) === describe(right)
  );
}

/** JSON Logic says that "20" equals 20 and CEL that it does not. Either answer could be the one that helps a caller. */
function strictlyEqual(left: Value, right: Value): boolean {
  return comparable(left, right)
    ? equal(left, right)
    : fail(`cannot compare ${describe(left)} with ${describe(right)}`);
}
