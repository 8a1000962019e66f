import type { Identity } from "../model/receipt.js";
import type { Upstream } from "./upstream.js";

/** The upstreams, as each caller reaches them. While all callers share one connection to each, a Map is enough. */
export interface Upstreams {
  /** The upstream for this caller's calls and lookups. With no caller, the one that all callers share. */
  get(name: string, caller?: Identity): Upstream | undefined;
  /** The shared ones, in the order of readback.yaml. */
  values(): Iterable<Upstream>;
}
