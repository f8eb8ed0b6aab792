// Turns planned rewrites into text edits. A split statement's pieces start as copies of its text, so comments carry over.
import type { Policy, Statement, Value } from "../../policy/model.js";
import { isKnown, partsOf, plainText, textOf, type Text } from "../../policy/text.js";
import { isTerraformFile } from "../../readers/formats.js";
import { uniqueBy } from "../../support/collections.js";
import { textAt, type Offsets, type Source } from "../../support/source.js";
import { BY_HAND, THE_HELP } from "../reasons.js";
import { checkAnchors, checkConditions, checkLocals, withoutAnchors } from "./clashes.js";
import { BlockDialect } from "./block-dialect.js";
import { applyEdits, Unfixable, type Copy, type Dialect, type Edit, type Fresh, type Rewrite } from "./edit.js";
import { alignAssignments, computed, Layout } from "./layout.js";
import { isSpelt } from "./printing.js";
import { TreeDialect } from "./tree-dialect.js";

/** What `rewrite` needs to know about the world outside the policy that it edits. */
export interface Surroundings {
  /** Whether a policy of the same role has this `Sid`. When Terraform merges documents, a repeated `Sid` replaces a statement. */
  readonly hasSid: (sid: string) => boolean;
  /** Returns every evaluation of a statement's text: one for each branch, loop instance and calling module. */
  readonly readingsOf: (statement: Statement) => readonly Statement[];
  /** The files of the policy's Terraform module. */
  readonly module: readonly Source[];
}

/** Replaces a value's text inside its quotes. Throws unless the value is written literally, with no escapes or expressions. */
function renamed({ span, written }: Value, name: string): Edit {
  const text = textAt(span);
  if (!text.includes(written)) throw computed();
  return { span, text: text.replace(written, () => name) };
}

function copyOf(dialect: Dialect, statement: Statement, part: Copy, sid: Text | undefined): Edit[] {
  const lists = (["actions", "resources"] as const).flatMap((element) => {
    const [entries, wanted] = [statement[element], part[element]];
    if (!entries || !wanted) return [];
    const isOwn = (text: Text): text is Value => entries.values.includes(text as Value);
    const added = wanted.filter((text) => !isOwn(text));
    return dialect.setEntries(entries, wanted.filter(isOwn), added);
  });
  const operator = part.operator ? dialect.setOperator(part.operator.of, part.operator.name) : [];
  const rename = part.rename ? [renamed(part.rename.of, part.rename.name)] : [];
  return [
    ...(sid ? dialect.setSid(sid) : []),
    ...lists,
    ...rename,
    ...operator,
    ...(part.without?.length ? dialect.removeConditions(part.without) : []),
    ...(part.conditions?.length ? dialect.addConditions(part.conditions) : []),
  ];
}

/** Throws if the way the policy is stored rules out this edit, as with a generated file or Terraform's JSON syntax. */
function checkEditable(
  { syntax, source, document, statements }: Policy,
  statement: Statement,
  parts: Rewrite["parts"],
): void {
  const { generated, form } = syntax;
  const [only, ...more] = parts;
  const keepsConditions = (part: Copy | Fresh): boolean =>
    !("allow" in part) && !part.conditions?.length && !part.without?.length && !part.operator;
  const isInPlace = more.length === 0 && only !== undefined && keepsConditions(only);
  const isWritten = (text: Text): boolean =>
    [statement, ...statements].some(({ resources }) => resources?.values.includes(text as Value));
  const addsArns = parts.some((part) => part.resources?.some((text) => text.written !== "*" && !isWritten(text)));
  if (generated)
    throw new Unfixable(`the policy is in ${generated}`, `Edit the code that makes it, as ${THE_HELP} says`);
  if (statement.node.isIndirect || document.isIndirect)
    throw new Unfixable(
      "the statement is encoded or defined elsewhere, so it cannot be edited in place",
      `Edit it where it is defined, as ${THE_HELP} says`,
    );
  if (isTerraformFile(source.path) && /\.json$/i.test(source.path))
    throw new Unfixable("Terraform's JSON syntax is not edited", `${BY_HAND}, or in the code that generates the file`);
  if (form === "arguments" && !isInPlace)
    throw new Unfixable(
      "only the module that takes these statements knows how their conditions are written",
      `${BY_HAND}, in the form that the module's variable takes`,
    );
  if (
    form === "format-string" &&
    (parts.length !== 1 || addsArns || parts.some((part) => "isAsTyped" in part || "without" in part))
  )
    throw new Unfixable(
      "the policy is a format string, and the edit would change how many values it takes",
      `${BY_HAND}, and pass the values to match`,
    );
  if (form === "credentials-request" && parts.some((part) => "allow" in part || (part.resources?.length ?? 0) > 1))
    throw new Unfixable(
      "an entry of a CredentialsRequest has a single resource",
      `${BY_HAND}, with one entry for each resource`,
    );
  if (
    addsArns &&
    !parts.some((part) => "isAsTyped" in part || part.resources?.some(isSpelt)) &&
    statements.some(({ resources }) => resources?.values.some(({ formula }) => formula))
  )
    throw new Unfixable("the ARNs that it would copy are computed", BY_HAND);
}

