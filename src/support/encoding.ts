export interface Encoding {
  readonly name: "utf8" | "utf16le" | "utf16be";
  readonly hasByteOrderMark: boolean;
}

function detect({ 0: first, 1: second, 2: third, 3: fourth }: Buffer): Encoding["name"] {
  if ((first === 0xff && second === 0xfe) || (first && second === 0 && fourth === 0)) return "utf16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && third === 0 && second) ? "utf16be" : "utf8";
}

export function decode(bytes: Buffer): { text: string; encoding: Encoding } {
  const name = detect(bytes);
  const units = name === "utf16be" ? Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16() : bytes;
  const text = units.toString(name === "utf8" ? "utf8" : "utf16le");
  const hasByteOrderMark = text.startsWith("\ufeff");
  return { text: hasByteOrderMark ? text.slice(1) : text, encoding: { name, hasByteOrderMark } };
}

export function encode(text: string, { name, hasByteOrderMark }: Encoding): Buffer {
  const bytes = Buffer.from(hasByteOrderMark ? `\ufeff${text}` : text, name === "utf8" ? "utf8" : "utf16le");
  return name === "utf16be" ? bytes.swap16() : bytes;
}
