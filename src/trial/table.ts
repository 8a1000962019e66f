import type { Paint } from "../base/paint.js";
import { visible } from "../base/visible.js";
import { ARM_TITLES, armsOf, type Cell, type Report, type Section, sectionsOf } from "./report.js";

const FIGURE_WIDTH = 9;
const REMARK_WIDTH = 13;

export function reportTable(report: Report, paint: Paint): string {
  const arms = armsOf(report);
  const tasks = report.tasks.map(({ id }) => ({
    label: visible(id),
    cells: arms.map(({ score }): Cell => {
      const task = score.tasks.find((one) => one.id === id);
      return [`${task?.passed}/${task?.total}`];
    }),
  }));
  const sections: Section[] = [{ title: "Attempts passed", rows: tasks }, ...sectionsOf(report)];
  const width = Math.max(
    ...sections.flatMap(({ title, rows }) => [title.length, ...rows.map(({ label }) => label.length + 2)]),
  );
  const row = (label: string, cells: Cell[]): string => {
    const texts = cells.map(([figure, remark = ""], index) => {
      const gap =
        index < cells.length - 1 ? " ".repeat(Math.max(0, REMARK_WIDTH - remark.length + (remark ? 0 : 2))) : "";
      return `${figure.padStart(FIGURE_WIDTH)} ${remark && paint("dim", `(${remark})`)}${gap}`;
    });
    return `${label.padEnd(width)}${texts.join("")}`.trimEnd();
  };
  const blocks = sections.map(({ title, rows }, index) => {
    const head = row(title, index === 0 ? arms.map(({ arm }) => [ARM_TITLES[arm]]) : []);
    return [paint("bold", head), ...rows.map(({ label, cells }) => row(`  ${label}`, cells))].join("\n");
  });
  return [...blocks, ...(report.note === null ? [] : [paint("yellow", visible(report.note))])].join("\n\n");
}