function isFormatted(source: Source, region: Offsets): boolean {
  const lead = new Layout(source).before(region.start).replace(/\S/g, " ");
  const original = lead + applyEdits(source.text, [], region);
  return alignAssignments(original) === original;
}

function editsOf(policy: Policy, { statement, parts }: Rewrite, around: Surroundings, sids: Set<string>): Edit[] {
  checkEditable(policy, statement, parts);
  checkAnchors(statement, parts[0]);
  checkLocals(statement, around.module);
  for (const part of parts) if (!("allow" in part)) checkConditions(around.readingsOf(statement), part);
  const { format } = policy.syntax;
  const dialect = format === "hcl-blocks" ? new BlockDialect(policy, statement) : new TreeDialect(policy, statement);
  const { text } = policy.source;
  const newSid = (name: string): string => {
    let sid = name;
    for (let number = 2; sids.has(sid) || around.hasSid(sid); number++) sid = `${name}${number}`;
    sids.add(sid);
    return sid;
  };
  // In a loop, `Sid`s must differ per instance: `Read${each.key}` gives the copy `<name>Read${each.key}`, and no `Sid` gives none.
  const sidOfCopy = (name: string): Text | undefined => {
    if (policy.syntax.form === "credentials-request") return undefined;
    if (!statement.node.isRepeated) return plainText(newSid(name));
    if (
      statement.sid &&
      isKnown(statement.sid) &&
      !applyEdits(text, [], statement.sid.span).includes(statement.sid.written)
    )
      throw computed();
    return statement.sid && textOf([newSid(name), ...partsOf(statement.sid)]);
  };
  // Line up the `=` signs in the result only if the original statement was already formatted as `terraform fmt` does.
  const isAligned = format.startsWith("hcl") && isFormatted(policy.source, dialect.region);
  const statements = parts.map((part, index) => {
    const sid = index > 0 && !("allow" in part) ? sidOfCopy(part.name) : undefined;
    const made =
      "allow" in part
        ? dialect.allow(newSid(part.name), part.allow, part.resources)
        : applyEdits(text, copyOf(dialect, statement, part, sid), dialect.region);
    if (format === "yaml" && index > 0) return withoutAnchors(made, statement);
    return isAligned ? alignAssignments(made) : made;
  });
  return dialect.replaceWith(statements);
}

/** Returns the text edits that carry out `rewrites`, and the new `Sid`s that the edits add. Throws `Unfixable`. */
export function rewrite(
  policy: Policy,
  rewrites: readonly Rewrite[],
  around: Surroundings,
): { edits: Edit[]; sids: ReadonlySet<string> } {
  const sids = new Set<string>();
  // One written statement can be evaluated twice, as in two branches, and get two rewrites. Its text cannot be replaced twice.
  if (uniqueBy(rewrites, ({ statement }) => statement.node.span.start).length < rewrites.length) throw computed();
  return { edits: rewrites.flatMap((each) => editsOf(policy, each, around, sids)), sids };
}
