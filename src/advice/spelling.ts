// Writes a candidate's ARN as the file of one statement can, minding its scope, its conditions and dependency cycles.
import { dirname } from "node:path";
import { whenOf } from "../deployment/holdings.js";
import type { Deployment, Holder } from "../deployment/model.js";
import type { Resource } from "../deployment/resources.js";

import { entails } from "../policy/logic.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { stackHome } from "../policy/named-arns.js";
import { both, type Presence } from "../policy/presence.js";
import { isKnown, partsOf, textOf, type Part, type Text, type Unknown } from "../policy/text.js";
import { meaningOf } from "../reference/aws/references.js";
import { NAMINGS, usualFormatOf } from "../reference/resources/arns.js";
import { endsInId, HAS_ARN_ATTRIBUTE, UNLISTED_TYPES, type PartNaming } from "../reference/resources/parts.js";
import { collect, memoizeWeakly, unique } from "../support/collections.js";
import { textAt, type Span } from "../support/source.js";
import { generatedName, portable, SHARED_NAME, typedInTerraform } from "./as-typed.js";
import type { Candidate } from "./candidates.js";
import { cycleThrough, type Wait } from "./cycles.js";
import { referenceTo } from "./new-statement.js";
import { FRAMEWORK_VARIABLE, onOneLine, TEMPLATE_REFERENCE, type Notation } from "./snippet.js";

/** A value together with the text that writes it in one file, such as `!GetAtt Jobs.Arn`. */
export interface Spelt extends Text {
  readonly code: string;
}

export interface Spelling {
  readonly values: readonly Spelt[];
  /**
   * Why the values cannot simply replace `*`: they would close a `cycle`, or exist only under a `condition`, or are Terraform
   * `list`s of instances, or are out of scope in a `template` file.
   */
  readonly obstacle?: "cycle" | "condition" | "list" | "template" | undefined;
  /** For `condition`, the conditions that the statement lacks. */
  readonly presence?: Presence;
  /** For `condition`, the values as they can be written beside others that always exist. */
  readonly ifPresent?: readonly Spelt[] | undefined;
  /** For `template`, the variables to pass, as in `orders_arn = aws_sqs_queue.orders.arn`. */
  readonly passed?: readonly string[];
  /** A `DependsOn` that has to go, or else the values would close a cycle. */
  readonly wait?: Wait | undefined;
}

const usesLongForms = memoizeWeakly(
  ({ text }: Policy["source"]) => /\b(Ref|Fn::GetAtt):/.test(text) && !/!(Ref|GetAtt|Sub)\b/.test(text),
);

/** The syntax in which a policy writes a value. YAML that has no short tags, such as `!Ref`, gets the long form. */
export function notationOf({ source, syntax }: Policy): Notation {
  if (syntax.format.startsWith("hcl")) return "hcl";
  if (syntax.isInSub || source.path.endsWith(".tf")) return "heredoc";
  return syntax.format === "yaml" && !usesLongForms(source) ? "yaml" : "json";
}

/** Matches a Terraform resource's own `count` or `for_each`, and captures its name and its expression. */
function repetitionOf({ span }: Resource): RegExpExecArray | null {
  const text = textAt(span);
  const indent = /\n([ \t]*)\S/.exec(text)?.[1];
  const all = [...text.matchAll(/^([ \t]*)((?:count|for_each)\s*=.*)/gm)];
  return /^(\w+)\s*=\s*(.*)/.exec(all.find(([, own]) => own === indent)?.[2] ?? "");
}

