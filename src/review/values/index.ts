// Reports changed values that may reach a policy in ways we do not evaluate: a values file kept elsewhere, a command line,
// the environment, Helm, or a path built at deployment. The templates and modules that use a value are found by its name.
import path from "node:path";
import { uncertainAt, type Uncertainty } from "../../diff/changes.js";
import { inputsOfUnit, type UsedValue, type UsedValues } from "../../diff/uncertain/inputs.js";
import { isRead, ofFile, WHOLE, type Use } from "../../diff/uncertain/uses.js";
import { directionOf, isUsedBy, sayParts, type ChangedPart } from "../../diff/uncertain/value-edits.js";
import { STEPS, stepsOf } from "../../policy/derivation.js";
import { mentionsPolicy } from "../../readers/documents.js";
import { isTerraformFile, isVariablesFile, mentionsRbac } from "../../readers/formats.js";
import { CLUSTER_MAPPINGS } from "../../reference/cluster-access.js";
import { collect, groupBy, memoize, once, unique } from "../../support/collections.js";
import { UNKNOWN } from "../../support/masks.js";
import { relativePath } from "../../support/paths.js";
import { code } from "../../support/phrases.js";
import type { Source } from "../../support/source.js";
import { matches } from "../../support/wildcard.js";
import { namesIn, textIn, type Tree } from "../../tree/tree.js";
import type { LoadedFile } from "../../workspace/files.js";
import { unitOf } from "../../workspace/unit.js";
import type { FileChange, Trees } from "../git/repository.js";
import { filesOfUnit, unitsSetBy } from "../readers.js";
import { changedAssignments, helpersIn, type Assignment } from "./assignments.js";

