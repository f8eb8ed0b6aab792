// Writes the grant that a `missing-permission` finding asks for, in the first place where it passes every check.
import type { Finding } from "../../../rules/finding.js";
import type { GrantRepair } from "../../../rules/repairs.js";
import type { Change } from "../../access/compare/changes.js";
import type { NewStatement } from "../../advice/new-statement.js";
import type { Resource } from "../../deployment/resources.js";
import type { Settings } from "../../lint/settings.js";
import { TARGET_POLICIES } from "../../reference/needs/target-policies.js";
import { collect, groupBy, without } from "../../support/collections.js";
import { code } from "../../support/phrases.js";
import type { Source } from "../../support/source.js";
import type { LoadedFile } from "../../workspace/files.js";
import { orUnfixable, Unfixable } from "../edit/edit.js";
import { grantByHand } from "../reasons.js";
import type { Scope, ScopeFile } from "../scope.js";
import { draftOf, type Draft, type LintedFile } from "../verify/draft.js";
import { EditedFile } from "../verify/index.js";
import { freeName, notGiven, notWaiting, type Proposal, type Site, type Way } from "./site.js";
import { TemplateGrant } from "./template.js";
import { TerraformGrant } from "./terraform.js";
import { filesOfUnit, verifyGrant } from "./verify.js";

interface Work {
  readonly scope: Scope;
  readonly draft: Draft;
  readonly settings: Settings;
}

export interface Granted {
  /** The files with the grant added. */
  readonly draft: Draft;
  /** The absolute path of the edited file, which in Terraform need not be the finding's. */
  readonly absolute: string;
  readonly edited: EditedFile<Proposal>;
  readonly changes: readonly Change[];
  readonly cautions: readonly string[];
  /** The other findings that the grant repairs. */
  readonly companions?: readonly Finding[];
}

function editableFile({ scope }: Work, source: Source): ScopeFile | undefined {
  return scope.files.find(({ path, isBroughtIn }) => path === source.path && !isBroughtIn);
}

/** The services that a grant lets in with no condition. */
function unlimitedServices({ statements }: GrantRepair): string[] {
  return collect(statements, ({ principal, keys }) =>
    principal?.type === "Service" && Object.keys(keys).length === 0 ? principal.value.written : undefined,
  );
}

function withFreeSids(statements: readonly NewStatement[], sources: readonly Source[]): NewStatement[] {
  const texts = sources.map(({ text }) => text);
  return statements.map((statement) => {
    if (statement.sid === undefined) return statement;
    const sid = freeName(statement.sid, (each) => texts.some((text) => text.includes(each)));
    texts.push(sid);
    return { ...statement, sid };
  });
}

/** Whether a resource is the unit's own, and not that of a module or stack that it calls. */
export function isOwnResource({ address, alias }: Resource): boolean {
  return address.startsWith(alias);
}

/** `file` is as its own unit reads it, so that no reference in the grant comes from a caller or a parent stack. */
function siteOf(file: LoadedFile, { place }: Finding, repair: GrantRepair, work: Work): Site {
  const { deployment, source, unit } = file;
  const [owner, user] = [repair.owner, repair.user].map((address) => deployment.resources.at(address));
  const holder = deployment.holders.find(({ name, alias }) => (alias ?? name) === repair.owner);
  if (
    !owner ||
    !user ||
    (!repair.isOnTarget && !holder) ||
    ![owner, user].every(isOwnResource)
  )
    throw new Unfixable(
      `${code(repair.owner)} and ${code(repair.user)} are not both made by this template or module`,
      grantByHand(`in the template or module that makes ${code(repair.owner)}`),
    );
  const { unconditioned = [] } = TARGET_POLICIES.get(owner.type) ?? {};
  if (owner.type !== "kms:key" && without(unlimitedServices(repair), unconditioned).length > 0)
    throw new Unfixable(
      "no condition is known that would keep other accounts from using the grant",
      grantByHand("by hand, with a condition that the service's guide gives"),
    );
  const sources = filesOfUnit(work.draft, unit).map((each) => each.source);
  return {
    repair: { ...repair, statements: withFreeSids(repair.statements, sources) },
    deployment,
    owner,
    user,
    holder: repair.isOnTarget ? undefined : holder,
    stated: { source, start: place.start, end: place.end },
    sources,
    isEditable: (each) => editableFile(work, each) !== undefined,
  };
}

