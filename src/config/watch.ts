import { messageOf } from "../base/problem.js";
import { lockPath } from "./lock.js";
import { policyFiles, statOf } from "./paths.js";
import type { Settings } from "./settings.js";

const POLL_MS = 250;

/**
 * Calls `onChange` once an adapter, a policy or the lock has changed and then stood still for a moment. Returns a way
 * to stop. It polls, because change events miss a swapped link (a Kubernetes ConfigMap) and most mounted folders.
 */
export function watchRulebook(settings: Settings, onChange: () => void): () => void {
  let announced = fingerprint(settings);
  let previous = announced;
  const timer = setInterval(() => {
    const present = fingerprint(settings);
    const isStill = present === previous;
    previous = present;
    if (!isStill || present === announced) return;
    announced = present;
    onChange();
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}

function fingerprint({ file, upstreams, policyPaths }: Settings): string {
  const adapters = [...upstreams.values()].flatMap(({ adapterPath }) => adapterPath ?? []);
  try {
    const stamps = [...adapters, ...policyFiles(policyPaths), lockPath(file)].map((path) => {
      const stats = statOf(path);
      return [path, stats?.ino, stats?.size, stats?.ctimeMs];
    });
    return stamps.join("\n");
  } catch (error) {
    // A folder that cannot be listed is a change too, and the reload will say what is wrong.
    return messageOf(error);
  }
}