/** Matches a manifest's `metadata:` block. An object's own name, labels and annotations give no access. */
const METADATA = /^metadata:.*\n(?:(?:[ \t{#].*)?\r?\n)*/gm;
const REFERENCE = /\.Values((?:\.\w+)+)/g;
const INCLUDE = /\b(?:include|template)\s+"([^"]+)"/g;
const TEMPLATES = `${path.sep}templates${path.sep}`;

/** The `.Values` paths and named templates (helpers) that the policies, roles and bindings in one Helm template use. */
interface Uses {
  readonly file: string;
  readonly chart: string;
  readonly values: readonly (readonly string[])[];
  readonly helpers: ReadonlySet<string>;
}

function accessIn(template: Source): string {
  const isAboutAccess = (text: string): boolean =>
    mentionsPolicy(text) ||
    /\b(Statement|[pP]olicy(Arn|ARN|Document))/.test(text) ||
    mentionsRbac({ ...template, text });
  const documents = template.text.split(/^---.*/m).filter(isAboutAccess);
  return documents.join("\n").replace(METADATA, (block) => /^ +namespace:.*\n/m.exec(block)?.[0] ?? "");
}

/** Whether YAML key path `keys` sets a `.Values` path: `a.b` sets `.Values.a.b`. Outside the chart's folder, `x.a.b` does too. */
function isWithin(reference: readonly string[], keys: readonly string[], isOwn: boolean): boolean {
  return keys.some((_, start) => (start === 0 || !isOwn) && reference.every((key, at) => key === keys[start + at]));
}

/** Finds the `.Values` keys and helpers that each Helm template's policies and roles use, by a text search of the unrendered chart. */
function usesOfTemplates(files: readonly string[], tree: Tree): Uses[] {
  const helpersOf = memoize((folder: string) => {
    const sources = namesIn(tree, folder)
      .filter((name) => name.startsWith("_"))
      .map((name) => ({ path: name, text: textIn(tree, path.join(folder, name)) }));
    return new Map(collect(sources, helpersIn).map(({ path: [name], value }) => [name, value]));
  });
  return collect(files, (file) => {
    const [chart, text] = [
      file.slice(0, file.lastIndexOf(TEMPLATES)),
      accessIn({ path: file, text: textIn(tree, file) }),
    ];
    if (text === "") return undefined;
    const [texts, helpers] = [new Set([text]), new Set<string>()];
    for (const own of texts)
      for (const [, name = ""] of own.matchAll(INCLUDE)) {
        helpers.add(name);
        texts.add(helpersOf(chart + TEMPLATES).get(name) ?? "");
      }
    const values = [...[...texts].join("\n").matchAll(REFERENCE)].map(([, keys = ""]) => keys.slice(1).split("."));
    return { file, chart, values, helpers };
  });
}

/** Whether the access in a Helm template depends on an assignment. `file` is the file that holds the assignment. */
function isUsedByChart(
  { chart, values, helpers }: Uses,
  { to, path: keys, isOrder }: Assignment,
  file: string,
): boolean {
  if (to === "helper") return file.startsWith(chart + path.sep) && helpers.has(keys[0] ?? "");
  const isOwn = path.dirname(file) === chart;
  if (to !== "data" || isOrder || !/\.ya?ml$/i.test(file) || !(isOwn || /values/i.test(file))) return false;
  // Outside the chart's folder, ignore a match on one plain word like `name`, which is too common. `a.b` and `roleName` do match.
  return values.some((own) => (isOwn || own.length > 1 || /[A-Z_]/.test(own[0] ?? "")) && isWithin(own, keys, isOwn));
}

/** The string literals within an expression such as `file("${dir}/a.json")`, with `*` for each unknown part. */
function textsIn({ derivation }: UsedValue): string[] {
  return collect(stepsOf(derivation), ({ how, value }) =>
    typeof value === "string" ? value : how.includes(UNKNOWN) ? how.replaceAll(UNKNOWN, "*") : undefined,
  );
}

/** Whether a path from a template may mean `file`. Its start is unknown, so only the part after any `.`, `..` or `*` must match. */
function mayBePath(pattern: string, file: string): boolean {
  const [wanted, own] = [pattern.split("/").reverse(), file.split(path.sep).reverse()];
  const vague = wanted.findIndex((part, index) => index > 0 && /^(\.{0,2}|\*)$/.test(part));
  return wanted.slice(0, vague < 0 ? undefined : vague).every((part, index) => matches(part, own[index] ?? ""));
}

function mayRead(input: UsedValue, folder: string, file: string): boolean {
  const names = textsIn(input).filter((text) => /[\w*]\.\w+$/.test(text));
  // A snippet in S3 may have been uploaded from any file of the same name.
  if (names.some((name) => name.startsWith("s3://") && matches(path.posix.basename(name), path.basename(file))))
    return true;
  const isBelow = file.startsWith(folder + path.sep);
  if (names.length === 0) return isBelow;
  // `a.json` may mean a file under the unit's folder or, as Terragrunt searches upwards, above it. `x/a.json` may be anywhere.
  const isNear = isBelow || folder.startsWith(path.dirname(file));
  return names.some((name) => mayBePath(name, file) && (isNear || /\.\.|\w\//.test(name)));
}

type Changed = ChangedPart<Assignment>;

/** The ways in which a unit's access uses what an assignment sets. `folder` is the unit's folder, and `file` holds the assignment. */
function usesOf(
  { variables, outside }: UsedValues,
  { to, path: [name = ""] }: Assignment,
  folder: string,
  file: string,
): Use[] {
  const isEnvironment = ({ derivation }: UsedValue): boolean => derivation.how === STEPS.environment;
  switch (to) {
    case "variable":
    case "parameter":
      return (variables.get(to === "variable" ? `var.${name}` : name)?.uses ?? []).map((use) => ({
        ...use,
        steps: [name, ...use.steps],
      }));
    case "environment":
      return outside.some((input) => isEnvironment(input) && textsIn(input).includes(name)) ? [WHOLE] : [];
    case "helper":
      return [];
    case "data":
      return collect(outside, (input) =>
        !isEnvironment(input) && mayRead(input, folder, file) ? input.uses.map(ofFile) : [],
      );
  }
}

/** The assignment as a Terraform variable, if a Terragrunt file passes it on among a whole map of `inputs`. */
function asVariable(changed: Changed, uses: readonly Use[]): Changed[] {
  const passing = uses.filter((use) => use.isAccessInput && isRead(use, changed.part));
  return unique(passing.map(({ steps }) => steps.length)).map((depth) => ({
    ...changed,
    part: { ...changed.part, to: "variable", path: changed.part.path.slice(depth) },
  }));
}

export interface Surroundings {
  readonly cwd: string;
  readonly trees: Trees;
  /** Returns the files, as they are after the change, whose path matches `file` and whose content matches `text`. */
  readonly search: (file: RegExp, text: RegExp) => string[];
  readonly load: (unit: string) => readonly LoadedFile[];
  /** The units that load this file. Their diff already shows the effect of its values, so the search by name skips them. */
  readonly readersOf: (file: string) => readonly string[];
  /** Whether the paths on the command line include either the file or the unit. */
  readonly isWanted: (file: string, unit: string) => boolean;
}

/** Matches files that give no values to a deployment: prose, lock files, samples, pictures, archives and git's own files. */
export const HOLDS_NO_VALUES =
  /\.(md|mdx|rst|adoc|html|example|sample|png|jpe?g|gif|ico|svg|pdf|zip|jar|t?gz|whl)$|lock(\.\w+)?$|\.git(ignore|attributes|modules)$/i;
/** How to find files that may use a changed value. For a Terraform variable: `.tf` files whose text declares a `variable`. */
const USERS: Record<Exclude<Assignment["to"], "helper">, readonly [file: RegExp, text: RegExp]> = {
  variable: [/\.(tf|tofu)(\.json)?$/i, /variable"?[ :]/],
  parameter: [/\.(ya?ml|json|template)$/i, /^ *"?Parameters"? *:/m],
  environment: [/\.(ya?ml|json|template|hcl)$/i, /\$\{(env:|file\()|, *env:|get_env\(/],
  data: [
    /\.(tf|tofu|ya?ml|json|template|hcl)$/i,
    /file(set)?\(|read_terragrunt_config|find_in_parent_folders|"local_file"|AWS::Include/,
  ],
};

interface User {
  readonly unit: string;
  readonly folder: string;
  readonly text: string;
}

/** A quick text test of whether a unit may use an assignment, made first because loading the unit is costly. */
function mayUse({ folder, text }: User, { to, path: [name = ""] }: Assignment, file: string): boolean {
  if (to === "variable") return text.includes(`"${name}"`) || text.includes(`variable ${name}`);
  // A Serverless service may name the variable in a file that it includes.
  if (to !== "data") return text.includes(name) || (to === "environment" && text.includes("${file("));
  const extension = path.extname(file);
  const isNamed = [path.basename(file), `${path.basename(path.dirname(file))}/`].some((part) => text.includes(part));
  const isNear = file.startsWith(folder + path.sep) || (extension === ".hcl" && folder.startsWith(path.dirname(file)));
  return isNear
    ? isNamed || extension === ".hcl" || /file(set)?\(|local_file/.test(text)
    : isNamed && text.includes(extension);
}

/** A unit or Helm template, and the changed assignments on which its access depends. */
interface Found {
  readonly user: string;
  readonly used: readonly Changed[];
  readonly direction?: Uncertainty["direction"];
}

class Values {
  private readonly usersOf = memoize((to: keyof typeof USERS): User[] => {
    const { search, trees } = this.around;
    return [...groupBy(search(...USERS[to]), unitOf)].map(([unit, [first]]) => {
      const files = unit === first ? [first] : filesOfUnit(unit, trees.now);
      return { unit, folder: path.dirname(first), text: files.map((file) => textIn(trees.now, file)).join("\n") };
    });
  });

  private readonly inputsOf = memoize((unit: string) => inputsOfUnit(this.around.load(unit), unit));

  private readonly templates = once(() =>
    usesOfTemplates(this.around.search(/[\\/]templates[\\/]/, /\{\{/), this.around.trees.now),
  );

  constructor(private readonly around: Surroundings) {}

  /** The units, nearest first, whose access depends on any of the assignments. Those that are passed on as inputs go to `passedOn`. */
  private *unitsUsing(file: string, own: readonly Changed[], passedOn: Changed[] = []): Generator<Found> {
    const { trees, readersOf, isWanted } = this.around;
    const to = own[0]?.part.to;
    if (to === undefined || to === "helper") return;
    const compared = new Set([file, ...unitsSetBy([file], trees), ...readersOf(file)]);
    const distance = ({ unit }: User): number => path.relative(file, unit).split(path.sep).length;
    for (const user of this.usersOf(to).toSorted((a, b) => distance(a) - distance(b))) {
      if (compared.has(user.unit) || !isWanted(file, user.unit)) continue;
      const directions: Uncertainty["direction"][] = [];
      const used = own.filter((each) => {
        const uses = mayUse(user, each.part, file)
          ? usesOf(this.inputsOf(user.unit), each.part, user.folder, file)
          : [];
        if (to === "data") passedOn.push(...asVariable(each, uses));
        return isUsedBy(uses, each) && directions.push(directionOf(uses, [each]));
      });
      if (used.length > 0)
        yield { user: user.unit, used, direction: unique(directions).length === 1 ? directions[0] : undefined };
    }
  }

  private *users(file: string, assignments: readonly Changed[]): Generator<Found> {
    const { trees, isWanted } = this.around;
    // A `.tfvars` file beside a module, or Terragrunt inputs with a `source`, set the variables of that one module only.
    const hasOwnModule = isVariablesFile(file)
      ? unitsSetBy([file], trees).length > 0
      : /^\s*source\s*=/m.test(textIn(trees.now, file));
    for (const [to, own] of groupBy(assignments, ({ part }) => part.to)) {
      if (to === "variable" && hasOwnModule) continue;
      const passedOn: Changed[] = [];
      for (const found of this.unitsUsing(file, own, passedOn)) {
        // The module that uses an input says more than the Terragrunt file that passes it on.
        for (const module of this.unitsUsing(file, passedOn.splice(0))) yield { ...module, direction: undefined };
        yield found;
      }
      yield* this.unitsUsing(file, passedOn);
    }
    for (const template of /\.(ya?ml|tpl)$/i.test(file) ? (this.templates() ?? []) : []) {
      const used = isWanted(file, template.file)
        ? assignments.filter(({ part }) => isUsedByChart(template, part, file))
        : [];
      if (used.length > 0) yield { user: template.file, used };
    }
  }

  /** The first unit or Helm template whose access depends on the assignments. It has a direction only if all the others share it. */
  firstUser(file: string, assignments: readonly Changed[]): Found | undefined {
    let first: Found | undefined;
    for (const found of this.users(file, assignments)) {
      first ??= found;
      if (!found.direction || found.direction !== first.direction) return { ...first, direction: undefined };
    }
    return first;
  }
}

export function changedValues(changes: readonly FileChange[], around: Surroundings): Uncertainty[] {
  const [values, { cwd, trees }] = [new Values(around), around];
  return collect(changes, ({ old, now, isSubmodule }) => {
    const file = now ?? old ?? "";
    if (isSubmodule || isTerraformFile(file) || HOLDS_NO_VALUES.test(file)) return undefined;
    const name = relativePath(cwd, file);
    const assignments = changedAssignments(
      { path: name, text: textIn(trees.old, old) },
      { path: name, text: textIn(trees.now, now) },
    );
    const say = (own: readonly Changed[], effect: string): Uncertainty | undefined => {
      const first = own.find(({ part }) => !part.isKey) ?? own[0];
      return (
        first && uncertainAt(first.part.span, `In ${code(name)}, ${sayParts(own, (keys) => keys.join("."))}. ${effect}`)
      );
    };
    const mappings = assignments.filter(
      ({ part }) => !part.isOrder && part.path.some((key) => CLUSTER_MAPPINGS.has(key)),
    );
    if (mappings.length > 0 && around.isWanted(file, file))
      return say(mappings, "That decides which IAM principals may use the cluster, and as whom.");
    const found = values.firstUser(file, assignments);
    const entry =
      found && say(found.used, `The access in ${code(relativePath(cwd, found.user) || ".")} may depend on it.`);
    return entry && { ...entry, direction: found.direction };
  });
}
