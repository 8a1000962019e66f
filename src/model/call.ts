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
import type { Rehearsal } from "./rows.js";

// Calls are stored as JSON, so this is a format: a field may be added, never given another meaning.
// store/call-format.ts has the few whose stored name differs. Times are milliseconds since 1970, on the store's clock.

/** How long a caller's idempotency key names one call. */
export const CALLER_KEY_MS = 24 * 3_600_000;

/** Where a request came from. Behind a reverse proxy, `address` is that proxy's, and `forwarded_for` what it claims. */
export type RequestSource = {
  transport: "http" | "stdio";
  address?: string;
  forwarded_for?: string;
  user_agent?: string;
};

/** Who asked for what. */
type CallHeader = {
  id: string;
  run: string;
  agent: Identity;
  /** The user that its run names. Read it through `userOf`, since otherwise the agent is the user. */
  user?: Identity;
  /** Its upstream has `user_auth`, so what it reads is what its user's own account shows. */
  ownCredential?: true;
  /** `upstream.tool`, and the name that the agent used. */
  tool: string;
  exposedAs: string;
  /** As rules see them: with the fixed arguments, without the idempotency key. */
  args: JsonObject;
  /** Which of them the adapter fixed. */
  fixed?: string[];
  /** The values of its `secret_args`. A call that has any is stored encrypted, beside a copy without them. */
  secrets?: Json[];
  /** It was encrypted under another `secret_key`, so this is the copy without them. It cannot be sent or verified. */
  undecryptable?: true;
  /** The hash of the files that it was evaluated under. */
  rulebook: string;
  shadow?: true;
  /** An isolated run's id, else empty. Repeats, locks and limits never cross from one key to another. */
  isolationKey: string;
  /** The write that this call takes back, and the approver who asked for that, if one did. */
  undoOf?: string;
  askedBy?: string;
  /** Kept for writes. */
  source?: RequestSource;
  createdAt: number;
};

/** What the steps before the send find out. */
type Preparation = {
  /** Which of the tool's entries in its adapter applied; null if it is undescribed. */
  entry: number | null;
  effect: Effect;
  idempotent: boolean;
  repeatWindowMs: number;
  /** Digests of agent, tool and arguments, and of the caller's idempotency key. Plain reads have none. */
  fingerprint?: string;
  callerKey?: string;
  /** The identical write before it, which was refused and could still take effect. */
  retryOf?: string;
  /** The agent's latest calls of this tool on this record whose refusal nothing proved, newest first. */
  refusedBefore?: string[];
  /** What it took of each limit, which it takes again if it lands after it has failed. */
  shares?: readonly { key: string; amount: number }[];
  locks: string[];
  rules: RuleHit[];
  /** What the rules were evaluated on: `now`, the lookups' answers and what each limit had used. */
  judgedAt?: number;
  facts: Record<string, { value: Json } | { error: string }>;
  usage?: Record<string, number>;
  evidence: Evidence[];
  /** For a SQL write. The rows of its rehearsal are the fact `changes`, and those of its real run are its evidence. */
  rehearsal?: Rehearsal;
  /** Fields that policies redact from what the agent and the channels are told. */
  redact: string[];
};

/** The fields of a call that a step before the send may set. */
export type CallDetails = Partial<CallHeader & Preparation>;

/** What the attempts, taken together, say about the system behind them. */
export type Delivery = "never_left" | "accepted" | "refused" | "doubtful";

export type Question = { method: string; params: JsonObject; answer: JsonObject };

/** What came back from the upstream. */
export type SendResult = {
  delivery?: Delivery;
  /** An error read as a refusal, and nothing but its wording says that it was one. */
  refusalUnproved?: true;
  /** The upstream's own words on a failure. */
  upstreamError?: string;
  retryAfterMs?: number;
  /** The upstream's last reply. A read's is kept only if it is small or a policy reads `history`. */
  reply?: ToolResult;
  questions?: Question[];
};

export type Recheck = {
  at: number;
  result: "agreed" | "disagreed" | "unreadable";
  findings: Finding[];
  error?: string;
};

