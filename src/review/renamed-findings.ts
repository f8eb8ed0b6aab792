// Gives an old finding the names that its policy and resources have after a change, so that a rename neither adds nor fixes it.
import type { Finding } from "../../rules/finding.js";
import type { AccessDiff } from "../diff/changes.js";
import { placeOf, renamedIn, type Renamer } from "../diff/renames/map.js";
import type { JudgedFile } from "../lint/judged.js";
import { collect } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";
import { deploymentOf } from "../workspace/load.js";

const LOG_GROUP = "/aws/lambda/";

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

/**
 * The finding as a called module has it, if its policy moved there from `file`'s own module. The called module is also linted by
 * itself, and then its policies have their names without `module.x.`.
 */
function inNewModule(
  finding: Finding,
  rename: Renamer,
  file: JudgedFile,
  current: readonly LoadedFile[],
): Finding | undefined {
  // A finding of a missing permission has no policy, and names its resource in its subject.
  const names = finding.policy ? [finding.policy.name] : (finding.subject?.split(/[\s,]+/) ?? []);
  const [module] = names
    .filter((name) => placeOf(name) === "")
    .map((name) => placeOf(rename(name)))
    .filter(Boolean);
  if (module === undefined || file.readBy) return undefined;
  const callers = current.flatMap((each) => each.parts ?? [each]).filter(({ unit }) => unit === file.unit);
  const { declarations } = deploymentOf(callers).resources;
  const path = declarations.find(({ address }) => placeOf(address) === module)?.span.source.path;
  const within: Renamer = (address) =>
    placeOf(rename(address)) === module ? rename(address).slice(module.length) : rename(address);
  return path === undefined ? undefined : { ...renamed(finding, within), place: { ...finding.place, file: path } };
}

/** The findings in `file`, with the renames of the units that read it: its own module, and each module that calls that one. */
export function withRenames(file: JudgedFile, { renames }: AccessDiff, current: readonly LoadedFile[]): Finding[] {
  const units = new Set([file.unit, ...(file.readBy ?? [])]);
  const own = collect(renames, ({ unit, rename }) => (units.has(unit) ? rename : undefined));
  const rename: Renamer = (address) => own.map((each) => each(address)).find((name) => name !== address) ?? address;
  return file.findings.map((finding) => inNewModule(finding, rename, file, current) ?? renamed(finding, rename));
}
