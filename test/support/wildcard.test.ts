import fc from "fast-check";
import { expect, test } from "vitest";
import { covers, matches, overlaps } from "../../src/support/wildcard.js";

function bruteForce(pattern, text) {
  if (pattern === "") return text === "";
  if (pattern[0] === "*")
    return bruteForce(pattern.slice(1), text) || (text !== "" && bruteForce(pattern, text.slice(1)));
  return text !== "" && [text[0], "?"].includes(pattern[0]) && bruteForce(pattern.slice(1), text.slice(1));
}

const upTo = (length) => (length === 0 ? [""] : ["", ...upTo(length - 1).flatMap((text) => [`a${text}`, `b${text}`])]);
const TEXTS = upTo(8);
const pattern = fc.string({ unit: fc.constantFrom("a", "b", "*", "?"), maxLength: 4 });

test("matches agrees with a brute-force matcher", () => {
  fc.assert(
    fc.property(pattern, (p) => {
      expect(TEXTS.filter((text) => matches(p, text))).toEqual(TEXTS.filter((text) => bruteForce(p, text)));
    }),
  );
});

test("overlaps is exact, and covers is never wrongly true", () => {
  fc.assert(
    fc.property(pattern, pattern, (p, q) => {
      expect(overlaps(p, q)).toBe(TEXTS.some((text) => bruteForce(p, text) && bruteForce(q, text)));
      if (covers(p, q)) expect(TEXTS.filter((text) => bruteForce(q, text) && !bruteForce(p, text))).toEqual([]);
    }),
    { numRuns: 1500 },
  );
});

test("a pattern that would stall a backtracking matcher is answered", () => {
  expect(matches(`${"*a".repeat(200)}b`, "a".repeat(2000))).toBe(false);
  expect(overlaps(`${"a*".repeat(200)}b`, `${"a*".repeat(200)}c`)).toBe(false);
});
