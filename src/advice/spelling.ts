// Writes a candidate's ARN as the file of one statement can, minding its scope, its conditions and dependency cycles.
import { dirname } from "node:path";
import { whenHeld, whenOf } from "../deployment/holdings.js";
import type { Deployment, Holder } from "../deployment/model.js";
import { withoutKeys, type Resource } from "../deployment/resources.js";
import { addressesOf, settingsIn } from "../deployment/workloads.js";
import { entails } from "../policy/logic.js";
import type { Policy, Statement, Value } from "../policy/model.js";
import { stackHome } from "../policy/named-arns.js";
import { both, type Presence } from "../policy/presence.js";
import { isKnown, partsOf, textOf, type Part, type Text } from "../policy/text.js";
import { meaningOf } from "../reference/aws/references.js";
import { NAMINGS, usualFormatOf } from "../reference/resources/arns.js";
import { HAS_ARN_ATTRIBUTE, type PartNaming } from "../reference/resources/parts.js";
import { collect, memoize, memoizeWeakly } from "../support/collections.js";
import { contains, textAt, type Span } from "../support/source.js";
import { asTyped, generatedName, portable, SHARED_NAME, typedInTerraform, typedName } from "./as-typed.js";
import { triggersOf, type Candidate } from "./candidates.js";
import { leadsTo, type Dependencies } from "./dependencies.js";
import { referenceTo } from "./new-statement.js";
import { onOneLine, TEMPLATE_REFERENCE, type Notation } from "./snippet.js";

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
}

/** What a resource refers to or waits for, as far as the deployment shows. `fix` asks the file itself before it writes. */
const dependenciesIn = memoizeWeakly((deployment: Deployment): Dependencies => {
  const functions = deployment.resources.ofType("lambda:function");
  return memoize((address: string) => {
    const resource = deployment.resources.at(address);
    if (!resource) return [];
    const awaited = /DependsOn"?:\s*(\[[^\]]*\]|(?:-\s*\S+\s*)+|\S+)/.exec(textAt(resource.span))?.[1]?.match(/\w+/g);
    // SAM writes a function's S3 event into the bucket, and the deployment leaves that out.
    const isSamBucket = resource.templateType === "AWS::S3::Bucket";
    const notified = isSamBucket ? functions.filter((each) => triggersOf(deployment, each).includes(resource)) : [];
    return [
      ...collect(settingsIn(resource), ({ value }) => addressesOf(value)),
      ...(awaited ?? []),
      ...notified.map((each) => each.address),
    ];
  });
});

/** The syntax in which a policy writes a value. YAML that has no short tags, such as `!Ref`, gets the long form. */
export function notationOf({ source, syntax }: Policy): Notation {
  if (syntax.format.startsWith("hcl")) return "hcl";
  if (syntax.isInSub || source.path.endsWith(".tf")) return "heredoc";
  const isLong = /\b(Ref|Fn::GetAtt):/.test(source.text) && !/!(Ref|GetAtt|Sub)\b/.test(source.text);
  return syntax.format === "yaml" && !isLong ? "yaml" : "json";
}

