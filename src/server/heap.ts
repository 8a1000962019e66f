import { setFlagsFromString } from "node:v8";

const FLAGS = {
  // Records wait for their batch, from which V8 concludes that all of a call is long-lived: ten times the old garbage.
  "allocation-site-pretenuring": "--no-allocation-site-pretenuring",
  // On a machine with memory to spare, V8 would let the heap grow to four times what is live.
  "heap-growing-percent": "--heap-growing-percent=60",
};

/** Keeps the resident memory near what is in use. A flag that was given to `node` stands. */
export function tuneHeap(): void {
  const given = process.execArgv.join(" ").replaceAll("_", "-");
  for (const [name, flag] of Object.entries(FLAGS)) if (!given.includes(name)) setFlagsFromString(flag);
}
