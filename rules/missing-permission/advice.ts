// Says what to add so that a link works, and where, and proposes that as a repair.
import { isTerraform } from "../../src/advice/as-typed.js";
import {
  inTerraform,
  permissionFields,
  statementFields,
  textsIn,
  USUAL_SOURCES,
  withIndexes,
  withTexts,
  type NewStatement,
} from "../../src/advice/new-statement.js";
import { onOneLine, type Fields, type Notation } from "../../src/advice/snippet.js";
import type { Link } from "../../src/deployment/links/link.js";
import type { Holder } from "../../src/deployment/model.js";
import type { Resources } from "../../src/deployment/resources.js";
import type { Statement } from "../../src/policy/model.js";
import { findAction } from "../../src/reference/aws/actions.js";
import { LINK_KINDS } from "../../src/reference/needs/index.js";
import { TARGET_POLICIES } from "../../src/reference/needs/target-policies.js";
import type { Need } from "../../src/reference/needs/types.js";
import { collect, unique } from "../../src/support/collections.js";
import { agree, code, codeList, listOf } from "../../src/support/phrases.js";
import { placeOf } from "../../src/support/source.js";
import type { Refusal } from "../finding.js";
import type { Repair } from "../repairs.js";
import { obstacleOf, type Gap } from "./gaps.js";
import { ownKeyHelp } from "./messages.js";
import { moduleOf, statementsFor } from "./statements.js";

export interface Advice {
  /** The sentences of the finding's help. */
  readonly help: string;
  readonly repair?: Repair | undefined;
  readonly whyNoRepair?: Refusal | undefined;
}

