// The ways to write a grant in a CloudFormation, SAM or Serverless Framework template.
import {
  documentFields,
  permissionFields,
  referenceTo,
  statementFields,
  textsIn,
  wordsFor,
} from "../../advice/new-statement.js";
import type { Fields } from "../../advice/snippet.js";
import type { Holder } from "../../deployment/model.js";
import type { Presence } from "../../policy/presence.js";
import { itemsOf, memberOf, stringAt, valueAt } from "../../policy/tree.js";
import { TARGET_POLICIES, type TargetPolicy } from "../../reference/needs/target-policies.js";
import { collect, without } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { orUnfixable, Unfixable, type Edit } from "../edit/edit.js";
import { FRAMEWORK_ROLE } from "../../advice/dependencies.js";
import { grantByHand } from "../reasons.js";
import { appendTo, inlinePoliciesOf, policyOfTarget, type Home } from "./existing.js";
import {
  cycleThrough,
  defaultCautions,
  defaultStatements,
  freeName,
  notOnePermission,
  notWaiting,
  unknownPolicy,
  type Edited,
  type Proposal,
  type Site,
  type Way,
} from "./site.js";
import { checkUnshared, TemplateEditor } from "./template-edits.js";
import { notWritten, TemplateFile } from "./template-file.js";

const MAX_POLICY_NAME = 128;

export class TemplateGrant {
  private readonly file: TemplateFile;
  private readonly editor: TemplateEditor;
  /** The logical ids that the grant refers to. */
  private readonly referred: readonly string[];

  constructor(private readonly site: Site) {
    this.file = new TemplateFile(site.owner.span.source, site.deployment.resources);
    this.editor = new TemplateEditor(this.file.source);
    const unknowns = site.repair.statements.flatMap(textsIn).flatMap((text) => text.unknowns);
    this.referred = collect(unknowns, (unknown) => this.file.idOf(unknown));
  }

  /** The places for the grant, best first. */
  ways(): Way[] {
    const { holder, owner } = this.site;
    if (holder) return this.waysForRole(holder);
    if (owner.type === "lambda:function") return [() => this.newPermission()];
    const known = TARGET_POLICIES.get(owner.type);
    if (!known) throw unknownPolicy(owner);
    const homes = policyOfTarget(this.site, known.cloudFormation?.type);
    return homes ? homes.map((home) => () => this.joining(home)) : [() => this.firstPolicy(known)];
  }

  private waysForRole(holder: Holder): Way[] {
    const homes = inlinePoliciesOf(this.site, holder).filter(({ policy }) =>
      this.file.resourceAt(policy.document.span),
    );
    const isFrameworks = this.file.isService && holder.alias !== undefined;
    return [
      ...(isFrameworks ? [] : homes.map((home) => () => this.joining(home))),
      () => (isFrameworks ? this.inService(holder) : this.newInlinePolicy(holder)),
      () => this.newSeparatePolicy(),
    ];
  }

  private checkNoCycle(...holders: readonly string[]): void {
    const culprit = this.referred.find((id) => holders.some((holder) => this.file.leadsTo(id, holder)));
    if (culprit) throw cycleThrough(culprit);
  }

  /** Puts an `Fn::If` around an item for each condition of the grant that `given` does not imply. */
  private onlyIfNeeded(item: Fields, given: Presence): Fields {
    const nothing = referenceTo("AWS::NoValue");
    return without(this.site.repair.presence, given).reduceRight((inner: Fields, label) => {
      const { name, holds } = this.file.conditionOf(label);
      return { "Fn::If": holds ? [name, inner, nothing] : [name, nothing, inner] };
    }, item);
  }

  private proposal(edits: readonly Edit[]): Proposal {
    return { source: this.file.source, edits, statements: this.site.repair.statements };
  }

  private joining({ policy, presence }: Home): Proposal {
    const { owner, holder, repair, deployment } = this.site;
    const resource = this.file.resourceAt(policy.document.span);
    if (!resource)
      throw new Unfixable(
        `the policy of ${code(owner.alias)} is in another file, or is generated`,
        grantByHand("where that policy is written"),
      );
    const id = resource.key.written;
    // The role that SAM makes for a function holds the function's `Policies`.
    this.checkNoCycle(id, ...(holder?.name === id ? [owner.address] : []));
    checkUnshared(this.file.source, policy.document.span.start);
    for (const { node } of policy.statements.slice(-1)) checkUnshared(this.file.source, node.span.start);
    const given = [...presence, ...owner.presence];
    const added = appendTo(policy, repair.statements, (statement) => this.onlyIfNeeded(statement, given));
    if (id === owner.address || id === holder?.name) return this.proposal(added);
    const { edits, cautions } = this.waitingFor(id, deployment.resources.at(id)?.presence ?? presence);
    return { ...this.proposal([...edits, ...added]), cautions };
  }

  private newInlinePolicy({ name, alias, presence }: Holder): Proposal {
    const resource = this.file.resource(name);
    const type = stringAt(resource, "Type") ?? "";
    const isSams = /^AWS::Serverless::(Function|StateMachine)$/.test(type) && alias === `${name}Role`;
    if (!resource || !(isSams || type === "AWS::IAM::Role")) throw notWritten();
    this.checkNoCycle(name, this.site.owner.address);
    const { statements } = this.site.repair;
    const properties = valueAt(resource, "Properties");
    const policies = memberOf(properties, "Policies");
    const isTaken = (each: string): boolean => this.file.source.text.includes(each);
    const PolicyName = freeName(wordsFor(statements).join(""), isTaken);
    const document = documentFields(statements);
    const item = this.onlyIfNeeded(isSams ? document : { PolicyName, PolicyDocument: document }, presence);
    const isLone = isSams && policies && ["string", "object"].includes(policies.value.kind);
    if (!properties || !isLone || valueAt(policies.value, "Fn::If"))
      return this.proposal(this.editor.append(resource, ["Properties", "Policies"], [item]));
    return this.proposal(this.editor.appendToLone(properties, policies, [item]));
  }

