import { specTypeSchemas, SUBSCRIPTION_ID_META_KEY } from "@modelcontextprotocol/server";
import type { JsonObject } from "../../base/json.js";
import type { Handler } from "./handler.js";
import { LIST_CHANGES, RESOURCE_UPDATED } from "./notification-router.js";
import { checked, notification, limitExceeded } from "./rpc.js";
import type { Listener } from "./session.js";

/** A modern client's stream of changes. It lasts until the client leaves or the proxy stops. */
export const listen: Handler = async ({ request, link, signal }, { guard, notifier, resources }) => {
  const { notifications: filter } = checked(specTypeSchemas.SubscriptionsListenRequestParams, request.params);
  const { sessions } = guard.settings.bounds;
  if (notifier.size >= sessions)
    throw limitExceeded("sessions", `${sessions} sessions and listening clients are open`, 429);

  const _meta = { [SUBSCRIPTION_ID_META_KEY]: request.id };
  const send = (method: string, params: JsonObject): boolean =>
    link.outlet.send(notification(method, { ...params, _meta }));
  const lists = Object.entries(LIST_CHANGES).filter(([name]) => filter[name as keyof typeof LIST_CHANGES]);
  // Empty at first, because nothing may come before the acknowledgement.
  let wanted: string[] = [];
  const listener: Listener = {
    caller: link.caller,
    hear(method, params) {
      if (wanted.includes(method)) send(method, params);
    },
  };
  const ended = new Promise<void>((resolve) => {
    listener.dismiss = resolve;
    signal.addEventListener("abort", () => resolve());
  });

  notifier.join(listener);
  try {
    const uris: string[] = [];
    for (const uri of new Set(filter.resourceSubscriptions)) {
      if (signal.aborted) break;
      // A hidden, a missing and a refused resource are alike: the acknowledgement leaves them out.
      await resources
        .find(guard.access(link.caller), uri)
        .then((relay) => notifier.subscribe(listener, relay, uri))
        .then(
          () => uris.push(uri),
          () => undefined,
        );
    }
    const honoured = {
      ...Object.fromEntries(lists.map(([name]) => [name, true])),
      ...(uris.length > 0 && { resourceSubscriptions: uris }),
    };
    const open = send("notifications/subscriptions/acknowledged", { notifications: honoured });
    wanted = [...lists.map(([, method]) => method), RESOURCE_UPDATED];
    if (open && lists.length + uris.length > 0) await ended;
    return { _meta };
  } finally {
    notifier.leave(listener);
  }
};
