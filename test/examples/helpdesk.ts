import { join } from "node:path";
import { ROOT } from "../support/program.js";

const HELPDESK = join(ROOT, "examples/helpdesk");

const upstream = (name: string) => ({
  command: process.execPath,
  args: [join(HELPDESK, "server.mjs"), name],
  adapter: join(HELPDESK, `adapters/${name}.yaml`),
});

/** The example's servers, adapters and policy. Its database is helpdesk.db beside the config that this goes into. */
export const HELPDESK_CONFIG = {
  policies: [join(HELPDESK, "policies")],
  upstreams: { desk: upstream("desk"), billing: upstream("billing") },
};
