import { parse as parseYaml } from "yaml";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { messageOf, ProblemsError } from "../../base/problem.js";
import { readSource } from "../../config/source.js";
import { referredTo } from "../../expr/schema.js";

const MAX_ALIASES = 10_000;
const MAX_REFERENCE_HOPS = 32;

/** Why one operation cannot be a tool. The others still are. */
export class Unsupported extends Error {}

/** Reads OpenAPI 3 or Swagger 2.0. Real files break the standard in harmless ways, so it is not validated. Throws ProblemsError. */
export function readDocument(file: string): JsonObject {
  const { path, text } = readSource(file);
  const problem = (reason: string, hint: string): ProblemsError =>
    new ProblemsError([{ severity: "error", message: `cannot use the OpenAPI file ${path}: ${reason}`, hint }]);
  let document: unknown;
  try {
    document = /^\s*\{/.test(text)
      ? JSON.parse(text)
      : parseYaml(text, { merge: true, uniqueKeys: false, maxAliasCount: MAX_ALIASES, logLevel: "error" });
  } catch (error) {
    throw problem(messageOf(error).split("\n", 1).join(""), "it must be JSON or YAML");
  }
  if (!isObject(document) || !/^"?[23]\b/.test(JSON.stringify(document.openapi ?? document.swagger ?? null)))
    throw problem('it has neither "openapi: 3.x" nor "swagger: 2.0"', "give the API's specification");
  if (!isObject(document.paths)) throw problem('it has no "paths"', "give the file that lists the operations");
  return document;
}

/** What a `$ref` points at. Only references within the file are followed. Throws Unsupported. */
export function targetOf(document: JsonObject, ref: string): Json {
  const target = referredTo(document, ref);
  if (target !== undefined) return target;
  throw new Unsupported(`its $ref ${ref} ${ref.startsWith("#") ? "points at nothing" : "is outside the file"}`);
}

/** An object that may be given by reference. Throws Unsupported. */
export function resolved(document: JsonObject, value: Json | undefined): JsonObject {
  for (let hops = 0; isObject(value) && typeof value.$ref === "string"; hops++) {
    if (hops === MAX_REFERENCE_HOPS) throw new Unsupported(`its $ref ${value.$ref} refers to itself`);
    value = targetOf(document, value.$ref);
  }
  return objectIn(value);
}

export const objectIn = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const listIn = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const textIn = (value: Json | undefined): string => (typeof value === "string" ? value : "");
export const stringsIn = (value: Json | undefined): string[] =>
  listIn(value).filter((item) => typeof item === "string");
