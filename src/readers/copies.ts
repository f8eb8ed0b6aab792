// Repositories keep the same policy under many version folders. Each distinct one is read once.
import path from "node:path";
import { cached } from "../support/collections.js";
import type { Source } from "../support/source.js";
import { readSource } from "./index.js";
import type { Reading, ReadOptions } from "./reading.js";

/** A copy shares its original's tree, which is how the rules' runner knows it. */
export function copyingReader(): (source: Source, options: ReadOptions) => Reading {
  const byName = new Map<string, { text: string; reading: Reading }[]>();
  return (source, options) => {
    const namesakes = cached(
      byName,
      `${options.kind ?? ""} ${source.text.length} ${path.basename(source.path)}`,
      () => [],
    );
    const original = namesakes.find(({ text }) => text === source.text)?.reading;
    if (original) {
      const policies = original.policies.map((policy) => {
        const statements = policy.statements.map((statement) => ({ ...statement, source }));
        return {
          ...policy,
          source,
          statements,
          denies: statements.filter(({ node }) => policy.denies.some((deny) => deny.node === node)),
        };
      });
      return { ...original, policies };
    }
    const reading = readSource(source, options);
    if (namesakes.length < 8 && reading.policies.every(({ isBare }) => isBare))
      namesakes.push({ text: source.text, reading });
    return reading;
  };
}
