import { cut } from "../../base/visible.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { agentNamed, type Coverage, coverageOf, toolsOf } from "../coverage.js";
import { sum, type Writes, writesSent } from "../figures.js";
import { pathTo, withQuery } from "../links.js";
import { found, type Page } from "../page.js";
import { code, empty, link, recordHeading } from "../parts/blocks.js";
import { periodOf, periodTabs } from "../parts/periods.js";
import { type Row, rows } from "../parts/rows.js";
import { type Status, status } from "../parts/status.js";
import { percent, plural } from "../parts/words.js";

/** What most needs a look comes first. */
const COVERAGE: Record<Coverage, Status> = {
  none: status("not read back", "wait", "alert"),
  some: status("in part", "info", "dash"),
  all: status("read back", "good", "check"),
  reads: status("only reads", "plain", "dash"),
};

export function verifiedShare(writes: readonly Writes[]): string | undefined {
  const verified = sum(writes.filter(({ outcome }) => outcome === "verified"));
  return writes.length > 0 ? percent(verified, sum(writes)) : undefined;
}

export const agentPage: Page = async (visit) => {
  const { guard, db, id } = visit;
  const agent = found(await agentNamed(guard, id), "agent");
  const period = periodOf(visit);
  const writes = (await writesSent(db, period.sinceMs)).filter((each) => each.agent === id);
  const tools = toolsOf(guard, agent);
  const list = Object.entries(COVERAGE).flatMap(([coverage, look]) =>
    tools
      .filter((tool) => coverageOf(tool) === coverage)
      .map(({ id: tool, definition }): Row => {
        const own = writes.filter((each) => each.tool === tool);
        return {
          path: withQuery("calls", { agent: id, tool }),
          status: look,
          title: code(tool),
          about: [
            typeof definition.description === "string" &&
              cut(maskSecrets(definition.description, guard.settings.secrets), 300),
          ],
          beside: own.length > 0 && `${verifiedShare(own)} verified`,
          when: own.length > 0 && plural(sum(own), "write"),
        };
      }),
  );
  const top = recordHeading({
    back: ["./", "Overview"],
    badges: periodTabs(pathTo("agents", id), period),
    title: id,
    about: [agent.roles.join(", "), plural(tools.length, "tool"), link(withQuery("calls", { agent: id }), "Its calls")],
  });
  return { title: id, body: [top, rows(list, empty("ban", "No tools", "No policy allows this agent a tool."))] };
};
