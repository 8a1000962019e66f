import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts calls that have secret arguments, with AES-256-GCM under the operator's `secret_key`. */
export class Vault {
  constructor(private readonly secretKey: string | undefined) {}

  seal(text: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.key("seal"), nonce);
    const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
  }

  /** Undefined if it was encrypted with another key. */
  open(sealed: string): string | undefined {
    const bytes = Buffer.from(sealed, "base64");
    try {
      const decipher = createDecipheriv("aes-256-gcm", this.key("seal"), bytes.subarray(0, NONCE_BYTES));
      decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  /** An HMAC, because a plain hash of a short secret can be brute-forced. */
  digest(text: string): string {
    return createHmac("sha256", this.key("digest")).update(text).digest("hex");
  }

  private key(purpose: string): Buffer {
    if (this.secretKey === undefined) throw new Error("secret_key is not set");
    return Buffer.from(hkdfSync("sha256", this.secretKey, "readback", purpose, 32));
  }
}
