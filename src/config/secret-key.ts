import { existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import type { Document } from "./document.js";
import { absolute } from "./paths.js";

const MIN_LENGTH = 32;
const TOO_SHORT = `must have at least ${MIN_LENGTH} characters; \`openssl rand -hex 32\` makes one`;
const key = z.string().min(MIN_LENGTH, TOO_SHORT);

export const secretKeySchema = z.union([key, z.array(key).min(1)]);

type Keys = { secret_key?: string | string[] | undefined; secret_key_file?: string | undefined };

/** The file may be missing, as it is in a checkout in CI. Whatever needs the key then says so. */
export function readSecretKey(document: Document, { secret_key, secret_key_file }: Keys): Keys["secret_key"] {
  if (secret_key_file === undefined) return secret_key;
  const at = ["secret_key_file"];
  if (secret_key !== undefined) document.report(at, "there is both secret_key and secret_key_file", "keep one");
  const path = absolute(document, secret_key_file);
  if (!existsSync(path)) return undefined;
  const keys = readFileSync(path, "utf8")
    .trim()
    .split(/\s*\n\s*/);
  if (keys.some(({ length }) => length < MIN_LENGTH)) document.report(at, `each line of secret_key_file ${TOO_SHORT}`);
  return keys;
}
