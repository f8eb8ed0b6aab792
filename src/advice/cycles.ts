// Says whether a statement can refer to a resource without a dependency cycle. `fix` asks the file itself before it writes.
import type { Deployment, Holder } from "../deployment/model.js";
import type { Resource, ResourceDeclaration } from "../deployment/resources.js";
import { addressesOf, settingsIn, workloadsOf } from "../deployment/workloads.js";
import type { Statement } from "../policy/model.js";
import { unknownsIn } from "../policy/tree.js";
import { collect, memoize, memoizeWeakly, unique } from "../support/collections.js";
import { contains, textAt, type Span } from "../support/source.js";
import { triggersOf } from "./candidates.js";
import { leadsTo, type Dependencies } from "./dependencies.js";

/** A resource that waits for a policy which it does not use. The wait can pass to the `heirs`, which do use the policy. */
export interface Wait {
  readonly waiter: string;
  readonly policy: string;
  readonly heirs: readonly string[];
}

function awaitedBy({ span }: Resource): string[] {
  return /DependsOn"?:\s*(\[[^\]]*\]|(?:-\s*\S+\s*)+|\S+)/.exec(textAt(span))?.[1]?.match(/\w+/g) ?? [];
}

const referredByAll = memoizeWeakly(({ metaArguments }: ResourceDeclaration) =>
  addressesOf({ unknowns: collect(metaArguments?.() ?? [], unknownsIn) }),
);

function referredBy(resource: Resource): string[] {
  return unique([
    ...collect(settingsIn(resource), ({ value }) => addressesOf(value)),
    ...referredByAll(resource.declaration),
  ]);
}

const dependenciesIn = memoizeWeakly((deployment: Deployment): Dependencies =>
  memoize((address: string) => {
    const resource = deployment.resources.at(address);
    // SAM and the Serverless Framework write a function's S3 event into the bucket, and the deployment leaves that out.
    const functions =
      resource?.templateType === "AWS::S3::Bucket" ? deployment.resources.ofType("lambda:function") : [];
    const notified = functions.filter((each) => resource && triggersOf(deployment, each).includes(resource));
    return resource ? [...referredBy(resource), ...awaitedBy(resource), ...notified.map((each) => each.address)] : [];
  }),
);

/** The address of the Terraform data source that a span is in. The resources that use the document stand for it. */
function documentAround({ source, start }: Span): string | undefined {
  const headers = source.path.endsWith(".tf") ? source.text.slice(0, start).match(/^\w.*\{/gm) : undefined;
  return /^data\s+"(\w+)"\s+"([\w-]+)"/
    .exec(headers?.at(-1) ?? "")
    ?.slice(1)
    .join(".");
}

/** The addresses of the resources whose text has the span, or uses the Terraform data source that has it. */
const ownersIn = memoizeWeakly(({ resources }: Deployment) =>
  memoizeWeakly((span: Span): string[] => {
    const document = documentAround(span);
    const isAround = (each: Span): boolean =>
      document ? textAt(each).includes(`${document}.`) : each.source === span.source && contains(each, span);
    return collect(resources.declarations, (each) => (isAround(each.span) ? each.address : undefined));
  }),
);

/** The cycle that a reference to `address` would make: none, one that only a needless `DependsOn` closes, or a `closed` one. */
export function cycleThrough(
  deployment: Deployment,
  holder: Holder,
  { node: { span } }: Statement,
  address: string,
): Wait | "closed" | undefined {
  const [{ resources }, dependencies] = [deployment, dependenciesIn(deployment)];
  const around = ownersIn(deployment)(span);
  // The Serverless Framework's statements are in no resource's text, and go into the role that it makes.
  const owners = around.length > 0 ? around : collect([holder], ({ alias }) => alias);
  const owner = owners.find((each) => leadsTo(dependencies, address, each));
  if (owner === undefined) return undefined;
  const [waiter, policy] = [resources.at(address), resources.at(owner)];
  if (!waiter || !policy || !/^AWS::IAM::\w*Policy$/.test(policy.templateType) || policy.presence.length > 0)
    return "closed";
  const freed: Dependencies = (each) => dependencies(each).filter((next) => each !== address || next !== owner);
  const users = unique(workloadsOf(deployment, holder).map((each) => each.owner));
  if (users.includes(waiter) || referredBy(waiter).includes(owner) || leadsTo(freed, address, owner)) return "closed";
  const heirs = users.filter((each) => leadsTo(freed, each.address, address) && !leadsTo(freed, each.address, owner));
  return { waiter: waiter.alias, policy: policy.alias, heirs: heirs.map(({ alias }) => alias) };
}
