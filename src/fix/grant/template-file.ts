// A CloudFormation, SAM or Serverless Framework template as it is typed: its sections, and what can be referred to there.
import { FRAMEWORK_VARIABLE, TEMPLATE_REFERENCE } from "../../advice/snippet.js";
import type { Resources } from "../../deployment/resources.js";
import type { Unknown } from "../../policy/text.js";
import { membersOf, valueAt, type Member, type Node } from "../../policy/tree.js";
import { formatOf } from "../../readers/formats.js";
import { attempt, SyntaxFault } from "../../readers/syntax/fault.js";
import { parseJson } from "../../readers/syntax/json.js";
import { yaml } from "../../readers/syntax/lazy.js";
import { code } from "../../support/phrases.js";
import { contains, type Source, type Span } from "../../support/source.js";
import { Unfixable } from "../edit/edit.js";
import { leadsTo, templateDependencies, type Dependencies } from "../../advice/dependencies.js";
import { grantByHand, THE_HELP } from "../reasons.js";
import { outOfScope } from "./site.js";

export function notWritten(): Unfixable {
  return new Unfixable(
    "the resource is generated or defined elsewhere, so it cannot be edited in place",
    `Edit the code that makes it, as ${THE_HELP} says`,
  );
}

function rootOf(source: Source): Node {
  const format = formatOf(source);
  const root = attempt(() =>
    format === "yaml" ? yaml().parseYaml(source)[0] : format === "json" ? parseJson(source) : undefined,
  );
  if (!root || root instanceof SyntaxFault) throw notWritten();
  return root;
}

export class TemplateFile {
  readonly root: Node;
  /** True for a service of the Serverless Framework. */
  readonly isService: boolean;
  /** The path to the object that has the template's sections. */
  readonly base: readonly string[];
  private readonly resources: readonly Member[];
  private readonly dependencies: Dependencies;

  /** `made` also has the resources that a framework generates. */
  constructor(
    readonly source: Source,
    private readonly made: Resources,
  ) {
    this.root = rootOf(source);
    this.isService = !valueAt(this.root, "Resources") && valueAt(this.root, "provider") !== undefined;
    this.base = this.isService ? ["resources"] : [];
    this.resources = membersOf(this.section("Resources"));
    if (!this.isService && this.resources.length === 0) throw notWritten();
    this.dependencies = templateDependencies(this.resources, this.section("Globals"), (id) => this.exists(id));
  }

  leadsTo(from: string, to: string): boolean {
    return leadsTo(this.dependencies, from, to);
  }

  isTaken(id: string): boolean {
    return this.exists(id) || ["Resources", "Parameters"].some((each) => valueAt(this.section(each), id));
  }

  resource(id: string): Node | undefined {
    return valueAt(this.section("Resources"), id);
  }

  private section(name: string): Node | undefined {
    return valueAt(this.root, ...this.base, name);
  }

  private exists(id: string): boolean {
    return this.made.at(id) !== undefined;
  }

  resourceAt(span: Span): Member | undefined {
    if (span.source.path !== this.source.path) return undefined;
    return this.resources.find(({ value }) => !value.isIndirect && contains(value.span, span));
  }

  /** The resource that an unknown refers to, if any. Throws if the template has no way to write the unknown. */
  idOf({ source, refersTo }: Unknown): string | undefined {
    if (this.isService && FRAMEWORK_VARIABLE.test(source)) return undefined;
    const id = TEMPLATE_REFERENCE.exec(source)?.[1];
    if (id === undefined || refersTo?.attribute?.startsWith("(")) throw outOfScope(source);
    if (id.startsWith("AWS::") || valueAt(this.section("Parameters"), id)) return undefined;
    if (!this.exists(id)) throw outOfScope(source);
    return id;
  }

  conditionOf(label: string): { name: string; holds: boolean } {
    const name = label.replace(/^not /, "");
    if (!valueAt(this.section("Conditions"), name))
      throw new Unfixable(
        `the grant is needed only when ${code(label)}, which is not one of the template's conditions`,
        grantByHand("by hand, under the same test"),
      );
    return { name, holds: name === label };
  }
}