  /** Adds to the statements from which the Serverless Framework makes a role. */
  private inService({ name, presence }: Holder): Proposal {
    this.checkNoCycle(FRAMEWORK_ROLE, this.site.owner.address);
    const settings = valueAt(this.file.root, ...name.split(/\/(.*)/, 2));
    if (settings?.kind !== "object") throw notWritten();
    const isOlder = valueAt(settings, "iamRoleStatements") && !valueAt(settings, "iam", "role", "statements");
    const items = this.site.repair.statements.map((each) => this.onlyIfNeeded(statementFields(each), presence));
    return this.proposal(
      this.editor.append(settings, isOlder ? ["iamRoleStatements"] : ["iam", "role", "statements"], items),
    );
  }

  /** A policy that is a resource of its own can refer to what depends on the role, as the role itself cannot. */
  private newSeparatePolicy(): Proposal {
    const { owner, repair } = this.site;
    const properties = (id: string): Fields => ({
      // A logical id may be twice as long as a policy's name.
      PolicyName: id.slice(-MAX_POLICY_NAME),
      Roles: [referenceTo(owner.address)],
      PolicyDocument: documentFields(repair.statements),
    });
    const id = `${owner.address}${wordsFor(repair.statements)[0] ?? ""}Policy`;
    return this.newResource(id, "AWS::IAM::Policy", properties, repair.presence);
  }

  private newPermission(): Proposal {
    const { owner, repair } = this.site;
    const [statement, second] = repair.statements;
    const properties = statement && !second ? permissionFields(statement, false) : undefined;
    if (!properties) throw notOnePermission();
    const id = `${owner.address}${repair.user}Permission`.replace(/\W/g, "");
    return this.newResource(id, "AWS::Lambda::Permission", () => properties, repair.presence);
  }

  private firstPolicy(known: TargetPolicy): Proposal {
    const [{ owner, repair }, { cloudFormation: setter }] = [this.site, known];
    const defaults = defaultStatements(this.site, known);
    // A policy that holds nothing but the grant is left out with it, since a policy cannot be empty.
    const presence = known.byDefault ? owner.presence : repair.presence;
    const granted = repair.statements.map((each) => this.onlyIfNeeded(statementFields(each), presence));
    const PolicyDocument = { ...documentFields([]), Statement: [...defaults.map(statementFields), ...granted] };
    const target = setter?.isList ? [referenceTo(owner.address)] : referenceTo(owner.address);
    const made = setter
      ? this.newResource(
          `${owner.address}Policy`,
          setter.type,
          () => ({ [setter.property]: target, PolicyDocument }),
          presence,
        )
      : this.newKeyPolicy(PolicyDocument);
    const cautions = [...defaultCautions(this.site, known), ...(made.cautions ?? [])];
    return { ...made, statements: [...defaults, ...repair.statements], cautions };
  }

  private newKeyPolicy(document: Fields): Proposal {
    const { address } = this.site.owner;
    const resource = this.file.resource(address);
    if (!resource || valueAt(resource, "Properties", "KeyPolicy")) throw notWritten();
    this.checkNoCycle(address);
    return this.proposal(this.editor.addAt(resource, ["Properties"], "KeyPolicy", document));
  }

  private newResource(name: string, Type: string, propertiesOf: (id: string) => Fields, presence: Presence): Proposal {
    const [condition, second] = presence.map((label) => this.file.conditionOf(label));
    if (second ?? condition?.holds === false)
      throw new Unfixable(
        `the grant is needed only when ${codeList(presence)}, and a resource takes one \`Condition\``,
        grantByHand("in a new resource, under a new condition that says just that"),
      );
    const id = freeName(name, (each) => this.file.isTaken(each));
    const resource = { Type, Condition: condition?.name, Properties: propertiesOf(id) };
    const neighbour = this.file.resourceAt(this.site.owner.span)?.key.written;
    const edits = this.editor.addAt(this.file.root, [...this.file.base, "Resources"], id, resource, neighbour);
    const { edits: waiting, cautions } = this.waitingFor(id, presence);
    return { ...this.proposal([...waiting, ...edits]), cautions };
  }

  /** Makes the resource that states the link wait for the resource `id`, since AWS may test the grant as it creates the link. */
  private waitingFor(id: string, presence: Presence): Edited {
    const { stated, owner, user, deployment } = this.site;
    const stater = this.file.resourceAt(stated) ?? this.file.resourceAt(user.span);
    const name = stater?.key.written ?? "";
    const isEarlier = [owner.address, ...this.referred].some((each) => this.file.leadsTo(each, name));
    if ((isEarlier && owner.type !== "iam:role") || this.file.leadsTo(name, id)) return { edits: [] };
    const old = valueAt(stater?.value, "DependsOn");
    const isAsOften = without(presence, deployment.resources.at(name)?.presence ?? []).length === 0;
    const edits = orUnfixable(() => {
      const lone = old?.kind === "string" ? memberOf(stater?.value, "DependsOn") : undefined;
      if (!stater || isEarlier || !isAsOften || this.file.leadsTo(id, name)) return undefined;
      if (lone) return this.editor.appendToLone(stater.value, lone, [id]);
      if (itemsOf(old).length > 0) return this.editor.append(stater.value, ["DependsOn"], [id]);
      return old ? undefined : this.editor.addAt(stater.value, [], "DependsOn", id, "Type");
    });
    return edits && !(edits instanceof Unfixable)
      ? { edits }
      : { edits: [], cautions: [notWaiting(user.alias, code(id))] };
  }
}
