/** A place in a file. Lines and columns count from 1. */
export interface Position {
  file: string;
  line: number;
  column: number;
  /** How many characters to underline. */
  length?: number;
  /** The whole line, for showing it. */
  text?: string;
}

/** An error that the user has to fix: where it is, what is wrong, and a hint. */
export interface Problem {
  severity: "error" | "warning";
  message: string;
  hint?: string;
  at?: Position;
}

/** A usage or configuration error. Commands print the message with no stack trace and exit 2. */
export class UserError extends Error {}

export class ProblemsError extends UserError {
  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(formatProblem).join("\n\n"));
  }
}

export function formatProblem({ severity, message, hint, at }: Problem): string {
  const what = severity === "warning" ? `warning: ${message}` : message;
  const head = at ? `${at.file}:${at.line}:${at.column}  ${what}` : what;
  if (at?.text === undefined) return hint ? `${head}\n  ${hint}` : head;
  const width = Math.max(1, Math.min(at.length ?? 1, at.text.length - at.column + 1));
  const underline = `${" ".repeat(at.column - 1)}${"^".repeat(width)} ${hint ?? ""}`.trimEnd();
  return `${head}\n  ${at.line} | ${at.text}\n  ${" ".repeat(String(at.line).length)} | ${underline}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
