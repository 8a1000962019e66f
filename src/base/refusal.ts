import { type Problem, UserError } from "./problem.js";

/** A request about a run, an approval or an incident that cannot be granted. Routes turn the kind into a status. */
export class Refusal extends UserError {
  constructor(
    readonly kind: "invalid" | "forbidden" | "not_found" | "conflict",
    message: string,
    readonly problems: readonly Problem[] = [],
  ) {
    super(message);
  }
}
