export const TOOLS_CHANGED = "notifications/tools/list_changed";

export const METHOD_NOT_FOUND = -32601;
export const UNSUPPORTED_VERSION = -32022;
