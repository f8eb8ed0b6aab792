// The ways to write a grant in a Terraform module.
import {
  inTerraform,
  permissionFields,
  referenceTo,
  textsIn,
  USUAL_SOURCES,
  withIndexes,
  withTexts,
  wordsFor,
  type HomeSources,
  type NewStatement,
} from "../../advice/new-statement.js";
import type { Fields } from "../../advice/snippet.js";
import type { Holder } from "../../deployment/model.js";
import { withoutKeys } from "../../deployment/resources.js";
import type { Text, Unknown } from "../../policy/text.js";
import { attributeOf, type Block } from "../../readers/syntax/hcl/ast.js";
import { TARGET_POLICIES } from "../../reference/needs/target-policies.js";
import { collect, unique } from "../../support/collections.js";
import { code, codeList } from "../../support/phrases.js";
import { textAt } from "../../support/source.js";
import { Unfixable } from "../edit/edit.js";
import { grantByHand, thenRetry } from "../reasons.js";
import { appendTo, inlinePoliciesOf, policyOfTarget, type Home } from "./existing.js";
import {
  cycleThrough,
  defaultCautions,
  defaultStatements,
  freeName,
  notGiven,
  notOnePermission,
  notWaiting,
  outOfScope,
  unknownPolicy,
  type Edited,
  type Proposal,
  type Site,
  type Way,
} from "./site.js";
import { after, attributeLines, blockLines, dependingOn, policyLines, within } from "./terraform-edits.js";
import { addressesIn, addressOfBlock, argumentOf, switchOf, TerraformModule } from "./terraform-module.js";

function snakeCase(words: readonly string[]): string {
  return words
    .join("_")
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase();
}

function copied(name: string, expression: string | undefined): string[] {
  return expression === undefined ? [] : [`${name} = ${expression.replaceAll("\r", "")}`];
}

export class TerraformGrant {
  private readonly module: TerraformModule;
  private readonly owner: Block;
  /** The block that states the link. */
  private readonly stater: Block;
  private readonly homeSources: HomeSources;
  private readonly statements: readonly NewStatement[];
  /** The addresses that the grant refers to. */
  private readonly referred: readonly string[];
  /** The `count` that decides whether the grant is needed, and whether what it refers to exists. */
  private readonly count: string | undefined;

  constructor(private readonly site: Site) {
    const { owner, user, sources, stated, repair } = site;
    this.module = new TerraformModule(sources);
    const [own, stater] = [
      this.module.blockAt(owner.span),
      this.module.blockAt(stated) ?? this.module.blockAt(user.span),
    ];
    if (!own || !stater || addressOfBlock(own) !== withoutKeys(owner.address))
      throw new Unfixable(
        `the grant belongs to ${code(owner.address)}, which is not written in this module's \`.tf\` files`,
        grantByHand("where that resource is written"),
      );
    for (const block of [own, stater]) this.module.checkPlain(block);
    [this.owner, this.stater] = [own, stater];
    const partition = this.module.dataSourceLike(this.owner, "aws_partition");
    this.homeSources = {
      partition: partition && `${partition}.partition`,
      region: this.referenceLike(USUAL_SOURCES.region),
      account: this.referenceLike(USUAL_SOURCES.account),
    };
    this.statements = repair.statements.map((each) => this.spelt(each));
    const unknowns = this.statements.flatMap(textsIn).flatMap((text) => text.unknowns);
    this.referred = collect(unknowns, (unknown) => this.addressesOf(unknown));
    this.count = switchOf([
      own,
      stater,
      ...collect([user.alias, ...this.referred], (each) => this.module.blockOf(each)),
    ]);
  }

  /** The places for the grant, best first. */
  ways(): Way[] {
    const { holder, owner } = this.site;
    if (holder) return this.waysForRole(holder);
    if (owner.type === "lambda:function") return [() => this.newPermission()];
    const known = TARGET_POLICIES.get(owner.type);
    if (!known) throw unknownPolicy(owner);
    const { type, argument, attribute } = known.terraform;
    const homes = policyOfTarget(this.site, type);
    if (homes) return homes.map((home) => () => this.joining(home));
    if (attributeOf(this.owner, "policy"))
      throw new Unfixable(
        `the policy of ${code(owner.alias)} is computed, and a second would replace it`,
        grantByHand("to the expression in its `policy`"),
      );
    const statements = [...defaultStatements(this.site, known).map((each) => this.spelt(each)), ...this.statements];
    const fields = { [argument]: this.ownersAttribute(attribute) };
    return [
      () => {
        const made = this.newResource(type, [], () => fields, statements);
        return { ...made, cautions: [...defaultCautions(this.site, known), ...(made.cautions ?? [])] };
      },
    ];
  }

