import { relative, resolve } from "node:path";
import type { Paint } from "../../base/paint.js";
import { formatProblem, type Problem } from "../../base/problem.js";
import { visibleLines } from "../../base/visible.js";
import type { CheckReport } from "./check.js";
import type { Abilities } from "./people.js";
import type { WriteCover } from "./writes.js";

const WIDTH = 100;
const LABEL_WIDTH = 16;
const SOURCES = { live: "live", lock: "from readback.lock", "built in": "built in" };

/** The problems come last, where a terminal leaves them in view. */
export function checkText({ problems, upstreams, identities, writes }: CheckReport, paint: Paint): string {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [`${paint("bold", title)}\n${visibleLines(lines.join("\n"))}`] : [];
  const listed = upstreams.map(({ name, tools, from }) =>
    from === "none" ? `  ${name}: lookups only` : `  ${name}: ${counted(tools, "tool")}, ${SOURCES[from]}`,
  );
  return [
    ...section("Upstreams", listed),
    ...section("Identities", identities.flatMap(abilityLines)),
    ...section("Never read back", writes.flatMap(coverLines)),
    ...section("Cannot be undone", wrapped("  ", writes.filter(({ undo }) => !undo).map(nameOf))),
    ...problems.map((problem) =>
      paint(problem.severity === "error" ? "red" : "yellow", visibleLines(formatProblem(problem))),
    ),
    summary(problems),
  ].join("\n\n");
}

function abilityLines({ id, roles, tools, rules, decides }: Abilities): string[] {
  const duties = [
    ...(roles.includes("orchestrator") ? ["opens and finishes runs"] : []),
    ...(roles.includes("approver") ? ["resolves incidents"] : []),
    ...(roles.includes("approver") || roles.includes("auditor") ? ["reads calls"] : []),
  ];
  const lines = Object.entries({ ...tools, "under rules": rules, "decides holds": decides, also: duties }).flatMap(
    ([label, items]) => wrapped(`    ${label.padEnd(LABEL_WIDTH - 1)}`, items),
  );
  return [`  ${id} (${roles.join(", ")})`, ...(lines.length > 0 ? lines : ["    can do nothing"])];
}

function nameOf({ tool, when }: WriteCover): string {
  return when === undefined ? tool : `${tool} (${when.trim().replace(/\s+/g, " ")})`;
}

function coverLines(write: WriteCover): string[] {
  return wrapped(`  ${nameOf(write)}: `, write.checks === 0 ? ["everything (it has no check)"] : write.unread);
}

function wrapped(head: string, items: readonly string[]): string[] {
  const lines: string[] = [];
  for (const [index, item] of items.entries()) {
    const word = index < items.length - 1 ? `${item},` : item;
    const last = lines.at(-1);
    if (last === undefined) lines.push(head + word);
    else if (last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(" ".repeat(Math.min(head.length, LABEL_WIDTH + 3)) + word);
  }
  return lines;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function summary(problems: readonly Problem[]): string {
  const errors = problems.filter(({ severity }) => severity === "error").length;
  return problems.length === 0
    ? "No problems."
    : `${counted(errors, "error")}, ${counted(problems.length - errors, "warning")}.`;
}

/** Workflow commands. GitHub wants paths from the root of the repository. */
export function checkAnnotations({ problems }: CheckReport, root: string): string {
  const data = (text: string): string => visibleLines(text).replace(/[%\n]/g, encodeURIComponent);
  const lines = problems.map(({ severity, message, hint, at }) => {
    const text = data(hint === undefined ? message : `${message}\n${hint}`);
    if (at === undefined) return `::${severity}::${text}`;
    const inside = relative(root, resolve(at.file));
    const file = data(inside.replaceAll("\\", "/")).replace(/[:,]/g, encodeURIComponent);
    return `::${severity} file=${file},line=${at.line},col=${at.column},endColumn=${at.column + (at.length ?? 1)}::${text}`;
  });
  return [...lines, summary(problems)].join("\n");
}
