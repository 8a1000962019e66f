// Spoils the next call of a tool: node fault.mjs update_ticket drop_write
import { transact } from "./database.mjs";

const [tool, kind] = process.argv.slice(2);
if (!tool || (kind !== "drop_write" && kind !== "lose_reply")) {
  console.error("Usage: node fault.mjs <tool> drop_write|lose_reply");
  process.exit(2);
}
transact((db) => db.prepare("insert into faults (tool, kind) values (?, ?)").run(tool, kind));
