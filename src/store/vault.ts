import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** `secret_key`: one key, or the current one followed by those that are only read. */
export type SecretKey = string | readonly string[];

/** Encrypts secret arguments and users' tokens, with AES-256-GCM under the operator's `secret_key`. */
export class Vault {
  /** The store has been used with a key that is not configured and was never rotated out. */
  hasLostKey = false;
  private readonly sealKeys: Buffer[];
  private readonly digestKeys: string[];

  constructor(secretKey: SecretKey | undefined) {
    const keys = [secretKey ?? []].flat();
    const derive = (key: string, purpose: string): Buffer =>
      Buffer.from(hkdfSync("sha256", key, "readback", purpose, 32));
    this.sealKeys = keys.map((key) => derive(key, "seal"));
    this.digestKeys = keys.map((key) => derive(key, "digest").toString("hex"));
  }

  get keyCount(): number {
    return this.sealKeys.length;
  }

  seal(text: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", current(this.sealKeys), nonce);
    const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
  }

  /** Undefined if it was encrypted with none of the keys. */
  open(sealed: string): string | undefined {
    return this.sealKeys.reduce<string | undefined>((text, key) => text ?? decrypt(key, sealed), undefined);
  }

  /** The same under the current key. Undefined if it is under that already, or cannot be decrypted. */
  reseal(sealed: string): string | undefined {
    const text = decrypt(current(this.sealKeys), sealed) === undefined ? this.open(sealed) : undefined;
    return text === undefined ? undefined : this.seal(text);
  }

  /** An HMAC, because a plain hash of a short secret can be brute-forced. */
  digest(text: string): string {
    return hmac(current(this.digestKeys), text);
  }

  /** What `digest` gives or has given under any key, the current one first. */
  digests(text: string): string[] {
    return this.digestKeys.map((key) => hmac(key, text));
  }

  /** Adds the digest keys of earlier secret keys, and returns all that it knows. They decrypt nothing. */
  mergeDigestKeys(earlier: readonly string[]): readonly string[] {
    this.digestKeys.push(...earlier.filter((key) => !this.digestKeys.includes(key)));
    return this.digestKeys;
  }
}

function current<Key>([key]: readonly Key[]): Key {
  if (key === undefined) throw new Error("secret_key is not set");
  return key;
}

function hmac(hexKey: string, text: string): string {
  return createHmac("sha256", Buffer.from(hexKey, "hex")).update(text).digest("hex");
}

function decrypt(key: Buffer, sealed: string): string | undefined {
  const bytes = Buffer.from(sealed, "base64");
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
