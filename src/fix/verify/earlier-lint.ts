// Remembers what the rules found in each unit, so that a draft need not lint a unit whose files are as they were.
import type { Finding } from "../../../rules/finding.js";
import { findingsOf, isJudged, type Finder } from "../../lint/run-rules.js";
import { deploysResources, holdsInStack } from "../../lint/whole-stacks.js";
import { cached, collect, memoize } from "../../support/collections.js";
import type { LoadedFile } from "../../workspace/files.js";

/** A file as one unit read it. */
interface Checked extends Pick<LoadedFile, "consulted"> {
  readonly text: string;
  readonly policyCount: number;
  readonly findings: readonly Finding[];
}

export class EarlierLint {
  /** By unit, and then by the absolute path of each file that the unit read. */
  private readonly units = new Map<string, Map<string, Checked>>();

  /** `findings` are those of `ruleChecker`, with every rule on. */
  add({ unit, absolute, source, policies, consulted }: LoadedFile, findings: readonly Finding[]): void {
    const checked = { text: source.text, policyCount: policies.length, consulted, findings };
    cached(this.units, unit, () => new Map<string, Checked>()).set(absolute, checked);
  }

  keepOnly(isKept: (unit: string) => boolean): void {
    for (const unit of this.units.keys()) if (!isKept(unit)) this.units.delete(unit);
  }

  /** Makes a finder for a draft's `files`, which calls `check` only for what is not remembered. */
  finderFor(files: readonly LoadedFile[], check: Finder): Finder {
    const texts = new Map(files.map(({ absolute, source }) => [absolute, source.text]));
    // A unit that imports another's outputs also depends on files that are not in the draft.
    const isUnchanged = memoize((unit: string): boolean =>
      [...(this.units.get(unit) ?? [])].every(
        ([absolute, { text, consulted }]) => texts.get(absolute) === text && !consulted?.size,
      ),
    );
    const recall = ({ unit, absolute }: LoadedFile): Checked | undefined =>
      isUnchanged(unit) ? this.units.get(unit)?.get(absolute) : undefined;
    const findingsIn = (file: LoadedFile): readonly Finding[] => {
      const { parts = [file] } = file;
      const earlier = collect(parts, (part) => {
        const checked = recall(part);
        return checked && { ...checked, deploysResources: deploysResources(part) };
      });
      if (earlier.length < parts.length) return check(file);
      if (parts.length === 1 && earlier[0]?.policyCount === file.policies.length) return earlier[0].findings;
      // A policy is checked with the holders of all the units together. Only the findings about resources are each unit's own.
      const units = earlier.map((each) => ({ ...each, findings: each.findings.filter(({ policy }) => !policy) }));
      const ofResources = collect(units, ({ findings }) => findings).filter(holdsInStack(file, units));
      return [...check({ ...file, parts: [] }), ...ofResources];
    };
    return (file) => (isJudged(file) ? findingsOf(file, findingsIn(file)) : []);
  }
}
