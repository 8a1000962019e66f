import { relative, resolve } from "node:path";
import { isObject, type JsonObject } from "../../base/json.js";
import { UserError } from "../../base/problem.js";
import { objectIn, readDocument, textIn } from "../../upstream/openapi/document.js";
import { operationsOf } from "../../upstream/openapi/operations.js";
import { HEADER_NAME } from "../../upstream/openapi/parameters.js";
import { configuredIn } from "../../upstream/openapi/rest-api.js";
import { Credentials } from "../init/credentials.js";
import { filesFor, type Project, upstreamNames } from "../init/init.js";
import { draftAdapter } from "./adapter.js";
import { Routes } from "./routes.js";
import { pick, starterTools } from "./selection.js";

export interface ApiOptions {
  openapi: string;
  url?: string | undefined;
  name?: string | undefined;
  only?: string[] | undefined;
  header?: string[] | undefined;
}

/** Drafts the files for a REST API from its OpenAPI file. It sends no request, and writes nothing. */
export function draftApiProject(
  options: ApiOptions,
  folder: string,
  configName: string,
): Project & { notes: string[] } {
  const { openapi, url, only = [] } = options;
  if (url === undefined || !/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new UserError(
      "Give the API's base URL, as in --url https://git.example.com/api/v1. The file's own `servers` are not used.",
    );
  if (/^https?:/i.test(openapi))
    throw new UserError("The OpenAPI file is never fetched. Download it, and give its path.");
  const document = readDocument(openapi);
  const headers = Object.fromEntries((options.header ?? []).map(headerOf));
  const { operations, unserved } = operationsOf(document, configuredIn({ baseUrl: url, headers }));
  if (operations.length === 0)
    throw new UserError(
      ["Nothing was written, because the file has no operation that can be served.", ...unserved].join("\n  "),
    );

  const [name = "api"] = upstreamNames(new Map([[options.name ?? "api", {}]])).keys();
  const chosen = only.length > 0 ? pick(operations, only) : operations;
  const { text, drafted } = draftAdapter(name, new Routes(document, operations), operations, chosen);
  const allowed = only.length > 0 ? chosen : starterTools(drafted);
  const stripped = new Credentials().strip(name, { url, headers });
  const hasHeaders = Object.keys(headers).length > 0;
  const entry = {
    http: stripped.url ?? url,
    openapi: relative(folder, resolve(openapi)),
    ...(hasHeaders && { headers: stripped.headers ?? {} }),
  };
  const tools = allowed.map(({ tool }) => tool);
  // Named one by one, so that an operation which the file gains later is not allowed unseen.
  const files = filesFor([{ name, entry, tools, listed: tools, isFiltered: true, adapterText: text }], configName);
  const notes = [
    allowed.length < chosen.length &&
      `The adapter describes all ${chosen.length} operations, and the starter policy allows ${allowed.length}. Change its \`allow\`, or pick others with --only.`,
    !hasHeaders && credentialsHint(document, name),
    ...unserved.map((what) => `Not served: ${what}`),
  ];
  return { ...files, skipped: new Map(), notes: notes.filter((note) => typeof note === "string") };
}

function headerOf(line: string): [name: string, value: string] {
  const [, name = "", value = ""] = /^([^:]*):(.*)$/.exec(line) ?? [];
  if (!HEADER_NAME.test(name)) throw new UserError("Write each --header as 'Name: value'.");
  return [name, value.trim()];
}

function credentialsHint(document: JsonObject, name: string): string | undefined {
  const schemes = Object.values(
    objectIn(document.securityDefinitions ?? objectIn(document.components).securitySchemes),
  );
  if (schemes.length === 0) return undefined;
  const keys = schemes.filter(isObject).filter((each) => each.type === "apiKey" && each.in === "header");
  const own = keys.length === schemes.length ? textIn(keys[0]?.name) : "";
  const token = `\${${name.toUpperCase()}_TOKEN}`;
  const header =
    own && own.toLowerCase() !== "authorization" ? `${own}: "${token}"` : `Authorization: "Bearer ${token}"`;
  return `The API takes credentials. Add them to the upstream in readback.yaml, as in headers: { ${header} }`;
}
