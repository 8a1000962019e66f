import { readFileSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { messageOf, ProblemsError } from "../base/problem.js";
import type { SourceFile } from "./rulebook.js";

const NOT_UTF8 = "it is not UTF-8 text; save it as UTF-8";

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: NOT_UTF8,
};

/** A path as a person would type it: relative if it is under the working folder. */
export function shownPath(path: string): string {
  const short = relative(process.cwd(), path);
  return short === "" || short.startsWith("..") || isAbsolute(short) ? resolve(path) : short;
}

/** Reads a text file in UTF-8. Lines end in `\n`. Throws ProblemsError. */
export function readSource(file: string): SourceFile {
  const path = shownPath(file);
  try {
    return { path, text: decode(readFileSync(file)).replaceAll(/\r+\n?/g, (end) => breaksIn(end)) };
  } catch (error) {
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new ProblemsError([{ severity: "error", message: `cannot read ${path}: ${reason}` }]);
  }
}

const breaksIn = (end: string): string => (end.endsWith("\n") ? "\n" : "\n".repeat(end.length));

function decode(bytes: Buffer): string {
  const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  // UTF-16 with no byte order mark can be valid UTF-8, with a NUL beside each letter.
  if (text.includes("\0")) throw new Error(NOT_UTF8);
  return text;
}
