import type * as sdk from "@modelcontextprotocol/client";
import { VERSION } from "../../base/version.js";

// The compiler holds these to the SDK's own. Loading them from it would add a fifth of a second to every start.
export const LEGACY_VERSION: typeof sdk.LATEST_PROTOCOL_VERSION = "2025-11-25";
export const VERSION_KEY: typeof sdk.PROTOCOL_VERSION_META_KEY = "io.modelcontextprotocol/protocolVersion";
export const CLIENT_KEY: typeof sdk.CLIENT_INFO_META_KEY = "io.modelcontextprotocol/clientInfo";
export const SERVER_KEY: typeof sdk.SERVER_INFO_META_KEY = "io.modelcontextprotocol/serverInfo";
export const CAPABILITIES_KEY: typeof sdk.CLIENT_CAPABILITIES_META_KEY = "io.modelcontextprotocol/clientCapabilities";
export const LOG_LEVEL_KEY: typeof sdk.LOG_LEVEL_META_KEY = "io.modelcontextprotocol/logLevel";
export const SUBSCRIPTION_KEY: typeof sdk.SUBSCRIPTION_ID_META_KEY = "io.modelcontextprotocol/subscriptionId";

/** The revision with no handshake, no session and no requests from the server. */
export const MODERN_VERSION = "2026-07-28";

export const CLIENT_INFO = { name: "readback", version: VERSION } satisfies sdk.Implementation;

export const TOOLS_CHANGED = "notifications/tools/list_changed" satisfies sdk.NotificationMethod;

export const METHOD_NOT_FOUND = -32601;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;
