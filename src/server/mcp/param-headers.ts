import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { decodeHeader, headerMismatch, type StandardHeaders } from "./revisions.js";

/** A gateway may have routed or authorized by an `Mcp-Param-*` header, so each must say what the arguments say. */
export function checkParamHeaders(schema: JsonObject, args: Json | undefined, headers: StandardHeaders): void {
  for (const [name, property] of Object.entries(isObject(schema.properties) ? schema.properties : {})) {
    if (!isObject(property)) continue;
    const value = isObject(args) ? args[name] : undefined;
    checkParamHeaders(property, value, headers);
    const suffix = property["x-mcp-header"];
    if (typeof suffix !== "string") continue;
    const sent = headers.param(suffix);
    if (!agrees(sent === undefined ? undefined : decodeHeader(sent), sent !== undefined, value))
      throw headerMismatch(`The Mcp-Param-${suffix} header is missing or does not match the argument "${name}".`);
  }
}

function agrees(text: string | undefined, isPresent: boolean, value: Json | undefined): boolean {
  if (value === undefined || typeof value === "object") return !isPresent;
  return typeof value === "number"
    ? /^-?\d+(\.\d+)?$/.test(text ?? "") && Number(text) === value
    : text === String(value);
}
