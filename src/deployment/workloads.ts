// Finds the resources that run as a role, and the values that the template gives them.
import { optionsOf } from "../policy/branches.js";
import { STEPS, type Derivation } from "../policy/derivation.js";
import type { Value } from "../policy/model.js";
import { onlyWhen, stringAt, type Node } from "../policy/tree.js";
import { NAMINGS } from "../reference/resources/arns.js";
import { isRoleProperty, ROLE_IN_JSON, takesRoles } from "../reference/roles/references.js";
import { collect, groupBy, memoizeWeakly, unique } from "../support/collections.js";
import { textAt } from "../support/source.js";
import type { Deployment, Holder } from "./model.js";
import { resourcesOf, type Resource, type ResourceDeclaration } from "./resources.js";
import { rolesNamedBy } from "./roles.js";

/** A string among a resource's properties. */
export interface Setting {
  readonly owner: Resource;
  /** The keys that lead to the value. In a list of `Name` and `Value` pairs, the name is the last key. */
  readonly path: readonly string[];
  /** The item of a list of targets that the value is in, since each target may have a role of its own. */
  readonly target: Node | undefined;
  /** The ids or names of the list items that the value is in, such as a pipeline's stage and action. */
  readonly item: string;
  readonly value: Value;
}

/** What a pair's `Value` is for. CodeBuild's `Type` may say that it is the name of a parameter, whatever the variable is called. */
function labelOf(pair: Node): string | undefined {
  const isParameter = (stringAt(pair, "Type") ?? stringAt(pair, "type")) === "PARAMETER_STORE";
  return isParameter ? "ParameterName" : (stringAt(pair, "Name") ?? stringAt(pair, "name"));
}

function idOf(item: Node): string {
  return ["Id", "Name", "name", "Value", "value"].map((key) => stringAt(item, key)).find(Boolean) ?? "";
}

function settingsUnder(node: Node, place: Omit<Setting, "value">): Setting[] {
  return collect(optionsOf(node), (option) => {
    const { path } = place;
    const inner = (child: Node, changes: Partial<Setting>): Setting[] =>
      settingsUnder(onlyWhen(child, option.presence), { ...place, ...changes });
    if (option.kind === "string") return option.written === "" ? undefined : { ...place, value: option };
    if (option.kind === "array")
      return collect(option.items, (item) =>
        inner(item, { item: `${place.item}/${idOf(item)}`, ...(path.join() === "Targets" && { target: item }) }),
      );
    if (option.kind !== "object") return undefined;
    const name = labelOf(option);
    return collect(option.members, ({ key: { written }, value }) =>
      inner(value, { path: [...path, (/^value$/i.test(written) ? name : undefined) ?? written] }),
    );
  });
}

export const settingsIn = memoizeWeakly((owner: Resource): Setting[] =>
  collect(owner.properties(), (node) => settingsUnder(node, { owner, path: [], target: undefined, item: "" })),
);

/** Values share large expressions, such as a map of settings, so each step's addresses are found once. */
const addressesUnder = memoizeWeakly((step: Derivation): readonly string[] =>
  unique(collect(step.from?.() ?? [], addressesAt)),
);

function addressesAt(step: Derivation): readonly string[] | undefined {
  if (step.address !== undefined) return [step.address];
  // The members of an object are made anew on each call, so caching theirs would be no use.
  return step.from && (step.how === STEPS.member ? collect(step.from(), addressesAt) : addressesUnder(step));
}

/** The addresses that a value refers to, even through a function that we do not evaluate, such as `Fn::Base64`. */
export function addressesOf({ unknowns }: Pick<Value, "unknowns">): string[] {
  if (unknowns.length === 0) return [];
  return unique([
    ...collect(unknowns, ({ refersTo }) => refersTo?.address),
    ...collect(unknowns, ({ refersTo, derivation }) => (refersTo || !derivation ? undefined : addressesAt(derivation))),
  ]);
}