function notationOf({ from }: Link): Notation {
  if (isTerraform(from)) return "hcl";
  return /^\s*\{/.test(from.span.source.text) ? "json" : "yaml";
}

/** Quotes a statement or a resource's properties. One that `code` would cut short is quoted member by member. */
function shown(fields: Fields, notation: Notation): string {
  const whole = code(onOneLine(fields, notation));
  if (!whole.endsWith("…`")) return whole;
  const members = collect(Object.entries(fields), ([name, value]) =>
    value === undefined ? undefined : code(onOneLine({ [name]: value }, notation).slice(2, -2)),
  );
  return members.join(", ");
}

function theseStatements(statements: readonly NewStatement[], where: string, notation: Notation): string {
  const texts = statements.map((statement) => shown(statementFields(statement), notation));
  const help = `Add ${agree(texts, "this statement", "these statements")} to ${where}: ${listOf(texts)}.`;
  const usesData = Object.values(USUAL_SOURCES).some((source) => help.includes(source));
  return usesData ? `${help} Declare the data source if the module lacks it.` : help;
}

/** Where a role's statements are written. A role that a framework makes has none of its own. */
function policyOf({ name, alias }: Holder): string {
  if (alias === undefined) return `a policy of ${code(name)}`;
  if (name === "provider") return code("provider.iam.role.statements");
  if (name.startsWith("functions/")) return `the role statements of ${code(name.replace("/", "."))}`;
  return alias === `${name}Role`
    ? `a \`Statement\` list in the \`Policies\` of ${code(name)}`
    : `a policy of ${code(alias)}`;
}

/** Whether a statement refers to the very resource that refers to the role. Terraform's policies are resources apart anyway. */
function wouldMakeCycle({ from }: Link, statements: readonly NewStatement[]): boolean {
  const unknowns = statements.flatMap(textsIn).flatMap((text) => text.unknowns);
  return !isTerraform(from) && unknowns.some(({ refersTo }) => refersTo?.address === from.address);
}

function targetHelp({ to, from }: Link, statements: readonly NewStatement[], notation: Notation): string {
  const permissions = collect<NewStatement, Fields>(to?.type === "lambda:function" ? statements : [], (statement) =>
    permissionFields(statement, isTerraform(from)),
  );
  if (permissions.length === statements.length) {
    const type = code(isTerraform(from) ? "aws_lambda_permission" : "AWS::Lambda::Permission");
    return permissions.map((fields) => `Add an ${type} with ${shown(fields, notation)}.`).join(" ");
  }
  const known = TARGET_POLICIES.get(to?.type ?? "");
  const type = (isTerraform(from) ? known?.terraform : known?.cloudFormation)?.type;
  const help = theseStatements(statements, `the policy of ${code(to?.shown ?? "")}`, notation);
  if (!type) return help;
  return `${help} If it has none, add an ${code(type)}${known?.byDefault ? ", which replaces the default policy" : ""}.`;
}

/** The grant is written in the terms of the module that uses the target, whose other callers may pass it something else. */
function callersNote({ from, to }: Link): string {
  const module = moduleOf(from.address);
  const isPassedIn = module !== "" && to?.resource !== undefined && !to.resource.address.startsWith(module);
  return isPassedIn
    ? ` That goes in ${code(module.slice(0, -1))}, so give it a \`count\` that leaves out the callers which pass no such target.`
    : "";
}

function nameOfDenial({ sid, node, supplier }: Statement): string {
  if (sid) return code(sid.written);
  const { file, line } = placeOf(node.span);
  return supplier ? `in ${code(supplier.name)}` : `at ${code(`${file.replace(/.*\//, "")}:${line}`)}`;
}

function denyHelp({ lacks }: Gap): string {
  const denied = lacks.filter(({ denials }) => denials.length > 0);
  const names = unique(denied.flatMap(({ denials }) => denials.map(nameOfDenial)));
  const actions = codeList(unique(denied.flatMap((lack) => lack.actions)));
  return `No \`Allow\` overrides a \`Deny\`. Narrow the \`Deny\` ${listOf(names, 3)} so that it leaves out this use of ${actions}.`;
}

/** Matches `*`, and an ARN for every resource of a type. */
const EVERY_RESOURCE = /^(arn:.*[:/])?\*$/;

/** Whether the template does not show which resource is used, so that only its author can say what to grant. */
function hasOpenTarget({ link: { to }, lacks }: Gap): boolean {
  if (to) return !to.resource && EVERY_RESOURCE.test((to.name ?? to.arn)?.masked ?? "");
  // A bare `*` in the table's own needs is the one that the service's guide asks for.
  const isAdvised = (need: Need): boolean =>
    need.isForAll ?? (need.on === "*" && LINK_KINDS.some(({ needs }) => needs.includes(need)));
  return lacks.some(
    ({ need, actions, resources }) =>
      EVERY_RESOURCE.test(resources[0].masked) &&
      !isAdvised(need) &&
      actions.some((action) => findAction(action)?.targets.length),
  );
}

export function adviceFor(gap: Gap, resources: Resources): Advice {
  const [{ link, lacks }, obstacle] = [gap, obstacleOf(gap)];
  if (obstacle === "managed-key")
    return {
      help: ownKeyHelp(gap),
      whyNoRepair: {
        cause: "the policy of a key that AWS manages cannot be changed",
        remedy: "Encrypt with a key of your own, whose policy can have the grant",
      },
    };
  if (obstacle === "deny")
    return {
      help: denyHelp(gap),
      whyNoRepair: {
        cause: "a `Deny` is in the way, which no grant overrides",
        remedy: "Narrow the `Deny` that the finding's help names, so that it leaves out this call",
      },
    };
  const [{ caller, from, to, presence }, notation] = [link, notationOf(link)];
  const layers = lacks.flatMap((lack) => lack.layers);
  const isBounded = layers.includes("boundary");
  // A key that does not leave it to the account's own policies has to name the role, and then the role needs no grant.
  const needsKeyPolicy = to?.type === "kms:key" && to.resource !== undefined && layers.includes("resource");
  const isOnTarget = typeof caller === "string" || (!isBounded && (obstacle === "resource" || needsKeyPolicy));
  const statements = statementsFor(gap, isOnTarget);
  const indexed = (each: NewStatement): NewStatement => withTexts(each, (text) => withIndexes(text, resources));
  const spelt = notation === "hcl" ? statements.map((each) => indexed(inTerraform(each, USUAL_SOURCES))) : statements;
  const grant = { kind: "add-grant", statements, user: from.address, presence } as const;
  if (isOnTarget) {
    const repair = to?.resource && { ...grant, owner: to.resource.address, isOnTarget };
    return { help: targetHelp(link, spelt, notation) + callersNote(link), repair };
  }
  if (!isBounded && hasOpenTarget(gap))
    return {
      help: `${theseStatements(spelt, policyOf(caller), notation)} In place of \`*\`, name what it may use.`,
      whyNoRepair: {
        cause: "the target is not shown, so the grant would be on every resource",
        remedy: "Add the grant from the finding's help, with the ARNs that are used in place of `*`",
      },
    };
  if (!isBounded) {
    const where = wouldMakeCycle(link, statements)
      ? `an \`AWS::IAM::Policy\` for ${code(caller.alias ?? caller.name)}, since inside the role it would make a cycle`
      : policyOf(caller);
    const repair = { ...grant, owner: caller.alias ?? caller.name, isOnTarget };
    return { help: theseStatements(spelt, where, notation), repair };
  }
  const boundary = `the permissions boundary of ${code(caller.alias ?? caller.name)}`;
  const where = layers.includes("identity") ? `${policyOf(caller)}, and to ${boundary}` : boundary;
  return {
    help: `${theseStatements(spelt, where, notation)} That raises the limit for every role with this boundary.`,
    whyNoRepair: {
      cause: "a permissions boundary is in the way, and `fix` does not raise one",
      remedy:
        "If every role with that boundary may have the access, add the grant from the finding's help to the boundary",
    },
  };
}
