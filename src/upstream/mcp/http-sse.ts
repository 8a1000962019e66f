import { RequestHandle } from "../../base/http.js";
import { type Failure, neverLeft, wordsOf } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import type { Endpoint } from "../http/endpoint.js";
import { isEventStream } from "../http/response.js";
import { readEvents } from "./event-stream.js";
import type { Receiver, Transport } from "./transport.js";

/** The transport of revision 2024-11-05: one event stream brings every reply, and first names the address to post to. */
export function openHttpSse(endpoint: Endpoint, deps: ConnectionDeps, receiver: Receiver): Transport {
  const stream = new RequestHandle();
  let announce: (url: URL | undefined) => void;
  const address = new Promise<URL | undefined>((resolve) => (announce = resolve));

  async function watch(): Promise<string> {
    const response = await endpoint.send(
      { method: "GET", url: endpoint.url, headers: { accept: "text/event-stream" } },
      stream,
    );
    if ("end" in response) return wordsOf(response);
    if (!isEventStream(response)) return "it did not answer with an event stream";
    await readEvents(response, deps.bounds.messageBytes, ({ type, data, whole }) => {
      if (type === "message") receiver.text(data, whole);
      if (type !== "endpoint") return;
      const url = URL.canParse(data, endpoint.url.href) ? new URL(data, endpoint.url) : undefined;
      // Credentials go to the configured origin only.
      if (url?.origin === endpoint.url.origin) announce(url);
      else receiver.ended("it named an address on another origin to post to");
    });
    return "its event stream ended";
  }

  async function deliver(body: string, handle: RequestHandle): Promise<Failure | undefined> {
    const url = await address;
    if (url === undefined) return neverLeft("its event stream ended");
    const response = await endpoint.send(
      { method: "POST", url, headers: { "content-type": "application/json" }, body },
      handle,
    );
    if ("end" in response) return response;
    response.body.resume();
    return undefined;
  }

  void watch().then((reason) => {
    receiver.ended(reason);
    announce(undefined);
  });

  return {
    streamPerRequest: false,
    request(id, body) {
      const handle = new RequestHandle();
      void deliver(body, handle).then((failure) => failure && receiver.failed(id, failure));
      return handle;
    },
    async post(message) {
      await deliver(JSON.stringify(message), new RequestHandle());
    },
    close: () => Promise.resolve(stream.abort()),
  };
}
