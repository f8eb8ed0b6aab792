// Hashes long strings that are used as keys.
import type * as Crypto from "node:crypto";
import { load } from "./package.js";

const MAX_LENGTH = 200;

let crypto: typeof Crypto | undefined;

export function sha256(data: string | Buffer): string {
  crypto ??= load("node:crypto") as typeof Crypto;
  return crypto.hash("sha256", data, "base64");
}

/** Returns short text as it is, and a hash of long text. Without this, keys that are built from other keys grow exponentially. */
export function digest(text: string): string {
  return text.length > MAX_LENGTH ? sha256(text) : text;
}
