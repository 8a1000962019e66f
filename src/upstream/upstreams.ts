import type { Identity } from "../model/receipt.js";
import type { Upstream } from "./upstream.js";

/** The upstreams, as each user reaches them. */
export interface Upstreams {
  /** The upstream for this user's calls and lookups. With no user, the shared one, if there is one. */
  get(name: string, user?: Identity): Upstream | undefined;
  /** The shared ones, in the order of readback.yaml. */
  values(): Iterable<Upstream>;
}