/** Matches the properties that name a role, an instance profile, or the function behind a custom resource. */
const RUNS_AS = /(role|profile|credentials)s?_?(arn|name)?(,(arn|name))?$|^ServiceToken$/i;

/** Whether a resource may name a role. Evaluating every Terraform resource would be slow, so its text must have such a word. */
function mayNameRole({ templateType, span }: ResourceDeclaration): boolean {
  return (
    !/^(AWS::IAM::(?!InstanceProfile)|aws_iam_(?!instance_profile))/.test(templateType) &&
    (templateType.includes("::") || /role|profile|credentials|^module/i.test(textAt(span)))
  );
}

/** The settings that say what their resource runs as, by the address that they name. */
const runnersIn = memoizeWeakly((deployment: Deployment) => {
  const { resources } = deployment;
  const likely = resources.declarations.filter(mayNameRole);
  const settings = collect(resources.ofTemplateType(...unique(likely.map((each) => each.templateType))), settingsIn);
  const named = collect(settings, (setting) => {
    const { path, value } = setting;
    if (!RUNS_AS.test(path.join()) || /^environment/i.test(path[0] ?? "")) return undefined;
    const roles = rolesNamedBy(deployment, value).map(({ alias, name }) => alias ?? name);
    return unique([...roles, ...addressesOf(value)]).map((address) => ({ address, setting }));
  });
  return groupBy(named, ({ address }) => address);
});

/** The settings by which resources run as the holder. An instance that has its profile counts, as does a custom resource. */
export function workloadsOf(deployment: Deployment, { alias, name }: Holder): Setting[] {
  const naming = (address: string): Setting[] =>
    runnersIn(deployment)
      .get(address)
      ?.map(({ setting }) => setting) ?? [];
  return collect(naming(alias ?? name), (setting) => {
    const { type, address } = setting.owner;
    return type === "iam:instance-profile" ? naming(address) : [setting, ...naming(address)];
  });
}

/** The settings that give a resource a role or an instance profile. Unlike `workloadsOf`, it has those made elsewhere too. */
export const roleSettingsOf = memoizeWeakly((declaration: ResourceDeclaration): Setting[] => {
  const { templateType } = declaration;
  if (!takesRoles(templateType) || !mayNameRole(declaration)) return [];
  const json = ROLE_IN_JSON.get(templateType);
  const inJson = (owner: Resource): Setting[] =>
    collect(json ? owner.property(json) : [], (node) =>
      settingsUnder(node, { owner, path: [json ?? ""], target: undefined, item: "" }),
    );
  return collect(resourcesOf(declaration), (owner) => [...settingsIn(owner), ...inJson(owner)]).filter(({ path }) =>
    isRoleProperty(templateType, path),
  );
});

/** Matches the paths of properties that say how a workload is built and placed, and not what it works on. */
const PLUMBING =
  /^(Code,(?!ZipFile)|s3_(bucket|key)|image_uri|(Code|Definition|Image)Uri|Layers|tags|Description|DefinitionS3Location|ServiceToken|lifecycle)|(^|,)(vpc|subnet|(vpc_)?security_?group|network)/i;

export function isCustom(resource: Resource): boolean {
  return /^(Custom::|AWS::CloudFormation::CustomResource$)/.test(resource.templateType);
}

/** The values that a workload is given. `runner` is one of `workloadsOf`. */
export const givenTo = memoizeWeakly((runner: Setting): Setting[] => {
  const ownNames = ["Name", "name", ...(NAMINGS[runner.owner.type]?.properties ?? [])];
  return settingsIn(runner.owner).filter(
    ({ path, target, value }) =>
      (!runner.target || target === runner.target) &&
      value !== runner.value &&
      // A workload's own name is no target, but a custom resource's `Name` is that of what it makes.
      (!ownNames.includes(path.join()) || isCustom(runner.owner)) &&
      !PLUMBING.test(path.join()) &&
      (path.length > 1 || !RUNS_AS.test(path.join())),
  );
});
