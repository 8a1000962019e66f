import { entriesAfter, exportedEntry } from "../../audit/entries.js";
import { AuditFilter } from "../../client/filters.js";
import { AuditPage } from "../../client/shapes.js";
import { route } from "./route.js";

export const auditRoutes = [
  route({
    name: "listAudit",
    method: "GET",
    path: "/v1/audit",
    summary: "Read the audit log in order, from after one entry",
    roles: ["auditor"],
    query: AuditFilter,
    reply: AuditPage,
    async handle({ guard, query: { after = 0, limit = 500 } }) {
      await guard.flush();
      const entries = await entriesAfter(guard.store.db, after, limit + 1);
      const items = entries.slice(0, limit).map(exportedEntry);
      return entries.length > limit ? { items, next: items.at(-1)?.seq } : { items };
    },
  }),
];
