import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { utf16fromStringLoose } from "@exodus/bytes/utf16.js";
import { InputError } from "./errors.js";

/** UTF-8, unless a byte order mark says UTF-16. Throws for what is not text, so that it is never taken to hold nothing. */
export function decode(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  if (text.includes("\0"))
    throw new InputError(
      "is not text: it holds NUL bytes. If it is UTF-16, save it as UTF-8 or with a byte order mark",
    );
  return text;
}

/** In the encoding of `original`, and with its byte order mark if it has one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(original);
  const marked = encoding ? `\ufeff${text}` : text;
  if (encoding !== "utf-16le" && encoding !== "utf-16be") return Buffer.from(marked);
  return Buffer.from(utf16fromStringLoose(marked, encoding === "utf-16le" ? "uint8-le" : "uint8-be"));
}
