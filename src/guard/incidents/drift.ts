import { canonical, sha256 } from "../../base/json.js";
import type { Incident } from "../../model/incident.js";
import { pinnedPart } from "../../policy/drift.js";
import { incidentsAbout } from "../../store/incidents.js";
import type { GuardDeps } from "../deps.js";
import { closeIncident, openIncident } from "../lifecycle/incidents.js";

/** An upstream that is out has not shown that its tools are as pinned again, and one user's list says nothing of another's. */
function hasBeenSeen({ upstreams, registry }: GuardDeps, { tool = "", about }: Incident): boolean {
  const [name = ""] = tool.split(".");
  const shared = upstreams.get(name);
  if (shared || !upstreams.isPerUser(name)) return shared?.connection.health().up ?? true;
  const pins = registry.rulebook.pins.get(name);
  return pins?.some((pin) => about === `drift:${name}.${pin.name}:${sha256(canonical(pinnedPart(pin)))}`) ?? true;
}

/** Opens one incident for each definition that differs from its pin, and clears those that no longer do. */
export async function syncDrift(deps: GuardDeps, catalog = deps.registry.catalog): Promise<void> {
  const { store } = deps;
  const drifted = catalog.drifted.map((each) => ({ ...each, about: `drift:${each.tool}:${each.digest}` }));
  const stillOpen = (await incidentsAbout(store.db, "drift:%")).some(({ status }) => status === "open");
  if (drifted.length === 0 && !stillOpen) return;
  await store.write(async (tx) => {
    await tx.lock("drift");
    const known = await incidentsAbout(tx.db, "drift:%");
    for (const { tool, about, findings } of drifted) {
      if (known.some((incident) => incident.about === about && incident.resolution !== "cleared")) continue;
      const summary = `${tool} differs from readback.lock and is withheld. If the change is right, run "readback pin".`;
      await openIncident(deps, tx, { kind: "drift", about, tool, summary, findings });
    }
    for (const incident of known) {
      const seen = hasBeenSeen(deps, incident);
      if (incident.status !== "open" || !seen || drifted.some(({ about }) => about === incident.about)) continue;
      await closeIncident(deps, tx, incident, {
        resolution: "cleared",
        reason: "It no longer differs from its pin in this way.",
      });
    }
  });
}