/** How the call stands. In every state, `outcome` is what is true if nothing more happens. */
type Status = {
  outcome: Outcome;
  class?: ErrorClass;
  reason?: RejectionReason;
  /** Why it has this outcome, where rules and findings do not say. */
  why?: string;
  claims: Claims;
  findings: Finding[];
  otherChanges?: string[];
  /** Arguments that no check read. */
  unchecked?: string[] | undefined;
  attempts: { at: number; tookMs: number; class: ErrorClass; end: string; detail?: string }[];
  rechecks: Recheck[];
  /** It may yet take effect, so it keeps its locks. */
  unsettled?: true;
  /** Its caller left before anything was sent. */
  dropped?: true;
  approval?: string;
  /** It was held, and the agent has not had the final answer. */
  resultPending?: true;
  /** The agent has polled its hold, so the first request's end no longer withdraws it. */
  polled?: true;
  /** When it began to wait for its run's verdict. It keeps this once it has been sent or dropped. */
  deferredAt?: number;
  repeatOf?: string;
};

/** What happens to a call once it has its answer. */
type FollowUp = {
  answeredAt?: number;
  incident?: string;
  resolution?: Resolution;
  /** The latest write that superseded some of this one's checks. */
  supersededBy?: string;
  /** A later write undid it, so sending it again is a new call. */
  overwritten?: true;
  /** Its mismatch or failed recheck was put right by a later write. */
  fixedByLaterWrite?: true;
  /** The latest attempt to undo it, and the one that was verified. */
  lastUndo?: string;
  undoneBy?: string;
  /** When its remaining rechecks are due. */
  schedule?: number[];
  repeatUntil?: number;
};

type Without<Fields> = { [Name in keyof Fields]?: undefined };
type Common = CallHeader & Preparation & Status;
type Unsent = Without<SendResult & { sentAt: number }>;
type Running<Fields> = Readonly<Common & Without<FollowUp> & Fields>;

// `owner` names whoever has the call's lease. `dueAt` is when that lease ends, or when its next piece of work is due.

/** Not stored yet. A plain read is sent in this state. */
export type NewCall = Running<SendResult & { state: "new"; owner: null; dueAt: null; sentAt?: undefined }>;
export type ClaimedCall = Running<Unsent & { state: "claimed"; owner: string; dueAt: number }>;
export type HeldCall = Running<Unsent & { state: "held"; approval: string; owner: null; dueAt: number }>;
export type ApprovedCall = Running<
  Unsent & { state: "approved"; approval: string; owner: string | null; dueAt: number }
>;
/** Checked and stored. It is sent only if its run passes. */
export type DeferredCall = Running<Unsent & { state: "deferred"; deferredAt: number; owner: null; dueAt: null }>;
/** Its intent is on disk. Only from here on can a write have been sent. */
export type JournaledCall = Running<SendResult & { state: "journaled"; owner: string; dueAt: number; sentAt: number }>;
export type AnsweredCall = Readonly<
  Common & SendResult & FollowUp & { state: "answered"; owner: string | null; dueAt: number | null; sentAt?: number }
>;

/** States are named for what has already happened. Only guard/lifecycle makes one call out of another. */
export type Call = NewCall | ClaimedCall | HeldCall | ApprovedCall | DeferredCall | JournaledCall | AnsweredCall;
export type CallState = Call["state"];
export type CallIn<State extends CallState> = Extract<Call, { state: State }>;

/** A write that was sent and refused with no change seen. A check would show it if it took effect after all. */
export function mayLandLate({ outcome, delivery, idempotent, evidence, resolution }: Call): boolean {
  const tested = evidence.some(({ before }) => before !== undefined);
  return outcome === "failed" && delivery === "refused" && !idempotent && tested && resolution === undefined;
}

/** How a call ends before anything is sent. */
export type EarlyResult = Pick<Call, "outcome"> &
  Partial<
    Pick<Call, "why" | "reason" | "findings" | "rules" | "dropped" | "class" | "usage" | "repeatOf" | "retryAfterMs">
  >;
