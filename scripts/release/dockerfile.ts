// Carries the Dockerfile's steps out in scratch folders, for a machine with no Docker engine, and uses the result.
// It builds no image: this machine's Node stands in for the base image, and what apt would install must be here.
import { execFileSync, execSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT, scratch } from "../local.js";
import { probe } from "./probe.js";

const stages = new Map<string, string>();
const image = {
  root: "",
  cwd: "",
  env: { ...process.env },
  user: {},
  entrypoint: [] as string[],
  health: [] as string[],
};
const isRoot = process.getuid?.() === 0;
const inside = (text: string): string => text.replaceAll(/(?<=^|\s)\/(?=app|data)/g, `${image.root}/`);

const INSTRUCTIONS: Record<string, (rest: string, words: string[]) => void> = {
  FROM(_rest, [, , name = ""]) {
    stages.set(name, (image.root = scratch()));
    chmodSync(image.root, 0o755);
  },
  WORKDIR: (path) => void mkdirSync((image.cwd = inside(path)), { recursive: true }),
  COPY(_rest, words) {
    const stage = /^--from=(.*)/.exec(words[0] ?? "")?.[1];
    const target = words.at(-1) ?? "";
    for (const source of words.slice(stage ? 1 : 0, -1)) {
      const to = join(image.cwd, target, target.endsWith("/") ? basename(source) : "");
      cpSync(join(stages.get(stage ?? "-") ?? ROOT, source), to, { recursive: true, verbatimSymlinks: true });
    }
  },
  RUN(command) {
    if (command.startsWith("apt-get")) return;
    const runnable = isRoot ? command : command.replace("-o 1000 -g 1000", "");
    execSync(inside(runnable), { cwd: image.cwd, env: image.env, stdio: ["ignore", "ignore", "inherit"] });
  },
  ENV: (_rest, pairs) => void Object.assign(image.env, Object.fromEntries(pairs.map((pair) => pair.split("=")))),
  USER(user) {
    const [uid, gid] = user.split(":").map(Number);
    if (isRoot) image.user = { uid, gid };
  },
  HEALTHCHECK: (rest) => void (image.health = JSON.parse(rest.slice(rest.indexOf("["))) as string[]),
  ENTRYPOINT: (words) => void (image.entrypoint = (JSON.parse(words) as string[]).map(inside)),
  EXPOSE: () => undefined,
  CMD: () => undefined,
};

execFileSync(join(ROOT, "node_modules/.bin/dockerfile-utils"), ["lint", join(ROOT, "Dockerfile")], {
  stdio: "inherit",
});
if (!existsSync("/usr/bin/tini")) throw new Error("Install tini first.");
for (const line of readFileSync(join(ROOT, "Dockerfile"), "utf8").replaceAll("\\\n", "").split("\n")) {
  if (line === "" || line.startsWith("#")) continue;
  const [name = "", ...words] = line.split(/\s+/);
  const instruction = INSTRUCTIONS[name];
  if (!instruction) throw new Error(`This script does not know the instruction ${name}.`);
  instruction(words.join(" "), words);
}

const { cwd, env, user, entrypoint, health } = image;
await probe(entrypoint, { cwd, env: { ...env, TINI_SUBREAPER: "1" }, ...user }, (PORT) => {
  execFileSync(health[0] ?? "", health.slice(1), { env: { ...env, PORT }, ...user });
});
console.log("The Dockerfile's steps give a program that runs the demo, serves, and passes its health check.");
