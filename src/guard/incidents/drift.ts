import { incidentsAbout } from "../../store/incidents.js";
import type { GuardDeps } from "../deps.js";
import { closeIncident, openIncident } from "../lifecycle/incidents.js";

/** Opens one incident for each definition that differs from its pin, and clears those that no longer do. */
export async function syncDrift(deps: GuardDeps): Promise<void> {
  const { store, registry, upstreams } = deps;
  const drifted = registry.catalog.drifted.map((each) => ({ ...each, about: `drift:${each.tool}:${each.digest}` }));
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
      // An upstream that is out has not shown that its tools are as pinned again.
      const seen = upstreams.get(incident.tool?.split(".")[0] ?? "")?.connection.health().up ?? true;
      if (incident.status !== "open" || !seen || drifted.some(({ about }) => about === incident.about)) continue;
      await closeIncident(deps, tx, incident, {
        resolution: "cleared",
        reason: "It no longer differs from its pin in this way.",
      });
    }
  });
}
