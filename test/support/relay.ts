import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { cleanUp } from "./program.js";

/** Stands in front of a REST API. While `dropping` is set, it acknowledges writes as a server would, and passes none on. */
export async function droppingRelay(origin: string) {
  const relay = { url: "", dropping: false, dropped: 0 };
  const server = createServer(async (request, response) => {
    const { method, url = "", headers } = request;
    const body = await text(request);
    if (!relay.dropping || method === "GET") {
      const onward = forward(origin + url, { method, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
      });
      return void onward.on("error", () => response.destroy()).end(body);
    }
    relay.dropped += 1;
    if (method === "DELETE" || body === "") return void response.writeHead(204).end();
    const made = method === "POST" && { id: 99_999, number: 99_999 };
    response.writeHead(made ? 201 : 200, { "content-type": "application/json" });
    response.end(JSON.stringify({ ...made, ...JSON.parse(body) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => (server.closeAllConnections(), server.close()));
  relay.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return relay;
}
