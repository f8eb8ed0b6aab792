import path from "node:path";
import { inputsOf, type UsedValue, type UsedValues } from "../../diff/inputs.js";
import { sidesOf } from "../../diff/side.js";
import { subjectsOf } from "../../diff/subjects.js";
import { STEPS, stepsOf } from "../../policy/derivation.js";
import { collect } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { matches } from "../../support/wildcard.js";
import type { LoadedFile } from "../../workspace/files.js";
import type { Assignment } from "./assignments.js";

export function inputsOfUnit(files: readonly LoadedFile[], unit: string): UsedValues {
  const { now } = sidesOf(
    [],
    collect(files, (file) => (file.parts ?? [file]).filter((part) => part.unit === unit)),
  );
  return inputsOf(subjectsOf(now), now);
}

/** The string literals within an expression such as `file("${dir}/a.json")`, with `*` for each unknown part. */
function textsIn({ derivation }: UsedValue): string[] {
  return collect(stepsOf(derivation), ({ how, value }) =>
    typeof value === "string" ? value : how.includes(UNKNOWN) ? how.replaceAll(UNKNOWN, "*") : undefined,
  );
}

/** Whether a path pattern may mean `file`. Its base is unknown, so parts are matched from the end up to a `.`, `..` or `*`. */
function mayBePath(pattern: string, file: string): boolean {
  const [wanted, own] = [pattern.split("/").reverse(), file.split(path.sep).reverse()];
  const vague = wanted.findIndex((part, index) => index > 0 && /^(\.{0,2}|\*)$/.test(part));
  return wanted.slice(0, vague < 0 ? undefined : vague).every((part, index) => matches(part, own[index] ?? ""));
}

function mayRead(input: UsedValue, folder: string, file: string): boolean {
  const names = textsIn(input).filter((text) => /[\w*]\.\w+$/.test(text));
  const isBelow = file.startsWith(folder + path.sep);
  if (names.length === 0) return isBelow;
  // Terragrunt searches parent folders, so a file above the unit is near too. A distant file needs a name with a folder in it.
  const isNear = isBelow || folder.startsWith(path.dirname(file));
  return names.some((name) => mayBePath(name, file) && (isNear || /\.\.|\w\//.test(name)));
}

/** Whether a unit's access depends on an assignment. `folder` is the unit's folder, and `file` holds the assignment. */
export function dependsOn(
  { variables, outside }: UsedValues,
  assignment: Assignment,
  folder: string,
  file: string,
): boolean {
  const [name = "", ...within] = assignment.path;
  const isEnvironment = ({ derivation }: UsedValue): boolean => derivation.how === STEPS.environment;
  switch (assignment.to) {
    case "variable":
    case "parameter": {
      const input = variables.get(assignment.to === "variable" ? `var.${name}` : name);
      return input?.isUsed({ ...assignment, path: within }) ?? false;
    }
    case "environment":
      return outside.some((input) => isEnvironment(input) && textsIn(input).includes(name));
    case "helper":
      return false;
    case "data":
      return outside.some((input) => !isEnvironment(input) && input.isUsed(assignment) && mayRead(input, folder, file));
  }
}
