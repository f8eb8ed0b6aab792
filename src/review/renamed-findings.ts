// Gives an old finding the names that its policy and resources have after a change, so that a rename neither adds nor fixes it.
import type { Finding } from "../../rules/finding.js";
import type { AccessDiff } from "../diff/changes.js";
import { renamedIn } from "../diff/renames/map.js";
import { collect } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";

const LOG_GROUP = "/aws/lambda/";

type Renamer = (address: string) => string;

/** Renames the references in each string of plain data, such as `${Queue.Arn}`. */
function inReferences<T>(data: T, rename: Renamer): T {
  const revive = (_: string, value: unknown): unknown =>
    typeof value === "string" ? value.replace(/[$%]\{[^{}]*\}/g, (reference) => renamedIn(reference, rename)) : value;
  return data === undefined ? data : (JSON.parse(JSON.stringify(data), revive) as T);
}

function renamed(finding: Finding, rename: Renamer): Finding {
  const { policy, subject, resources, excluded, grants, repeats } = finding;
  const policyOf = (own: Finding["policy"]): Finding["policy"] => own && { ...own, name: rename(own.name) };
  return {
    ...finding,
    ...inReferences({ resources, excluded, grants }, rename),
    policy: policyOf(policy),
    // A subject may name a resource without `${}`, also as the end of a function's default log group.
    subject: subject
      ?.split(LOG_GROUP)
      .map((part) => renamedIn(part, rename))
      .join(LOG_GROUP),
    repeats: repeats?.map((each) => ({ ...each, policy: policyOf(each.policy) })),
  };
}

/** Applies the renames of the units that read `file`: its own module, and each module that calls that one. */
export function withRenames(findings: readonly Finding[], file: LoadedFile, { renames }: AccessDiff): Finding[] {
  const units = new Set((file.parts ?? [file]).map(({ unit }) => unit));
  const own = collect(renames, ({ unit, rename }) => (units.has(unit) ? rename : undefined));
  const rename: Renamer = (address) => own.map((each) => each(address)).find((name) => name !== address) ?? address;
  return findings.map((finding) => renamed(finding, rename));
}
