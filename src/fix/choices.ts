// What the user has asked `fix` for: which findings to repair, and with which values.
import type { Finding } from "../../rules/finding.js";
import { addsAccess, basisOf, isTidying, type FixValues } from "../../rules/repairs.js";
import type { Settings } from "../lint/settings.js";
import { configFor } from "../workspace/overrides.js";
import { NEEDS_FLAGS, type Reason } from "./reasons.js";

export interface Choices {
  readonly values: FixValues;
  readonly widens: boolean;
  readonly infers: boolean;
  readonly includesInfo: boolean;
}

export function isShown({ severity }: Finding, { includesInfo }: Choices): boolean {
  return includesInfo || severity !== "info";
}

export function isWanted(finding: Finding, choices: Choices): boolean {
  return isShown(finding, choices) || isTidying(finding.repair);
}

/** Returns why a finding's repair may not be tried, or undefined if it may. */
export type HoldBack = (finding: Finding) => Reason | undefined;

/** Holds back the repairs that need a flag which was not given. */
export function holdBackFor({ widens, infers }: Choices): HoldBack {
  return (finding) => {
    const { repair } = finding;
    const needsWiden = repair !== undefined && addsAccess(repair) && !widens;
    if (basisOf(finding) !== undefined && !infers) return NEEDS_FLAGS[needsWiden ? "--infer --widen" : "--infer"];
    return needsWiden ? NEEDS_FLAGS["--widen"] : undefined;
  };
}

/** The values for a file's repairs. Those `given` on the command line override the configuration's. */
export function valuesFor(absolute: string, { config }: Settings, given: FixValues): FixValues {
  const { fix = {} } = configFor(config, absolute);
  return { ...fix, ...given, tagByService: { ...fix.tagByService, ...given.tagByService } };
}
