import type { Json } from "../../base/json.js";

/** Quoted text and names, comments, and parameters. Only the last two are rewritten. */
const TOKEN =
  /\b[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"|\$([A-Za-z_]\w*|)\$[^]*?\$\1\$|[A-Za-z_][\w$]*|(--.*|\/\*[^]*?\*\/)|\$(\d+)/g;

/**
 * A PostgreSQL query, fit to stand in brackets: with no comment or final semicolon, and with its parameters numbered
 * without gaps, because the server cannot tell the type of one that is never used.
 */
export function asSubquery(query: string, given: readonly Json[]): { text: string; values: Json[] } {
  const used: number[] = [];
  const text = query.replaceAll(TOKEN, (token, _tag, comment: string | undefined, position: string | undefined) => {
    if (position === undefined) return comment === undefined ? token : " ";
    const index = Number(position) - 1;
    if (index >= given.length || index < 0)
      throw new Error(`the query uses ${token}, and the lookup has no such parameter`);
    return `$${used.includes(index) ? used.indexOf(index) + 1 : used.push(index)}`;
  });
  return { text: text.replace(/[\s;]+$/, ""), values: used.map((index) => given[index] ?? null) };
}
