import { existsSync, readdirSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, parse, resolve } from "node:path";
import { didYouMean } from "../base/nearest.js";
import { PACKAGE_ROOT } from "../base/version.js";
import type { Document } from "./document.js";
import type { Path } from "./schema-issues.js";
import type { StoreLocation } from "./settings.js";
import { shownPath } from "./source.js";

const DATA_FILE = /\.(ya?ml|json)$/i;
export const TEST_FILE = /\.test\.(ya?ml|json)$/i;

/** Linked folders can form a ring. */
const MAX_FOLDER_DEPTH = 16;

export function absolute(document: Document, path: string): string {
  return resolve(
    dirname(document.source.path),
    path.replace(/^~(?=\/|$)/, () => homedir()),
  );
}

type ShippedKind = "adapters" | "policies" | "templates";

/** The names of the adapters, policies or templates that come with the package. */
export function shipped(kind: ShippedKind): Map<string, string> {
  const folder = join(PACKAGE_ROOT, kind);
  return new Map((existsSync(folder) ? policyFiles([folder]) : []).map((file) => [parse(file).name, file]));
}

/** A path that exists, else a shipped file of that name. */
export function findFile(document: Document, path: Path, kind: ShippedKind, given: string): string {
  const local = absolute(document, given);
  const found = statOf(local);
  if (found?.isFile()) return local;
  // A data folder that happens to be called `memory` must not hide the shipped file.
  const isUsable = found && kind === "policies";
  if (isUsable && policyFiles([local]).length > 0) return local;
  const file = shipped(kind).get(given);
  if (file ?? isUsable) return file ?? local;
  const siblings = statOf(dirname(local))?.isDirectory() ? readdirSync(dirname(local)) : [];
  const names = [...shipped(kind).keys()];
  const hint = didYouMean(parse(local).base, [...siblings.filter((each) => each !== parse(local).base), ...names]);
  document.report(path, `there is no file ${shownPath(local)}`, hint ?? `give a path, or one of ${names.join(", ")}`);
  return local;
}

export function databaseAt(document: Document, path: Path, given: string): StoreLocation {
  if (/^postgres(ql)?:\/\//.test(given)) return { kind: "postgres", url: given };
  const file = given.replace(/^(sqlite|file):(\/\/)?/, "");
  if (/^[a-z][\w+]*:\/\/|^:memory:$/i.test(file)) {
    document.report(path, "this kind of database is not supported", "give a postgres:// URL or a SQLite file's path");
  }
  return { kind: "sqlite", path: absolute(document, file) };
}

/** The files that `paths` name or hold at any depth, each once. A folder's tests and hidden files are left out. */
export function policyFiles(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => (statOf(path)?.isDirectory() ? dataFilesIn(path) : [path])))].filter(
    (file) => paths.includes(file) || !TEST_FILE.test(file),
  );
}

/** Every YAML or JSON file under a folder, in a fixed order. */
export function dataFilesIn(folder: string, depth = 0): string[] {
  const names = readdirSync(folder).filter((name) => !name.startsWith(".") && name !== "node_modules");
  return names.sort().flatMap((name) => {
    const path = join(folder, name);
    if (statOf(path)?.isDirectory()) return depth < MAX_FOLDER_DEPTH ? dataFilesIn(path, depth + 1) : [];
    return DATA_FILE.test(name) ? [path] : [];
  });
}

/** Undefined for any path that cannot be followed; reading it will say why. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