/** Whether the Terraform text at a value's span is that value, and not a variable for the map or list that holds it. */
function isTypedAlone({ span }: Value, key: string | undefined): boolean {
  if (!/^(var|local|module)\./.test(textAt(span))) return true;
  const before = span.source.text.slice(Math.max(0, span.start - 500), span.start);
  const name = /([\w-]+)"?\s*[=:]\s*$/.exec(before)?.[1];
  if (name === undefined) return /\[[^[\](){}]*$/.test(before);
  return name === key || /^value$|(^|_)(arn|name|id|bucket)$/i.test(name);
}

const TEMPLATE_VARIABLE = /^\$\{\w+\}$/;

export class Speller {
  readonly notation: Notation;
  private readonly isTerraform: boolean;
  /** True for a document in a file of its own, as `templatefile` reads. It can refer to nothing that it is not passed. */
  private readonly isApart: boolean;
  /** Where the unit's resources are in scope. */
  private readonly home: Span;

  constructor(
    private readonly deployment: Deployment,
    private readonly policy: Policy,
    private readonly statement: Statement,
    private readonly holder: Holder,
  ) {
    const { path } = policy.source;
    this.isTerraform = path.endsWith(".tf") || holder.declaration?.source.path.endsWith(".tf") === true;
    this.isApart = this.isTerraform ? !path.endsWith(".tf") : !policy.syntax.needsSub && !policy.syntax.isInSub;
    this.notation = this.isApart && this.isTerraform ? "heredoc" : notationOf(policy);
    this.home = (this.isApart ? holder.declaration : undefined) ?? statement.node.span;
  }

  /** The entries of `Resource` for a candidate, or for a part of it. Undefined if this file has no way to write them. */
  spell(candidate: Candidate, naming: PartNaming): Spelling | undefined {
    const ways = [
      this.byReference(candidate, naming),
      this.byText(candidate, naming),
      this.byName(candidate, naming),
    ].map((way) => (way && this.isApart ? this.passedIn(way) : way));
    return ways.find((way) => way && !way.obstacle && !way.wait) ?? ways.find(Boolean);
  }

  /** Rewrites the references for a document in a file of its own, each as a variable that `templatefile` is to pass. */
  private passedIn(spelling: Spelling): Spelling {
    const isOutside = (part: Part): part is Unknown =>
      typeof part !== "string" && !(this.isTerraform && TEMPLATE_VARIABLE.test(part.source));
    const outside = collect(spelling.values, ({ unknowns }) => unknowns.filter(isOutside));
    if (outside.length === 0) return spelling;
    if (!this.isTerraform || spelling.obstacle) return { ...spelling, obstacle: spelling.obstacle ?? "template" };
    const nameOf = ({ source }: Unknown): string =>
      source
        .replace(/^\$\{(data\.)?\w+\./, "")
        .match(/\w+/g)
        ?.join("_") ?? "";
    const values = spelling.values.map((value) => {
      const text = textOf(partsOf(value).map((part) => (isOutside(part) ? { source: `\${${nameOf(part)}}` } : part)));
      return { ...text, code: onOneLine(text, this.notation) };
    });
    return {
      values,
      obstacle: "template",
      passed: outside.map((each) => `${nameOf(each)} = ${each.source.slice(2, -1)}`),
    };
  }

  private isNear({ source: { path } }: Span): boolean {
    const own = this.home.source.path;
    return this.isTerraform
      ? path.endsWith(".tf") && dirname(path) === dirname(own)
      : path === own || !this.policy.syntax.declares;
  }

  private isInScope({ span, alias }: Resource): boolean {
    // A resource of a downloaded module is placed at the call of that module.
    if (this.isTerraform) return this.isNear(span) && textAt(span).startsWith("resource");
    return (
      this.isNear(span) &&
      (this.policy.syntax.declares?.(alias) !== false || this.deployment.resources.at(alias) !== undefined)
    );
  }

  /** Whether the Terraform block that has the statement has this `count` too. That of a block which only uses its text will not do. */
  private sharesCount(count: string): boolean {
    const { source, start } = this.statement.node.span;
    const block = source.text.slice(source.text.lastIndexOf("\n}", start) + 1, source.text.indexOf("\n}", start) >>> 0);
    return block.split("\n").some((line) => /^\s*count\s*=\s*(.*)/.exec(line)?.[1] === count);
  }

  private finish(texts: readonly Text[], needs: Presence = []): Spelling {
    const { deployment, holder, statement, notation } = this;
    const values = texts.map((text) => ({ ...text, code: onOneLine(text, notation) }));
    const addresses = unique(collect(texts, ({ unknowns }) => collect(unknowns, ({ refersTo }) => refersTo?.address)));
    const [cycle, ...others] = collect(addresses, (address) => cycleThrough(deployment, holder, statement, address));
    if (cycle === "closed" || others.length > 0) return { values, obstacle: "cycle" };
    const referred = collect(addresses, (address) => deployment.resources.at(address)?.presence);
    const given = whenOf(holder, both(this.policy.presence, statement.presence));
    const presence = unique(both(needs, referred)).filter((label) => !entails(given, whenOf(holder, [label])));
    if (presence.length === 0) return { values, wait: cycle };
    return { values, wait: cycle, obstacle: "condition", presence, ifPresent: this.onlyIf(values, presence) };
  }

  /** The values, each inside an `Fn::If` that leaves it out of its list unless the one condition holds. */
  private onlyIf(values: readonly Spelt[], [label = "", ...others]: Presence): Spelt[] | undefined {
    const { notation, policy } = this;
    const [, negation, name] = /^(not )?(\w+)$/.exec(label) ?? [];
    if (name === undefined || others.length > 0 || !policy.syntax.needsSub) return undefined;
    return values.map((value) => {
      const branches = [value.code, onOneLine(referenceTo("AWS::NoValue"), notation)];
      const items = `[${[onOneLine(name, notation), ...(negation ? branches.reverse() : branches)].join(", ")}]`;
      return { ...value, code: notation === "yaml" ? `!If ${items}` : `{ "Fn::If": ${items} }` };
    });
  }

  private withEndings(arn: Text, { endings = [""] }: PartNaming): Text[] {
    return endings.map((ending) => (arn.masked.endsWith(ending) ? arn : textOf([...partsOf(arn), ending])));
  }

  /** The ARNs for a name. They keep the partition, region and account of the statement's own ARN for the service, if it has one. */
  private arnsFor(name: Text, naming: PartNaming): Text[] | undefined {
    const { whole, field } = naming;
    const [, , service, region, account, ...rest] = usualFormatOf(whole)?.split(":") ?? [];
    if (service === undefined) return undefined;
    const { hasPath, hasSuffix, mayStartWithSlash } = NAMINGS[whole] ?? {};
    const [first = "", ...others] = partsOf(name);
    if (hasPath || (mayStartWithSlash && typeof first !== "string")) return undefined;
    const model = collect(this.statement.resources?.values ?? [], (value) => this.typed(value)).find(
      ({ masked }) => masked.split(":")[2] === service && masked.split(":").length > 5,
    );
    const here = (place: "region" | "account", shape = ""): Part =>
      shape && (this.isTerraform ? "*" : stackHome(place));
    const { text } = this.policy.source;
    const partition =
      this.isTerraform || (text.includes("arn:aws:") && !text.includes("AWS::Partition"))
        ? "aws"
        : stackHome("partition");
    const head = model
      ? partsOf(model, 0, model.masked.split(":", 5).join(":").length)
      : ["arn:", partition, `:${service}:`, here("region", region), ":", here("account", account)];
    const [before, after = ""] = (field ?? rest.join(":")).split("${Name}");
    const start = mayStartWithSlash && typeof first === "string" ? first.replace(/^\//, "") : first;
    const arn = textOf([...head, `:${before ?? ""}`, start, ...others, after, hasSuffix ? "-??????" : ""]);
    return this.withEndings(portable(arn), naming);
  }

  private byReference(candidate: Candidate, naming: PartNaming): Spelling | undefined {
    const { resource, value, form } = candidate;
    const typed = form === "lookup" && value && this.isNear(value.span) ? textAt(value.span) : "";
    const lookup = /^"?(?:\$\{)?(data\.[\w-]+\.[\w-]+)\.\w+\}?"?$/.exec(typed)?.[1];
    if (lookup) return this.inTerraform(lookup, lookup, naming);
    if (!resource || !this.isInScope(resource)) return undefined;
    return this.isTerraform ? this.toInstances(resource, candidate.user, naming) : this.inTemplate(resource, naming);
  }

  private inTemplate({ address, alias, templateType: type }: Resource, naming: PartNaming): Spelling | undefined {
    const to = (attribute?: string): Text =>
      textOf([{ source: referenceTo(alias, attribute).written, refersTo: { address, type, attribute } }]);
    const form = UNLISTED_TYPES.has(type) ? "arn" : meaningOf({ type, attribute: undefined })?.form;
    const arn = form === "arn" ? to() : HAS_ARN_ATTRIBUTE.test(type) ? to("Arn") : undefined;
    // CloudFormation ends a log group's `Arn` in `:*`.
    if (arn && !naming.field)
      return this.finish(type === "AWS::Logs::LogGroup" ? [arn] : this.withEndings(arn, naming));
    const isInArn = form === (endsInId(naming.whole) ? "id" : "name");
    const attribute = generatedName(alias, type).unknowns[0]?.refersTo?.attribute;
    const arns = isInArn || naming.field ? this.arnsFor(to(isInArn ? undefined : attribute), naming) : undefined;
    return arns && this.finish(arns);
  }

  /** Refers to a Terraform resource, which `count` or `for_each` may repeat. */
  private toInstances(resource: Resource, user: Resource | undefined, naming: PartNaming): Spelling | undefined {
    const { address, alias, templateType } = resource;
    const [, repeat, count = ""] = repetitionOf(resource) ?? [];
    const to = (typed: string): Spelling | undefined =>
      this.inTerraform(typed, address, naming, UNLISTED_TYPES.get(templateType)?.attribute);
    if (!repeat) return to(alias);
    if (repeat === "count" && /\?\s*[01]\s*:\s*[01]\s*$|^1$/.test(count)) {
      const only = to(`${alias}[0]`);
      if (!only || count === "1" || this.sharesCount(count)) return only;
      return { values: only.values, obstacle: "condition", presence: [`count = ${count}`] };
    }
    const keyed = address.slice(address.lastIndexOf(alias));
    const instance = keyed === alias ? `${alias}[0]` : keyed;
    if (user && textAt(user.span).includes(instance)) return to(instance);
    const values = to("item")?.values.map((each) => ({ ...each, code: `[for item in ${alias} : ${each.code}]` }));
    return values && { values, obstacle: "list" };
  }

  private inTerraform(typed: string, address: string, naming: PartNaming, arn = "arn"): Spelling | undefined {
    const to = (attribute: string): Text =>
      textOf([{ source: `\${${typed}.${attribute}}`, refersTo: { address, type: undefined, attribute } }]);
    const arns = naming.field ? this.arnsFor(to("name"), naming) : this.withEndings(to(arn), naming);
    return arns && this.finish(arns);
  }

  /** A value as typed, if it means the same in this statement. */
  private typed(value: Value): Text | undefined {
    if (this.isApart && value.span.source === this.policy.source)
      return this.isTerraform ? typedInTerraform(value.span, TEMPLATE_VARIABLE) : undefined;
    if (!this.isNear(value.span)) return undefined;
    if (this.isTerraform) return typedInTerraform(value.span);
    return this.ifWritable(value);
  }

  /** A value with its variables as typed, if each is in scope. A formula without variables only stands for the value in a baseline. */
  private ifWritable(value: Value): Text | undefined {
    const text = portable(value.formula && !isKnown(value.formula) ? value.formula : value);
    return this.isNear(value.span) && text.unknowns.every(({ source }) => this.isDeclared(source)) ? text : undefined;
  }

  private isDeclared(source: string): boolean {
    if (this.isTerraform) return SHARED_NAME.test(source);
    const { declares } = this.policy.syntax;
    const id = TEMPLATE_REFERENCE.exec(source)?.[1];
    if (id === undefined) return !declares && FRAMEWORK_VARIABLE.test(source);
    return id.startsWith("AWS::") || (declares?.(id) ?? true);
  }

  /** Repeats the ARN or the name that a workload is given, or that another statement has. */
  private byText({ value, form, resource, actions, user, key }: Candidate, naming: PartNaming): Spelling | undefined {
    // A link's target may be pieced together, and then Terraform's text at its span is not its name.
    const isPieced = this.isTerraform && actions !== undefined;
    // The names in a module's link may have been filled in by its caller.
    if (!value || (isPieced && !value.formula?.unknowns.length && user?.address !== user?.alias)) return undefined;
    if (this.isTerraform && !isTypedAlone(value, key)) return undefined;
    const isLiteral =
      isKnown(value) && !value.formula && user !== undefined && user.address === user.alias && this.isNear(user.span);
    const text = (isPieced ? this.ifWritable(value) : this.typed(value)) ?? (isLiteral ? portable(value) : undefined);
    if (!text || (form !== "arn" && form !== "name")) return undefined;
    // An optional parameter is empty by default, and an empty `Resource` does not deploy.
    const isOptional = value.unknowns.some((each) => each.default === "" || each.default === null);
    if (form === "name") {
      const arns = isOptional && text.unknowns.length === text.masked.length ? undefined : this.arnsFor(text, naming);
      return arns && this.finish(arns);
    }
    if (naming.field || (isOptional && !value.presence?.length)) return undefined;
    // An ARN inside a bucket, such as `logs/*`, already says which objects are meant.
    const isInside = naming.whole === "s3:bucket" && text.masked.includes("/");
    if (isInside && !naming.endings) return undefined;
    const needs = both(value.presence, this.isTerraform ? resource?.presence : undefined);
    return this.finish(isInside ? [text] : this.withEndings(text, naming), needs);
  }

  /** Spells out the name that the template gives a resource, which needs no reference to the resource. */
  private byName({ resource }: Candidate, naming: PartNaming): Spelling | undefined {
    const name = resource?.name && this.isInScope(resource) ? this.typed(resource.name) : undefined;
    const arns = name && this.arnsFor(name, naming);
    return arns && this.finish(arns);
  }
}
