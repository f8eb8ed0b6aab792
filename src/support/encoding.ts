// Converts between a file's bytes and its text, in UTF-8 or UTF-16.
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { utf16fromStringLoose } from "@exodus/bytes/utf16.js";
import { InputError } from "./errors.js";

/** Decodes UTF-8, or UTF-16 with a byte order mark. Throws on binary data, so it is not mistaken for a file with no policy. */
export function decode(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  if (text.includes("\0"))
    throw new InputError(
      "is not text: it holds NUL bytes. If it is UTF-16, save it as UTF-8 or with a byte order mark",
    );
  return text;
}

/** Encodes `text` in the same encoding as the bytes `original`, with a byte order mark if `original` has one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(original);
  const marked = encoding ? `\ufeff${text}` : text;
  if (encoding !== "utf-16le" && encoding !== "utf-16be") return Buffer.from(marked);
  return Buffer.from(utf16fromStringLoose(marked, encoding === "utf-16le" ? "uint8-le" : "uint8-be"));
}
