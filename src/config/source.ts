import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { messageOf, ProblemsError } from "../base/problem.js";
import type { SourceFile } from "./rulebook.js";

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** A path as a person would type it: relative if it is under the working folder. */
export function shownPath(path: string): string {
  const short = relative(process.cwd(), path);
  return short === "" || short.startsWith("..") || isAbsolute(short) ? resolve(path) : short;
}

/** Reads a text file however an editor saved it. Lines end in `\n`. Throws ProblemsError. */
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
  const encoding = encodingOf(bytes);
  // Without `stream`, some releases of Node take a short cut that reads Windows-1252 as Latin-1.
  const text = encoding && new TextDecoder(encoding).decode(bytes, { stream: encoding === "windows-1252" });
  if (text === undefined || text.includes("\0")) throw new Error("its encoding is not known; save it as UTF-8");
  return text.replace(/^\uFEFF+/, "");
}

function encodingOf(bytes: Buffer): string | undefined {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  if (isUtf8(bytes)) return "utf-8";
  // Western accents stand alone or in pairs. Longer runs are another script, and UTF-8 among them is a mixed file.
  const isWestern = !/[\x80-\xff]{3}|[\xc2\xc3][\x80-\xbf]/.test(bytes.toString("latin1"));
  return isWestern ? "windows-1252" : undefined;
}
