// The floor: Fastify passing each request to a stdio upstream and its reply back, with no check and no session.
// Its arguments are the port and the upstream's script.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import Fastify from "fastify";

const [port, ...upstream] = process.argv.slice(2);
const child = spawn(process.execPath, upstream, { stdio: ["pipe", "pipe", "inherit"] });
/** @type {Map<unknown, (line: string) => void>} */
const pending = new Map();
createInterface({ input: child.stdout }).on("line", (line) => {
  const { id } = JSON.parse(line);
  pending.get(id)?.(line);
  pending.delete(id);
});

await Fastify()
  .post("/mcp", (request, reply) => {
    const { id } = /** @type {{ id?: number }} */ (request.body);
    if (id === undefined) return void reply.code(202).send();
    pending.set(id, (line) => void reply.type("application/json").send(line));
    child.stdin.write(`${JSON.stringify(request.body)}\n`);
  })
  .listen({ host: "127.0.0.1", port: Number(port) });
