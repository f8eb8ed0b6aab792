import { under } from "../../policy/derivation.js";
import { derivationOf } from "../../policy/derive.js";
import path from "node:path";
import { optionsOf } from "../../policy/branches.js";
import { isOpaque, itemsOf, valueAt, type Node } from "../../policy/tree.js";
import { causeOf, InputError } from "../../support/errors.js";
import type { Source } from "../../support/source.js";
import { LIMITS, OVER_BUDGET } from "../budget.js";
import { parseDataFile } from "../data-file.js";
import type { Collector, Files } from "../reader.js";
import { withoutLabels } from "../resource-policies.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import * as lazy from "../syntax/lazy.js";
import { segmentsOf } from "../syntax/segments.js";
import { knownText } from "./intrinsics.js";
import { parametersIn } from "./parameter-files.js";
import { Stack, type StackResource } from "./stack.js";

export const NESTING_TYPES = /^AWS::(CloudFormation::Stack(Set)?|Serverless::Application)$/;

function parametersOf(properties: Node | undefined): Map<string, Node> | undefined {
  const isOverridden = itemsOf(valueAt(properties, "StackInstancesGroup")).some((group) =>
    valueAt(group, "ParameterOverrides"),
  );
  return isOverridden ? undefined : parametersIn(valueAt(properties, "Parameters"));
}

/** Loads the templates of nested stacks and stack sets, when they are inline or in a local file. */
export class Nesting {
  private count = 0;
  /** The folder of each nested template, relative to the unit's folder. */
  private readonly folders = new Map<Source, string>();
  private readonly roots = new Map<Source, Node | undefined>();

  constructor(
    private readonly into: Collector,
    private readonly files: Files | undefined,
  ) {}

  readonly nest = (resource: StackResource, parent: Stack): Stack | undefined => {
    const { name, type, span, presence } = resource;
    if (!NESTING_TYPES.test(type) || !presence) return undefined;
    const properties = resource.properties();
    try {
      if (++this.count > LIMITS.children || name.split("/").length > LIMITS.depth) throw new InputError(OVER_BUDGET);
      const root = this.templateOf(properties, span.source);
      const placement = {
        ...parent.placement,
        prefix: `${name}/`,
        presence,
        given: parametersOf(properties),
        settingsOf: undefined,
        isNested: true,
      };
      return root && new Stack(root, placement);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.into.passOver(span, `a nested template: ${causeOf(error)}`, () =>
        under(presence, derivationOf(withoutLabels(properties))),
      );
      return undefined;
    }
  };

  private templateOf(properties: Node | undefined, from: Source): Node | undefined {
    const [body, ...otherBodies] = optionsOf(valueAt(properties, "TemplateBody"));
    if (body && (isOpaque(body) || otherBodies.length > 0)) throw new InputError("its body is computed");
    if (body?.kind === "string") {
      const root = attempt(() => lazy.embeddedYaml().parseEmbeddedYaml(segmentsOf(body), body.span));
      if (!(root instanceof SyntaxFault)) return root;
      this.into.faults.push(root);
      return undefined;
    }
    if (body) return body;
    const location = knownText(valueAt(properties, "TemplateURL") ?? valueAt(properties, "Location"));
    if (location === undefined || location.includes("://") || !this.files)
      throw new InputError("it is not a local file");
    const file = path.join(this.folders.get(from) ?? ".", location);
    const source = this.files.read(file, from);
    this.folders.set(source, path.dirname(file));
    if (!this.roots.has(source)) this.roots.set(source, parseDataFile(source, this.into).roots[0]);
    return this.roots.get(source);
  }
}
