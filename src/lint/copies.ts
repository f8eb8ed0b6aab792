// Some repositories keep a copy of each policy for every version and partition. Three in four of ROSA's files are copies.
import path from "node:path";
import type { Finding } from "../../rules/finding.js";
import type { Finder } from "./run-rules.js";

/** How much text is remembered, so that memory does not grow with the number of files. */
const MAX_CHARACTERS = 2_000_000;

/** Gives a bare document the findings of an earlier file with the same name, kind and text. */
export function reusingForCopies(find: Finder): Finder {
  const originals = new Map<string, { text: string; findings: Finding[] }[]>();
  let room = MAX_CHARACTERS;
  return (file) => {
    const [policy, ...others] = file.policies;
    if (!policy?.isBare || others.length > 0) return find(file);
    const { text } = file.source;
    const key = `${policy.kind} ${path.basename(file.path)}`;
    const namesakes = originals.get(key) ?? [];
    const original = namesakes.find((each) => each.text === text);
    if (original)
      return original.findings.map((finding) => ({ ...finding, place: { ...finding.place, file: file.path } }));
    const findings = find(file);
    room -= text.length;
    if (room >= 0) originals.set(key, [...namesakes, { text, findings }]);
    return findings;
  };
}
