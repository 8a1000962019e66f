import { z } from "zod";
import { instant } from "../../base/clock.js";
import { Connection, ConnectionToken } from "../../client/shapes.js";
import { pastedGrant } from "../../upstream/users/pasted-token.js";
import { route, type RouteRequest } from "./route.js";

async function connectionView({ guard, by, base }: RouteRequest, upstream: string): Promise<Connection> {
  const grants = guard.upstreams.grantsOf(upstream);
  const grant = await grants.find(by.id);
  return {
    upstream,
    user: by.id,
    method: grants.upstream.userAuth.kind,
    connected: grant !== undefined,
    connected_at: grant && instant(grant.connectedAtMs),
    url: `${base}/connections/${upstream}`,
  };
}

/** Each acts for the caller alone, so none needs a role. */
export const connectionRoutes = [
  route({
    name: "listConnections",
    method: "GET",
    path: "/v1/connections",
    summary: "List the upstreams that take the caller's own credential",
    roles: [],
    reply: z.object({ items: z.array(Connection) }),
    handle: async (request) => ({
      items: await Promise.all(request.guard.upstreams.perUser.map(({ name }) => connectionView(request, name))),
    }),
  }),
  route({
    name: "connect",
    method: "PUT",
    path: "/v1/connections/:id",
    summary: "Store the caller's own token for the upstream of this name",
    roles: [],
    body: ConnectionToken,
    reply: Connection,
    async handle(request) {
      const { guard, id, by, body } = request;
      await guard.upstreams.connect(id, by.id, pastedGrant(guard.upstreams.grantsOf(id).upstream, body.token));
      return connectionView(request, id);
    },
  }),
  route({
    name: "disconnect",
    method: "DELETE",
    path: "/v1/connections/:id",
    summary: "Remove the caller's credential for the upstream of this name",
    roles: [],
    reply: Connection,
    async handle(request) {
      await request.guard.upstreams.disconnect(request.id, request.by.id);
      return connectionView(request, request.id);
    },
  }),
];
