// What outlives a unit: each file's findings, and an outline of its policies. Nothing here leads back to a syntax tree.
import type { Finding } from "../../rules/finding.js";
import { tagConditionable } from "../../rules/tag-conditionable/index.js";
import { withOneVerdict } from "../../rules/tag-conditionable/shared-text.js";
import type { BlindSpot } from "../deployment/model.js";
import type { Policy, Value } from "../policy/model.js";
import { collect, groupBy } from "../support/collections.js";
import type { Span } from "../support/source.js";
import type { LoadedFile, PolicyOutline } from "../workspace/files.js";
import { subjectsOf } from "./findings.js";
import { findingsOf } from "./run-rules.js";

export type Entry = Pick<Value, "span" | "written">;

interface JudgedStatement {
  readonly span: Span;
  /** Only a suppression comment needs these, so they are left out of a file that has none. */
  readonly actions: readonly Entry[];
  /** The statement's action wildcards if all of its holders are administrators, and otherwise undefined. */
  readonly administratorWildcards: readonly Entry[] | undefined;
}

export interface JudgedPolicy extends PolicyOutline, Pick<Policy, "name" | "aliases"> {
  /** Among the policies that its own unit found in the file. */
  readonly index: number;
  readonly statements: readonly JudgedStatement[];
  readonly unresolved: readonly (Entry & { readonly about: string | undefined })[];
}

export interface JudgedFile extends LoadedFile<JudgedPolicy> {
  /** Whether rules ran on the file. A rule about deployments also runs on a file that holds no policy. */
  readonly isJudged: boolean;
  /** Before any suppression. */
  readonly findings: readonly Finding[];
  readonly blindSpots: readonly Pick<BlindSpot, "span" | "cause">[];
}

/** Merges what each unit's `ruleChecker` found in a file. A finding is dropped if the merge has dropped its policy. */
export function withMergedFindings(file: JudgedFile): JudgedFile {
  const { parts } = file;
  if (!parts) return { ...file, findings: findingsOf(file, file.findings) };
  let count = 0;
  const found = collect(parts, ({ policies, findings }) => {
    const positions = new Map(policies.map(({ index }) => [index, count++]));
    return collect(findings, (finding) => {
      const { policy } = finding;
      const index = policy && positions.get(policy.index);
      if (index === policy?.index) return finding;
      return policy && index !== undefined ? { ...finding, policy: { ...policy, index } } : undefined;
    });
  });
  const byStatement = groupBy(found, (finding) =>
    finding.rule === tagConditionable.id ? subjectsOf(finding, file).statement?.span.start : undefined,
  );
  const agreed = collect([...byStatement], ([start, group]) => (start === undefined ? group : withOneVerdict(group)));
  return { ...file, findings: findingsOf(file, agreed), blindSpots: collect(parts, (part) => part.blindSpots) };
}