  private waysForRole(holder: Holder): Way[] {
    const homes = inlinePoliciesOf(this.site, holder).map((home) => () => this.joining(home));
    // A role with `inline_policy` blocks deletes every other inline policy each time it is applied.
    const isExclusive = this.owner.blocks.some(({ type, labels }) => [type, ...labels].includes("inline_policy"));
    return [...homes, () => (isExclusive ? this.newInlineBlock() : this.newRolePolicy())];
  }

  /** The data sources have the owner's provider, so they cannot give the region or account of another. */
  private spelt(statement: NewStatement): NewStatement {
    const provider = argumentOf(this.owner, "provider") ?? "aws";
    for (const { source } of textsIn(statement).flatMap(({ unknowns }) => unknowns)) {
      const [isHome, other = "aws"] = /^\$\{\(the provider's (?:region|account)(?:, by (.*))?\)\}$/.exec(source) ?? [];
      if (isHome && other !== provider)
        throw new Unfixable(
          `the grant needs the region or account of ${code(other)}, and belongs to ${code(provider)}`,
          grantByHand("by hand, with that value from a data source of that provider"),
        );
    }
    const spelt = withTexts(inTerraform(statement, this.homeSources), (text) =>
      withIndexes(text, this.site.deployment.resources),
    );
    if (
      attributeOf(this.owner, "region") &&
      textsIn(spelt).some(({ written }) => written.includes(this.homeSources.region))
    )
      throw new Unfixable(
        `the grant needs the region of ${code(this.site.owner.alias)}, which is not its provider's`,
        grantByHand("by hand, with that region written out"),
      );
    return spelt;
  }

  private ownersAttribute(attribute: string): Text {
    return withIndexes(referenceTo(this.site.owner.address, attribute), this.site.deployment.resources);
  }

  /** `usual`, with the name of the module's own data source of that type, or else with a name that is free. */
  private referenceLike(usual: string): string {
    const [, type = "", name = "", attribute = ""] = usual.split(".");
    const address =
      this.module.dataSourceLike(this.owner, type) ?? freeName(`data.${type}.${name}`, (each) => this.module.has(each));
    // Version 6 of the provider deprecates the `name` of `aws_region` for `region`, which earlier versions lack.
    const usesRegion = this.module.hasText(`${address}.region`);
    return `${address}.${usesRegion ? "region" : attribute}`;
  }

  /** What an unknown refers to. Throws if this module has no way to write it, as when it is inside another module or a loop. */
  private addressesOf({ source, refersTo }: Unknown): string[] {
    const [expression, { partition, region, account }] = [source.slice(2, -1), this.homeSources];
    if (["terraform.workspace", partition, region, account].includes(expression)) return [];
    const addresses = addressesIn(expression);
    const hasLoopVariable = /(?<![\w.-])[A-Za-z_][\w-]*(?![\w.(-])/.test(expression.replace(/"[^"]*"/g, ""));
    const isTypedHere = this.module.hasText(expression);
    const isOwnResource =
      refersTo !== undefined && !/^module\./.test(refersTo.address) && !refersTo.attribute?.startsWith("(");
    const isElsewhere = refersTo?.type !== undefined && !isOwnResource && !expression.startsWith("module.");
    if (
      addresses.length === 0 ||
      !addresses.every((address) => this.module.has(address)) ||
      hasLoopVariable ||
      isElsewhere ||
      !(isTypedHere || isOwnResource)
    )
      throw outOfScope(source);
    return addresses;
  }

  /** Throws unless the grant can be written inside a block that is there already. */
  private checkHost(block: Block): void {
    const address = addressOfBlock(block);
    this.module.checkPlain(block);
    if (!this.site.isEditable(block.span.source)) throw notGiven(block.span.source);
    if (argumentOf(block, "count") !== this.count || attributeOf(block, "for_each"))
      throw new Unfixable(
        `${code(address)} does not have the \`count\` of the resources that need the grant`,
        grantByHand("in a policy resource that has their `count`"),
      );
    const culprit = this.referred.find((each) => this.module.leadsTo(each, address));
    if (culprit) throw cycleThrough(culprit);
  }

  /** Adds, after `block`, each data source that the statements need and the module lacks. */
  private proposal(block: Block, { edits, cautions = [] }: Edited, statements: readonly NewStatement[]): Proposal {
    const used = statements.flatMap(textsIn).flatMap(({ unknowns }) => unknowns.map(({ source }) => source));
    const missing = unique(used.flatMap(addressesIn)).filter(
      (each) => each.startsWith("data.") && !this.module.has(each),
    );
    const provider = copied("provider", argumentOf(this.owner, "provider"));
    const added = missing.map((address) => {
      const header = address.replace(/\.([^.]+)/g, ' "$1"');
      return after(block, provider.length > 0 ? blockLines(header, provider) : [`${header} {}`]);
    });
    const { presence } = this.site.repair;
    const isWider = presence.length > 0 && this.count === undefined;
    const own = isWider
      ? [`The grant is always there, though ${code(this.site.user.alias)} needs it only when ${codeList(presence)}.`]
      : [];
    return { source: block.span.source, edits: [...edits, ...added], statements, cautions: [...cautions, ...own] };
  }

  private joining({ policy }: Home): Proposal {
    const block = this.module.blockAt(policy.document.span);
    if (block?.type !== "resource" && block?.type !== "data")
      throw new Unfixable(
        `the policy of ${code(this.site.owner.alias)} is in a local, another module or another file`,
        grantByHand("where that policy is written"),
      );
    const address = addressOfBlock(block);
    const [attacher = block, second] = block.type === "data" ? this.module.usersOf(address) : [];
    if (second)
      throw new Unfixable(
        `${code(address)} is used in other places too`,
        thenRetry("Give this use a document of its own"),
      );
    this.checkHost(block);
    const isSeparate = attacher.type === "resource" && attacher !== this.owner;
    const { edits, cautions }: Edited = isSeparate ? this.waitingFor(addressOfBlock(attacher), block) : { edits: [] };
    return this.proposal(block, { edits: [...edits, ...appendTo(policy, this.statements)], cautions }, this.statements);
  }

  private newInlineBlock(): Proposal {
    this.checkHost(this.owner);
    const name = freeName(snakeCase(wordsFor(this.statements)), (each) =>
      textAt(this.owner.span).includes(`"${each}"`),
    );
    const lines = blockLines("inline_policy", [...attributeLines({ name }), ...policyLines(this.statements)]);
    return this.proposal(this.owner, { edits: [within(this.owner, lines)] }, this.statements);
  }

  private newRolePolicy(): Proposal {
    // A role that is given by its name, a local or a loop may be this one.
    const isAnotherRole = (address: string): boolean =>
      address.startsWith("aws_iam_role.") && address !== this.site.owner.alias;
    const keeper = this.module.blocks.find((block) => {
      const named = addressesIn(argumentOf(block, "role_name") ?? "");
      return block.labels[0] === "aws_iam_role_policies_exclusive" && !(named.length > 0 && named.every(isAnotherRole));
    });
    if (keeper)
      throw new Unfixable(
        `${code(addressOfBlock(keeper))} may delete a new policy of the role`,
        grantByHand("in a new policy, and list that in `policy_names`"),
      );
    const fields = (name: string): Fields => ({ name, role: this.ownersAttribute("id") });
    return this.newResource("aws_iam_role_policy", wordsFor(this.statements).slice(0, 1), fields, this.statements);
  }

  private newPermission(): Proposal {
    const [statement, second] = this.statements;
    const fields = statement && !second ? permissionFields(statement, true) : undefined;
    if (!fields) throw notOnePermission();
    return this.newResource("aws_lambda_permission", wordsFor(this.statements), () => fields, this.statements, false);
  }

  private newResource(
    type: string,
    words: readonly string[],
    fieldsOf: (name: string) => Fields,
    statements: readonly NewStatement[],
    hasPolicy = true,
  ): Proposal {
    const { owner, stater } = this;
    const isTaken = (name: string): boolean =>
      this.module.has(`${type}.${name}`) ||
      this.module.blocks.some((block) => block.labels[0] === type && argumentOf(block, "name") === `"${name}"`);
    const name = freeName([owner.labels[1], ...words.map((word) => snakeCase([word]))].join("_"), isTaken);
    const meta = [
      ...copied("count", this.count),
      ...copied("provider", argumentOf(owner, "provider")),
      ...copied("region", argumentOf(owner, "region")),
    ];
    const body = [
      ...(meta.length > 0 ? [...meta, ""] : []),
      ...attributeLines(fieldsOf(name)),
      ...(hasPolicy ? ["", ...policyLines(statements)] : []),
    ];
    // The new resource goes beside the one that needs it, so that one edit to one file can also make that one wait.
    const { edits, cautions } = this.waitingFor(`${type}.${name}`, stater);
    const block = after(stater, blockLines(`resource "${type}" "${name}"`, body));
    return this.proposal(stater, { edits: [...edits, block], cautions }, statements);
  }

  /** Makes the resource that states the link wait for the grant's, since AWS may test the grant as it creates the link. */
  private waitingFor(address: string, edited: Block): Edited {
    const { stater, module } = this;
    const own = addressOfBlock(stater);
    // A policy or a local may state a link too, but it creates nothing that tests the grant.
    const isPassive = stater.type !== "resource" || own.startsWith("aws_iam_");
    const isEarlier = [addressOfBlock(this.owner), ...this.referred].some((each) => module.leadsTo(each, own));
    if (isPassive || isEarlier || module.leadsTo(own, address)) return { edits: [] };
    const canWait = edited.span.source.path === stater.span.source.path && !module.leadsTo(address, own);
    const edit = canWait ? dependingOn(stater, address) : undefined;
    return edit ? { edits: [edit] } : { edits: [], cautions: [notWaiting(this.site.user.alias, code(address))] };
  }
}
