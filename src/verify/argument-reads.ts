import { isObject } from "../base/json.js";
import { attempt } from "../expr/evaluate.js";
import { Evaluation, type Reached, type Scope } from "../expr/evaluation.js";
import { calleeOf } from "../expr/resolve.js";
import type { Node } from "../expr/tree.js";
import type { Context, Expression, Names } from "../expr/types.js";

/**
 * The arguments whose values these expressions use, each as its keys from `args` down; none for `args` whole.
 * It evaluates them, because the text cannot show a computed key or the branch that is taken.
 */
export function argumentsRead(expressions: readonly Expression[], names: Names, context: Context): string[][] {
  // A new context, so that each `let` is evaluated once under the tracker.
  const tracker = new ArgumentTracker(names, { ...context, maxSteps: context.maxSteps * expressions.length });
  for (const { tree } of expressions) attempt(() => tracker.reach(tree, undefined));
  return tracker.read;
}

class ArgumentTracker extends Evaluation {
  readonly read: string[][] = [];
  /** The maps within the arguments are known by identity, whichever `let` they come through. */
  private readonly paths = new Map<unknown, string[]>([[this.context.vars.args, []]]);
  private readonly stack: { node: Node; holder?: string[] | undefined; key?: Reached }[] = [];

  override reach(node: Node, scope: Scope): Reached {
    const parent = this.stack.at(-1);
    const frame: (typeof this.stack)[number] = { node };
    this.stack.push(frame);
    let value: Reached;
    try {
      value = super.reach(node, scope);
    } finally {
      this.stack.pop();
    }
    if (frame.holder && typeof frame.key === "string") {
      const path = [...frame.holder, frame.key];
      if (isObject(value) && Object.getPrototypeOf(value) === Object.prototype) this.paths.set(value, path);
      else if (parent?.node.kind !== "has") this.read.push(path);
    }
    const path = this.paths.get(value);
    if (parent?.node.kind === "field") {
      if (node === parent.node.of) parent.holder = path;
      else parent.key = value;
    } else if (path && (!parent || this.usesContents(parent.node, node))) this.read.push(path);
    return value;
  }

  /** Whether a node takes the values out of a map, as opposed to passing it on or looking at its keys. */
  private usesContents(node: Node, child: Node): boolean {
    switch (node.kind) {
      case "call":
        return node.name !== "default" && node.name !== "size" && calleeOf(node, this.names)?.kind !== "let";
      case "binary":
        return node.right.kind !== "literal" && node.operator !== "in";
      case "loop":
        return child === node.body;
      default:
        return ["method", "list", "map"].includes(node.kind);
    }
  }
}
