// Records a blind spot for each block that affects access in a way we do not evaluate, such as a call of a remote module.
import { optionsOf } from "../../policy/branches.js";
import { constant, operation, owned, STEPS, under, type Derivation } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import { plainText } from "../../policy/text.js";
import { mapTree, membersOf, stringAt, type Node } from "../../policy/tree.js";
import { code } from "../../support/phrases.js";
import { textAt, type Span } from "../../support/source.js";
import type { Collector } from "../reader.js";
import { grantsAccess, isLabel, isTarget } from "../resource-policies.js";
import { isEnvironment, isNetworkOrAlarm, isTuning, withoutTuning } from "../tuning.js";
import { documentsWithin, isPolicy } from "./documents.js";
import { isForAnotherProvider, isRepetition, type BlockInstance } from "./modules/instances.js";
import type { Value } from "./values.js";

const IS_ABOUT_ACCESS = /iam|polic|role|permission|sso|oidc|irsa|identity|access/i;
const BEARS_ON_ACCESS =
  /iam|polic|role|permission|statement|principal|access|admin|irsa|oidc|trust|grant|allow|account|arns?\b|users|owners|members|acl|authoriz|authenticat|object_ownership|block_public|bucket|kms|secret|service_?account|namespace|user_enabled|share|readers|writers|consumers|producers|subscribers|publishers|"(\*|public|private|\d{12})"/i;
const MAKES_NO_ROLE = /[/-](security[-_]groups?|(metric|cloudwatch)[-_]alarms?)(\/aws|\.git)?(\?.*)?$/;
const SWITCH = /^(source|version|providers)$|^(create|enable|attach)/;

/** Blanks the policy in a value such as `{ app = file("app.json") }`. With several, which key has which policy must be compared. */
function withoutSolePolicy(value: Value): Node {
  const [only, ...others] = documentsWithin(value);
  if (!only || others.length > 0) return value;
  const isIt = (node: Value): boolean => node.kind === "string" && node.document === only;
  return mapTree(value, (node) => (isIt(node) ? { ...node, ...plainText("a policy") } : node));
}

/** What `diff` compares for a module's argument. All policies count as equal here: their statements are compared separately. */
function comparedIn(source: string, name: string, value: Value | undefined): Derivation {
  const { document } = value ?? {};
  if (document && isPolicy(document)) return constant("a policy");
  if (IS_ABOUT_ACCESS.test(source) || BEARS_ON_ACCESS.test(name))
    return derivationOf(value && withoutSolePolicy(value));
  return derivationOf(
    withoutTuning(
      document && !document.address && !value?.presence ? document.tree : value && withoutSolePolicy(value),
    ),
  );
}

function mayBearOnAccess(source: string, name: string, text: string): boolean {
  if (isLabel(name) || isRepetition(name) || isEnvironment(name, undefined)) return false;
  if (isNetworkOrAlarm(name) && !IS_ABOUT_ACCESS.test(source)) return false;
  const uncommented = text.replace(/^\s*(#|\/\/).*/gm, "");
  return IS_ABOUT_ACCESS.test(source) || (SWITCH.test(name) && !isTuning(name)) || BEARS_ON_ACCESS.test(uncommented);
}

function addCall(into: Collector, call: BlockInstance, name: string, inputs: () => Derivation, varying = inputs): void {
  const { span, presence } = call;
  if (!presence || isForAnotherProvider(call)) return;
  const cause = `what ${name} makes, since its source is not in the input`;
  into.deployment.addBlindSpot({
    cause,
    span,
    kind: "generator",
    derivation: owned(call.name, () => under(presence, inputs())),
    varying: owned(call.name, () => under(presence, varying())),
    buckets: () => optionsOf(call.value("bucket")).filter((option) => option.kind === "string"),
  });
}

/** An unread module may create roles. Unless its `source` suggests IAM, `diff` compares only its access-related arguments. */
export function addUnreadCall(into: Collector, call: BlockInstance): void {
  const source = stringAt(call.value("source")) ?? "";
  // A module that only makes security groups or alarms makes no role.
  if (MAKES_NO_ROLE.test(source)) return;
  const inputs = (text: RegExp) => (): Derivation =>
    call.derivation(
      (name, span) => mayBearOnAccess(source, name, textAt(span)) && text.test(textAt(span)),
      (value, name) => comparedIn(source, name, value),
    );
  addCall(into, call, code(call.name), inputs(/^/), inputs(/\b(var|local|each|count|data|module)\./));
}

/** Adds a blind spot for Terragrunt `inputs` whose module was not read. `call` is the file's `terraform` block, if any. */
export function addUnreadInputs(into: Collector, call: BlockInstance | undefined, inputs: Node | undefined): void {
  const source = stringAt(call?.value("source")) ?? "";
  const isAccessInput = (name: string, text: string): boolean => mayBearOnAccess(source, name, text);
  const members = membersOf(inputs).filter(({ key, value }) =>
    isAccessInput(key.written, textAt({ ...key.span, end: Math.max(key.span.end, value.span.end) })),
  );
  const wanted = inputs?.kind === "object" ? { ...inputs, members } : inputs;
  const derivation = (): Derivation => {
    const member = (name: string, value: Derivation): Derivation => operation(STEPS.member, constant(name), value);
    const all = { ...operation("merge", derivationOf(wanted)), isAccessInput };
    return operation(STEPS.object, member("source", constant(source)), member("inputs", all));
  };
  if (call) addCall(into, call, "the module", derivation);
  else if (wanted && (wanted.kind !== "object" || members.length > 0))
    into.deployment.addBlindSpot({
      cause: "what these inputs do, since their module is named in another file",
      span: wanted.span,
      kind: "generator",
      derivation,
    });
}

/** Adds a blind spot for a CloudFormation stack, since we do not follow its parameters into its template. */
export function addStackBlindSpot(into: Collector, stack: BlockInstance): void {
  const { name, span, presence } = stack;
  const mayMakeRoles = stack.value("capabilities") !== undefined;
  const isWanted = (own: string, at: Span): boolean =>
    /^(parameters|parameter_overrides|template_url)$/.test(own) && (mayMakeRoles || BEARS_ON_ACCESS.test(textAt(at)));
  if (!presence || !stack.body.attributes.some((each) => isWanted(each.name, each.span))) return;
  const cause = `what the stack ${code(name)} makes of its template and parameters`;
  const derivation = owned(name, () =>
    under(
      presence,
      stack.derivation(isWanted, (value) => derivationOf(withoutTuning(value))),
    ),
  );
  into.deployment.addBlindSpot({ cause, span, kind: "generator", derivation });
}

export function addResourceBlindSpots(into: Collector, resource: BlockInstance): void {
  const { type, name, span, presence } = resource;
  if (!presence) return;
  if (/^aws_(iam|ssoadmin)_\w+_exclusive$/.test(type)) {
    const isWanted = (own: string): boolean => /^(\w+_name|permission_set_arn|policy_names)$/.test(own);
    const cause = `what ${code(name)} takes away that was attached elsewhere`;
    const derivation = owned(name, () => under(presence, resource.derivation(isWanted)));
    into.deployment.addBlindSpot({ cause, span, kind: "permission", direction: "takes", derivation });
  } else if (grantsAccess(type)) {
    const isWanted = (own: string): boolean => !isLabel(own) && !isRepetition(own);
    into.addPermission(resource, () => under(presence, resource.derivation(isWanted)));
  } else into.addTarget(name, span, () => resource.derivation((own) => isTarget(type, own)));
}
