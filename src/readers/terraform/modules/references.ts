import type { Derivation } from "../../../policy/derivation.js";
import type { Part } from "../../../policy/text.js";
import { stringAt } from "../../../policy/tree.js";
import { attributeMeant, meaningOf } from "../../../reference/aws/references.js";
import { isLabel } from "../../resource-policies.js";
import { knownText } from "../values.js";
import type { BlockInstance } from "./instances.js";

/** Whether an argument is `count` or `for_each`. Comparisons skip both, since an instance's presence already covers them. */
export function isRepetition(name: string): boolean {
  return name === "count" || name === "for_each";
}

function isInput(name: string): boolean {
  return !isRepetition(name) && !/^(depends_on|lifecycle)$/.test(name);
}

/** What a reference such as `aws_s3_bucket.x.arn` depends on, so that `diff` can tell whether its value may have changed. */
export function derivationOfAttribute(instance: BlockInstance, attribute: string | undefined): Derivation {
  const { name: address, type, block } = instance;
  const how = attributeMeant({ type, attribute });
  // `diff` compares a policy document's statements separately, so a reference to the document depends only on its address.
  if (type === "aws_iam_policy_document") return { how, address };
  if (block.type === "data")
    return { how: `${type}.${how}`, address, isLookup: true, from: () => [instance.derivation(isInput)] };
  // An AWS resource's ARN or id means the same resource even after a rename, so neither depends on the arguments. Other
  // providers' resources, such as `random_id`, compute their attributes from all their arguments.
  const isWanted = (name: string): boolean =>
    type.startsWith("aws") ? name === attribute && !meaningOf({ type, attribute }) : isInput(name);
  return { how, address, from: () => [instance.derivation(isWanted)] };
}

/** For each ARN field: the data source attribute that gives it (`how`), and the arguments that can change it (`choosers`). */
const HOMES = {
  partition: { how: "aws_partition.partition", choosers: /^$/ },
  region: { how: "aws_region.region", choosers: /^(provider|region)$/ },
  account: { how: "aws_caller_identity.account_id", choosers: /^(provider|registry_id)$/ },
};

/** A resource's partition, region or account. It compares equal to `data.aws_region` and the like for the same provider. */
export function homeOf(instance: BlockInstance, field: keyof typeof HOMES, providersCall: string | undefined): Part {
  const { how, choosers } = HOMES[field];
  const from = (): Derivation[] => [instance.derivation((name) => choosers.test(name))];
  const address = field === "partition" ? undefined : providersCall;
  const provider = field === "partition" ? undefined : stringAt(instance.value("provider"));
  const source = `\${(the provider's ${field}${provider ? `, by ${provider.slice(2, -1)}` : ""})}`;
  const own = field === "region" ? knownText(instance.value("region")) : undefined;
  return own ?? { source, isIdentifier: true, derivation: { how, from, address } };
}

/** Whether a module's `source` shows that it is for a provider other than AWS, as `cloudposse/label/null` does. */
export function isForAnotherProvider(call: BlockInstance): boolean {
  const source = stringAt(call.value("source")) ?? "";
  const provider = /^(?:[\w-]+\.[\w.-]+\/)?[\w-]+\/[\w-]+\/([a-z\d]+)(?:\/\/|$)/.exec(source)?.[1];
  const inRepository = /\/terraform-(null|azurerm|google|random|template|github|kubernetes|helm)-/.test(source);
  return (
    /\/(alicloud|azurerm|google|huaweicloud|tencentcloud)\b/.test(source) ||
    inRepository ||
    (provider !== undefined && !provider.startsWith("aws") && !/^(github\.com|bitbucket\.org)/.test(source))
  );
}

/** What the outputs of an unread module depend on: the module's address and, unless it is for AWS, its arguments. */
export function derivationOfCall(call: BlockInstance): Derivation {
  const isWanted = (name: string): boolean => isInput(name) && !isLabel(name) && name !== "version";
  const from = (): Derivation[] => (isForAnotherProvider(call) ? [call.derivation(isWanted)] : []);
  return { how: "outputs", address: call.name, from };
}
