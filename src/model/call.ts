import type { Json, JsonObject } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import type { Evidence } from "./evidence.js";
import type {
  Claims,
  Effect,
  ErrorClass,
  Finding,
  Identity,
  Outcome,
  RejectionReason,
  Resolution,
  RuleHit,
} from "./receipt.js";

// These are stored as JSON, so they are a format: a field may be added, never renamed or given another meaning.
// Times are milliseconds since 1970, on the store's clock.

/** Named for what has already happened. Only from `journaled` on can anything have been sent. */
export type CallState = "claimed" | "held" | "approved" | "journaled" | "answered";

export type Call = {
  id: string;
  run: string;
  agent: Identity;
  /** `upstream.tool`, and the name that the agent used. */
  tool: string;
  exposedAs: string;
  /** As rules see them: with the fixed arguments, without the idempotency key. */
  args: JsonObject;
  /** Which of them the adapter fixed. */
  fixed?: string[];
  effect: Effect;
  idempotent: boolean;
  /** Which of the tool's entries in its adapter applied; null if it is undescribed. */
  entry: number | null;
  /** The hash of the files that judged it. */
  rulebook: string;
  shadow?: true;
  /** An isolated run's id, else empty. Repeats, locks and limits never cross from one space to another. */
  isolationKey: string;
  state: CallState;
  /** While a call is claimed it is `failed`, and once it is journaled `unknown`: what is true if nothing more happens. */
  outcome: Outcome;
  class?: ErrorClass;
  reason?: RejectionReason;
  /** Why it has this outcome, where rules and findings do not say. */
  why?: string;
  claims: Claims;
  rules: RuleHit[];
  findings: Finding[];
  otherChanges?: string[];
  attempts: { at: number; tookMs: number; class: ErrorClass; end: string; detail?: string }[];
  /** What the attempts, taken together, say about the system behind them. */
  delivery?: "never_left" | "accepted" | "refused" | "doubtful";
  /** The upstream's own words on a failure. */
  upstreamError?: string;
  retryAfterMs?: number;
  /** The upstream's last reply. A read's is kept only if it is small or a policy reads `history`. */
  reply?: ToolResult;
  /** What the rules were judged on: `now`, the lookups' answers and what each limit had used. */
  judgedAt?: number;
  facts: Record<string, { value: Json } | { error: string }>;
  usage?: Record<string, number>;
  evidence: Evidence[];
  questions?: { method: string; params: JsonObject; answer: JsonObject }[];
  rechecks: { at: number; result: "agreed" | "disagreed" | "unreadable"; findings: Finding[]; error?: string }[];
  approval?: string;
  incident?: string;
  resolution?: Resolution;
  repeatOf?: string;
  /** The latest write that superseded some of this one's checks. */
  supersededBy?: string;
  /** A later write undid it, so sending it again is a new call. */
  overwritten?: true;
  /** It may yet take effect, so it keeps its locks. */
  unsettled?: true;
  /** It was held, and the agent has not had the final answer. */
  resultPending?: true;
  /** The agent has asked after its hold, so the first request's end no longer withdraws it. */
  polled?: true;
  /** Its mismatch or failed recheck was put right by a later write. */
  fixedByLaterWrite?: true;
  /** When its remaining rechecks are due. */
  schedule?: number[];
  /** Its caller left before anything was sent. */
  dropped?: true;
  /** Digests of agent, tool and arguments, and of the caller's idempotency key. Plain reads have none. */
  fingerprint?: string;
  callerKey?: string;
  locks: string[];
  repeatWindowMs: number;
  repeatUntil?: number;
  /** The values of its `secret_args`. A call that has any is stored encrypted, beside a copy without them. */
  secrets?: Json[];
  /** It was encrypted under another `secret_key`, so this is the copy without them. It can be neither sent nor judged. */
  undecryptable?: true;
  /** Fields that policies redact from what the agent and the channels are told. */
  redact: string[];
  createdAt: number;
  sentAt?: number;
  answeredAt?: number;
  /** Who is working on it, and when its lease ends or its next piece of work is due. */
  owner: string | null;
  dueAt: number | null;
};

/** How long a caller's idempotency key names one call. */
export const CALLER_KEY_MS = 24 * 3_600_000;
