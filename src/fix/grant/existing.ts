// Finds the policies that a grant may join, and adds statements to one of them.
import { statementFields, type NewStatement } from "../../advice/new-statement.js";
import { indented, linesOf, onOneLine, type Fields, type Notation } from "../../advice/snippet.js";
import { holdersOf, type Deployment, type Holder, type ResourcePolicy } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import type { Policy, Statement } from "../../policy/model.js";
import { both, isConditional, type Presence } from "../../policy/presence.js";
import { isKnown } from "../../policy/text.js";
import { isTerraformFile } from "../../readers/formats.js";
import { TARGET_POLICIES } from "../../reference/needs/target-policies.js";
import { collect, without } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import { contains, textAt } from "../../support/source.js";
import { BlockDialect } from "../edit/block-dialect.js";
import { applyEdits, Unfixable, type Edit } from "../edit/edit.js";
import { alignAssignments, Layout } from "../edit/layout.js";
import { TreeDialect } from "../edit/tree-dialect.js";
import { grantByHand, THE_HELP, thenRetry } from "../reasons.js";
import type { Site } from "./site.js";
import { statementBlock } from "./terraform-edits.js";

/** A policy that may take a grant. */
export interface Home {
  readonly policy: Policy;
  /** The conditions under which the policy is deployed. */
  readonly presence: Presence;
}

/** The role's inline policies that no other holder has, and that are deployed whenever the grant is needed. */
export function inlinePoliciesOf({ deployment, repair }: Site, holder: Holder): Home[] {
  const homes = collect(holder.attachments, ({ kind, policies, presence }) =>
    (kind === "inline" ? policies : []).map((policy) => ({ policy, presence: both(presence, policy.presence) })),
  );
  const needed = both(repair.presence, holder.presence);
  return homes.filter(
    ({ policy, presence }) =>
      !policy.supplier && holdersOf(deployment, policy).length === 1 && presence.every((each) => needed.includes(each)),
  );
}

function isPolicyOf({ resources }: Deployment, { name, subjects }: ResourcePolicy, target: Resource): boolean {
  return name === target.address || subjects.some((each) => resources.namedBy(each, target.type).includes(target));
}

/** Whether a policy is on something that we cannot identify, so that it may be on a target of this type. */
function isOnUnknown({ resources }: Deployment, { subjects }: ResourcePolicy, { type }: Resource): boolean {
  const others = subjects.filter((each) => resources.namedBy(each, type).length === 0);
  return others.some(
    (each) =>
      !isKnown(each) || resources.ofType(type).some(({ name }) => name && each.written.endsWith(`/${name.written}`)),
  );
}

/**
 * The pieces of the target's policy. Undefined if it has none, so that a resource of the type `setter` can give it one. Throws if
 * it has, or may have, a policy that cannot be edited: a second one would replace that.
 */
export function policyOfTarget({ deployment, owner, repair }: Site, setter: string | undefined): Home[] | undefined {
  const { resourcePolicies, resources } = deployment;
  const [own, second] = resourcePolicies.filter((each) => isPolicyOf(deployment, each, owner));
  const setters = resources.ofTemplateType(setter ?? "");
  const doubtful = setters.find(({ address }) => {
    const read = resourcePolicies.find(({ name }) => name === address);
    return !read || isOnUnknown(deployment, read, owner);
  });
  if (!own && doubtful)
    throw new Unfixable(
      `${code(doubtful.alias)} may be the policy of ${code(owner.alias)}, and a second would replace it`,
      `If it is, add the grant from ${THE_HELP} to it. If not, put the grant in a new policy`,
    );
  if (!own) return undefined;
  if (second)
    throw new Unfixable(
      `${code(own.name)} and ${code(second.name)} both set the policy of ${code(owner.alias)}`,
      thenRetry("Merge them into one"),
    );
  const written = own.policies.filter(({ supplier }) => !supplier);
  if (written.length === 0)
    throw new Unfixable(
      `the policy of ${code(owner.alias)} is generated or computed, and a second would replace it`,
      grantByHand("to whatever makes that policy"),
    );
  if (TARGET_POLICIES.get(owner.type)?.isStrict && own.subjects.length > 1)
    throw new Unfixable(
      `${code(own.name)} is also the policy of another resource`,
      thenRetry("Give each resource a policy of its own"),
    );
  const homes = written.map((policy) => ({
    policy,
    presence: both(resources.at(own.name)?.presence, policy.presence),
  }));
  const always = homes.filter(({ presence }) => without(presence, both(repair.presence, owner.presence)).length === 0);
  if (always.length === 0)
    throw new Unfixable(
      `the policy of ${code(owner.alias)} is not deployed whenever the grant is needed`,
      thenRetry("Deploy that policy under the same conditions as the resource that needs it"),
    );
  return always;
}

