/** The revision with no handshake, no session and no requests from the server. */
export const MODERN_REVISION = "2026-07-28";
