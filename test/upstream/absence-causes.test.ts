import { expect, it } from "vitest";
import { provesAbsence } from "../../src/upstream/errors/absence.js";

const proves = (words: string) => provesAbsence(words, undefined, { lookup: "ticket", params: { id: "17" } });

it.each([
  "Failed to find ticket 17: timeout",
  "failed to find ticket 17: unexpected EOF",
  "Could not find ticket 17: internal failure",
  "Could not find ticket 17, please retry later",
  "Ticket 17 not found (replica lag)",
  "No ticket 17 found in search index (still building)",
  "HTTP 410 Gone: this API version has been retired",
])("takes a search that broke off for no proof of absence: %s", (words) => expect(proves(words)).toBe(false));

it.each([
  "Could not find ticket 17",
  "failed to find ticket 17: sql: no rows in result set",
  "failed to find ticket 17: record not found",
  "Unable to find ticket 17: HTTP 404",
  "Ticket 17 not found. Check the id and try again.",
])("takes a search that finished for proof: %s", (words) => expect(proves(words)).toBe(true));