function notInPlace(): Unfixable {
  return new Unfixable(
    "the policy is computed, encoded or defined elsewhere, so it cannot be edited in place",
    grantByHand("where the policy is defined"),
  );
}

/** The statement after which new ones go: the last that is written out in the policy, and is always there. */
function anchorIn({ statements, document, syntax }: Policy): Statement {
  const anchor = statements.findLast(
    ({ node, supplier }) =>
      !supplier && !node.isIndirect && !node.isRepeated && !isConditional(node) && contains(document.span, node.span),
  );
  const isPlain = !syntax.generated && !syntax.form && !syntax.isInSub && !document.isIndirect;
  if (!anchor || !isPlain || /^dynamic|\\"/.test(textAt(anchor.node.span))) throw notInPlace();
  return anchor;
}

function notationAt({ source, syntax }: Policy, { node }: Statement): Notation {
  if (isTerraformFile(source.path)) {
    if (syntax.format === "yaml") throw notInPlace();
    return syntax.format === "json" ? "heredoc" : "hcl";
  }
  // JSON inside a template's string has no `needsSub`, and can hold no reference.
  if (syntax.format === "json" && syntax.isInSub !== undefined) throw notInPlace();
  return syntax.format === "yaml" && !/^\{\s*"/.test(textAt(node.span)) ? "yaml" : "json";
}

/** Adds statements to a policy, laid out like the one that they follow. `wrap` puts a template's conditions around each. */
export function appendTo(
  policy: Policy,
  statements: readonly NewStatement[],
  wrap = (statement: Fields): Fields => statement,
): Edit[] {
  const [anchor, layout] = [anchorIn(policy), new Layout(policy.source)];
  const [notation, isBlock] = [notationAt(policy, anchor), policy.syntax.format === "hcl-blocks"];
  const dialect = isBlock ? new BlockDialect(policy, anchor) : new TreeDialect(policy, anchor);
  const { start } = anchor.node.span;
  const first = Math.min(...anchor.node.members.map(({ key }) => key.span.start).filter((each) => each > start));
  const isBraced = isBlock || layout.text.charAt(start) === "{";
  const isOneLine = isBraced && (notation === "yaml" || !layout.startsLine(Math.min(first, anchor.node.span.end)));
  // In a list that is written `[{ ... }, { ... }]`, `terraform fmt` indents each `}, {` as it does the members.
  const isHugged = notation === "hcl" && !isBlock && !isOneLine && !layout.startsLine(start);
  const brace = isHugged ? anchor.node.span.end - 1 : start;
  const [indent, step] = [layout.indentAt(brace), isBraced && !isOneLine ? layout.step(brace, first) : "  "];
  const texts = statements.map((statement) => {
    const fields = wrap(statementFields(statement));
    if (isOneLine) return onOneLine(fields, notation);
    const lines = isBlock ? statementBlock(statement, step) : linesOf(fields, notation, step);
    const text = indented(lines, indent).join(layout.newline);
    return (notation === "hcl" ? alignAssignments(text) : text).trimStart();
  });
  const all = [applyEdits(layout.text, [], dialect.region), ...texts];
  return dialect.replaceWith(
    all.map((text, index) =>
      isHugged && index < texts.length ? text.replace(/\n[ \t]*\}$/, `\n${indent}${step}}`) : text,
    ),
  );
}