const REPEATS = /^\s*(count|for_each)\s*=\s*(.*)/m;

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
    this.notation = this.isApart && this.isTerraform ? "hcl" : notationOf(policy);
    this.home = (this.isApart ? holder.declaration : undefined) ?? statement.node.span;
  }

  /** The entries of `Resource` for a candidate, or for a part of it. Undefined if this file has no way to write them. */
  spell(candidate: Candidate, naming: PartNaming): Spelling | undefined {
    const ways = [this.byReference(candidate, naming), this.byText(candidate, naming), this.byName(candidate, naming)];
    const best = ways.find((way) => way && !way.obstacle) ?? ways.find(Boolean);
    const needsScope = best?.values.some((value) => !isKnown(value));
    return best && this.isApart && needsScope ? { ...best, obstacle: best.obstacle ?? "template" } : best;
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

  /** Whether a reference to the address, in this statement, would make a resource depend on itself. */
  private closesCycle(address: string): boolean {
    const { deployment, holder, statement } = this;
    const around = deployment.resources.declarations.filter(
      ({ span }) => span.source === statement.node.span.source && contains(span, statement.node.span),
    );
    const owners =
      around.length > 0 || this.isTerraform ? around.map((each) => each.address) : [holder.alias ?? holder.name];
    return owners.some((owner) => leadsTo(dependenciesIn(deployment), address, owner));
  }

  private finish(texts: readonly Text[], needs: Presence = []): Spelling {
    const { holder, policy, statement, notation } = this;
    const values = texts.map((text) => ({ ...text, code: onOneLine(text, notation) }));
    const addresses = collect(texts, ({ unknowns }) => collect(unknowns, ({ refersTo }) => refersTo?.address));
    if (addresses.some((address) => this.closesCycle(address))) return { values, obstacle: "cycle" };
    const referred = collect(addresses, (address) => this.deployment.resources.at(address)?.presence);
    const held = whenHeld(holder, policy, both(statement.presence, holder.presence));
    const presence = both(needs, referred).filter((label) => !entails(held, whenOf(holder, [label])));
    return presence.length > 0 ? { values, obstacle: "condition", presence: [...new Set(presence)] } : { values };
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

  private byReference({ resource, value, form, user }: Candidate, naming: PartNaming): Spelling | undefined {
    const lookup =
      form === "lookup" && value && this.isNear(value.span)
        ? /^data\.[\w.-]+(?=\.\w+$)/.exec(textAt(value.span))?.[0]
        : undefined;
    if (lookup) return this.inTerraform(lookup, lookup, naming);
    if (!resource || !this.isInScope(resource)) return undefined;
    const { address, alias, templateType: type, span } = resource;
    if (!this.isTerraform) {
      const to = (attribute?: string): Text =>
        textOf([{ source: referenceTo(alias, attribute).written, refersTo: { address, type, attribute } }]);
      const given = meaningOf({ type, attribute: undefined })?.form;
      const arn = given === "arn" ? to() : HAS_ARN_ATTRIBUTE.test(type) ? to("Arn") : undefined;
      // CloudFormation ends a log group's `Arn` in `:*`.
      if (arn && !naming.field)
        return this.finish(type === "AWS::Logs::LogGroup" ? [arn] : this.withEndings(arn, naming));
      const name =
        given === "name" || given === "id"
          ? to()
          : naming.field
            ? to(generatedName(alias, type).unknowns[0]?.refersTo?.attribute)
            : undefined;
      const arns = name && this.arnsFor(name, naming);
      return arns && this.finish(arns);
    }
    const [, repeat, count] = REPEATS.exec(textAt(span).replace(/\bdynamic\b[^]*/, "")) ?? [];
    const keyed = alias + address.slice(address.lastIndexOf(alias) + alias.length);
    if (!repeat || (keyed !== alias && !keyed.endsWith("[0]") && user && textAt(user.span).includes(keyed)))
      return this.inTerraform(keyed, address, naming);
    if (repeat === "count" && /\?\s*[01]\s*:\s*[01]\s*$|^1$/.test(count ?? ""))
      return this.inTerraform(`${alias}[0]`, address, naming);
    const { values = [] } = this.inTerraform("item", withoutKeys(address), naming) ?? {};
    return {
      values: values.map((each) => ({ ...each, code: `[for item in ${alias} : ${onOneLine(each, "hcl")}]` })),
      obstacle: "list",
    };
  }

  private inTerraform(typed: string, address: string, naming: PartNaming): Spelling | undefined {
    const to = (attribute: string): Text =>
      textOf([{ source: `\${${typed}.${attribute}}`, refersTo: { address, type: undefined, attribute } }]);
    const arns = naming.field ? this.arnsFor(to("name"), naming) : this.withEndings(to("arn"), naming);
    return arns && this.finish(arns);
  }

  /** A value as typed, if it means the same in this statement. */
  private typed(value: Value): Text | undefined {
    if (this.isApart && value.span.source === this.policy.source) return undefined;
    if (!this.isNear(value.span)) return undefined;
    if (this.isTerraform) return typedInTerraform(value.span);
    const text = portable(asTyped(value));
    return text.unknowns.every(({ source }) => this.isDeclared(source)) ? text : undefined;
  }

  private isDeclared(source: string): boolean {
    const id = TEMPLATE_REFERENCE.exec(source)?.[1];
    if (id === undefined) return SHARED_NAME.test(source) && source.startsWith("${self:");
    return id.startsWith("AWS::") || (this.policy.syntax.declares?.(id) ?? true);
  }

  /** Repeats the ARN or the name that a workload is given, or that another statement has. */
  private byText({ value, form, resource, actions }: Candidate, naming: PartNaming): Spelling | undefined {
    // A link's target may be pieced together, and then Terraform's text at its span is not its name.
    const isPieced = this.isTerraform && actions !== undefined;
    const text = value && (isPieced ? this.portableInTerraform(value) : this.typed(value));
    if (!value || !text || (form !== "arn" && form !== "name")) return undefined;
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

  private portableInTerraform(value: Value): Text | undefined {
    const text = portable(asTyped(value));
    const isTypedHere = ({ source }: { source: string }): boolean => SHARED_NAME.test(source);
    return this.isNear(value.span) && text.unknowns.every(isTypedHere) ? text : undefined;
  }

  /** Spells out the name that the template gives a resource, which needs no reference to the resource. */
  private byName({ resource }: Candidate, naming: PartNaming): Spelling | undefined {
    const typed =
      resource && this.isInScope(resource) && !REPEATS.test(textAt(resource.span)) ? typedName(resource) : undefined;
    const name = typed && portable(typed);
    const isWritable = name?.unknowns.every(({ source }) =>
      this.isTerraform ? SHARED_NAME.test(source) : this.isDeclared(source),
    );
    const arns = name && isWritable ? this.arnsFor(name, naming) : undefined;
    return arns && this.finish(arns);
  }
}