function sourceCautions({ repair, user, owner }: Site): string[] {
  const [service] = unlimitedServices(repair);
  if (service)
    return [`${code(service)} can now use ${code(owner.alias)} for any source, since AWS supports no condition there.`];
  const isForAnyBucket = user.type === "s3:bucket" && repair.statements.some(({ keys }) => !("aws:SourceArn" in keys));
  if (!isForAnyBucket || owner.type === "kms:key") return [];
  return [
    `Any bucket of the account can now reach ${code(owner.alias)}. The grant must exist before ${code(user.alias)} does, so only a \`BucketName\` would let it name that bucket.`,
  ];
}

function tryWay(way: Way, site: Site, finding: Finding, unit: string, work: Work): Granted {
  const [proposal, { scope, draft: before, settings }] = [way(), work];
  const absolute = editableFile(work, proposal.source)?.absolute;
  if (!absolute) throw notGiven(proposal.source);
  const edited = new EditedFile(proposal.source.text, [proposal]);
  const after = draftOf(scope, new Map([[absolute, edited.text]]), settings, before);
  const changes = verifyGrant({ before, after, unit }, finding, site, proposal);
  return { draft: after, absolute, edited, changes, cautions: [...(proposal.cautions ?? []), ...sourceCautions(site)] };
}

/** If no place will do, the obstacle is that of the last, which is the one that suits most templates. */
function addAlone({ file }: LintedFile, finding: Request, work: Work): Granted | Unfixable {
  return orUnfixable(() => {
    const { repair } = finding;
    let obstacle = new Unfixable("no policy is known that could take the grant", grantByHand("by hand"));
    // The finding may be in a file that the unit only reads, such as a state machine's definition.
    const own = file.parts?.find(({ deployment }) => deployment.resources.at(repair.owner)) ?? file;
    const site = siteOf(own, finding, repair, work);
    const grant = site.owner.templateType.includes("::") ? new TemplateGrant(site) : new TerraformGrant(site);
    for (const way of grant.ways()) {
      const result = orUnfixable(() => tryWay(way, site, finding, own.unit, work));
      if (!(result instanceof Unfixable)) return result;
      obstacle = result;
    }
    return obstacle;
  });
}

/** A finding that asks for a grant. */
export type Request = Finding & { readonly repair: GrantRepair };

export function isGrant(finding: Finding): finding is Request {
  return finding.repair?.kind === "add-grant";
}

/** A call that names two resources, as `batch:SubmitJob` does, is granted on both at once, or `missing-resource-arn` reports the other. */
function isOfSameCall(own: Request, { repair, actions }: Request): boolean {
  return (
    !repair.isOnTarget && repair.user === own.repair.user && actions.some((action) => own.actions.includes(action))
  );
}

/** The copy of a topic's default statement may let in any service as far as we can tell, so it hides that others need a grant too. */
function isHiddenIn({ draft }: Granted, { repair, place }: Request): boolean {
  const isSame = (each: Finding): boolean =>
    isGrant(each) &&
    each.place.file === place.file &&
    each.repair.owner === repair.owner &&
    each.repair.user === repair.user;
  return repair.isOnTarget && ![...draft.values()].some(({ found }) => found.some(isSame));
}

/** Adds a finding's grant, together with those of any `others` that cannot be added later. */
export function addGrant(
  linted: LintedFile,
  finding: Request,
  others: readonly Finding[],
  work: Work,
): Granted | Unfixable {
  const [alone, { repair }] = [addAlone(linted, finding, work), finding];
  const companions = others
    .filter(isGrant)
    .filter((other) => other !== finding && other.repair.owner === repair.owner)
    .filter((other) => (alone instanceof Unfixable ? isOfSameCall(finding, other) : isHiddenIn(alone, other)));
  if (companions.length === 0) return alone;
  const wanted = [finding, ...companions].flatMap((each) => each.repair.statements);
  const statements = [...groupBy(wanted, (each) => JSON.stringify(each)).values()].map(([first]) => first);
  const isAlike = companions.every((other) => other.repair.presence.join() === repair.presence.join());
  if (!isAlike && statements.length > repair.statements.length)
    return alone instanceof Unfixable
      ? alone
      : new Unfixable(
          `the first policy of ${code(repair.owner)} needs several grants, under different conditions`,
          "Write that policy by hand, with the grant from each finding's help",
        );
  const joint = addAlone(linted, { ...finding, repair: { ...repair, statements } }, work);
  if (joint instanceof Unfixable) return joint;
  const late = without(
    companions.map((other) => other.repair.user),
    [repair.user],
  );
  const cautions = late.map((user) => notWaiting(user, `the policy of ${code(repair.owner)}`));
  return { ...joint, companions, cautions: [...joint.cautions, ...cautions] };
}
