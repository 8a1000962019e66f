import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomUUID,
  sign,
  verify,
} from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { messageOf, UserError } from "../base/problem.js";
import type { Settings } from "../config/settings.js";
import type { Tables } from "../store/schema.js";

/** The log's head at one moment, signed. `public_key` is the raw Ed25519 key and, like `signature`, in base64url. */
export type Checkpoint = Tables["checkpoints"];

/** Replicas have no folder in common, so on PostgreSQL the operator has to give them a key. */
export function keyFileOf({ audit, store }: Settings): string | undefined {
  return (
    audit.keyFile ?? (store.kind === "sqlite" && store.path !== ":memory:" ? `${store.path}.audit-key` : undefined)
  );
}

/** Creates the key if it does not exist. */
export function signingKey(file: string): KeyObject {
  return keyFrom(file, () => {
    if (!existsSync(file)) createKeyFile(file);
    return createPrivateKey(readFileSync(file));
  });
}

/** Reads a PEM file that holds either the private or the public key. */
export function readPublicKey(file: string): string {
  return rawPublicKey(keyFrom(file, () => createPublicKey(readFileSync(file))));
}

export function signHead(head: Pick<Checkpoint, "seq" | "at" | "hash">, key: KeyObject): Checkpoint {
  const signature = sign(null, signedPayload(head), key).toString("base64url");
  return { ...head, public_key: rawPublicKey(createPublicKey(key)), signature };
}

export function isSigned(checkpoint: Checkpoint): boolean {
  try {
    const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: checkpoint.public_key } });
    return verify(null, signedPayload(checkpoint), key, Buffer.from(checkpoint.signature, "base64url"));
  } catch {
    return false;
  }
}

function signedPayload({ seq, at, hash }: Pick<Checkpoint, "seq" | "at" | "hash">): Buffer {
  return Buffer.from(`readback-checkpoint\n${seq}\n${at}\n${hash}`);
}

function rawPublicKey(key: KeyObject): string {
  return key.export({ format: "jwk" }).x ?? "";
}

function keyFrom(file: string, read: () => KeyObject): KeyObject {
  try {
    const key = read();
    if (key.asymmetricKeyType !== "ed25519") throw new Error(`it is of type ${key.asymmetricKeyType}`);
    return key;
  } catch (error) {
    throw new UserError(`${file} cannot be used as an Ed25519 key in PEM form: ${messageOf(error)}`);
  }
}

/** Hard-linked into place atomically, so that two processes that start together get the same key. */
function createKeyFile(file: string): void {
  const draft = `${file}.${randomUUID()}`;
  const pem = generateKeyPairSync("ed25519").privateKey.export({ format: "pem", type: "pkcs8" });
  writeFileSync(draft, pem, { mode: 0o600, flush: true });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}
