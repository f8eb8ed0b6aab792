// Turns the files named on the `why` command line into the policies and holders to evaluate a denial against.
import { byFit, joined, namesOf } from "../access/can/holders.js";
import type { Candidate, Paths } from "../access/can/known-policies.js";
import type { Holder } from "../deployment/model.js";
import { hasSome } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { code } from "../support/phrases.js";
import { wholeOf } from "../support/source.js";
import { discover } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { policiesOf } from "../workspace/load.js";
import type { Workspace } from "../workspace/workspace.js";
import { mask } from "./redaction.js";

/** The files whose bare policies are taken to be the caller's: those under each path argument that declares no holder. */
function namedFiles(files: readonly LoadedFile[], paths: readonly string[], workspace: Workspace): Set<string> {
  const byPlace = new Map(files.map((file) => [file.absolute, file]));
  const isTemplate = ({ deployment, policies }: LoadedFile): boolean =>
    deployment.holders.some(({ type }) => type) && !(policies.length > 0 && policies.every(({ isBare }) => isBare));
  return new Set(
    paths.flatMap((given) => {
      const found = discover([given], workspace).inputs.flatMap(({ absolute }) => byPlace.get(absolute) ?? []);
      return found.some(isTemplate) ? [] : found.map(({ source }) => source.path);
    }),
  );
}

export function pathsOf(files: readonly LoadedFile[], paths: readonly string[], workspace: Workspace): Paths {
  const named = namedFiles(files, paths, workspace);
  const faults = files.flatMap(({ faults: own, status, source, deployment }) =>
    [
      ...own.map(({ span }) => ({ reason: "a policy that does not parse", span })),
      ...(status === "failed"
        ? [{ reason: `${code(source.path)}, which could not be read`, span: wholeOf(source) }]
        : []),
    ].map((cause) => ({ cause: { kind: "presence", ...cause } as const, deployment })),
  );
  return {
    policies: policiesOf(files),
    deployments: files.flatMap((file) => file.parts ?? file).map(({ deployment }) => deployment),
    isNamed: ({ source }) => named.has(source.path),
    faults,
  };
}

/** The holders that `--role` names: by template address, by deployed name, or by a name that a tool would generate. */
export function chosenBy(role: string, holders: readonly Holder[]): Candidate[] {
  const byAddress = holders.filter(({ name, alias }) => name === role || alias === role);
  const byName = holders.filter(({ deployedName }) => deployedName?.written === role);
  const found = [byAddress, byName, holders.filter(({ name }) => name.endsWith(`.${role}`))].find(hasSome);
  if (found) return joined(found, holders);
  const { candidates, by } = byFit(holders, { type: "role", name: role }, { mask, pathless: [] });
  if (by === "exact" || by === "pattern") return [...candidates];
  const others = holders.length > 0 ? `They have ${namesOf(holders)}` : "They have none, so leave the flag out";
  throw new InputError(`--role: the paths have no role, user or permission set ${code(role)}. ${others}.`);
}
