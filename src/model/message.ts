export const ROLES = ["user", "assistant"] as const;

/** In UTF-16 units. How many messages a run can have is `bounds.history`. */
export const MAX_MESSAGE_CHARS = 100_000;
export const MAX_CONVERSATION_CHARS = 2_000_000;
export const MAX_MESSAGES_PER_POST = 1000;

export type NewMessage = {
  role: (typeof ROLES)[number];
  text: string;
  /** It came through `readback hook`, which an agent with a shell can run too. */
  source?: "hook";
};

/** One thing that was said in a run. */
export type Message = NewMessage & {
  at: number;
  /** The id of the last call before it. */
  after?: string | undefined;
  /** It was encrypted under another `secret_key`, so its text is lost. */
  undecryptable?: true;
};
