// What a reference to a resource, a data source or a module depends on.
import type { Derivation } from "../../../policy/derivation.js";
import type { Part } from "../../../policy/text.js";
import { stringAt } from "../../../policy/tree.js";
import { attributeMeant, meaningOf } from "../../../reference/aws/references.js";
import { isLabel } from "../../resource-policies.js";
import { knownText } from "../values.js";
import type { BlockInstance } from "./instances.js";

/** Arguments that say how many there are, which the presence of each tells. */
export function isRepetition(name: string): boolean {
  return name === "count" || name === "for_each";
}

function isInput(name: string): boolean {
  return !isRepetition(name) && !/^(depends_on|lifecycle)$/.test(name);
}

export function derivationOfAttribute(instance: BlockInstance, attribute: string | undefined): Derivation {
  const { name: address, type, block } = instance;
  const how = attributeMeant({ type, attribute });
  // A policy document is compared by itself.
  if (type === "aws_iam_policy_document") return { how, address };
  if (block.type === "data")
    return { how: `${type}.${how}`, address, isLookup: true, from: () => [instance.derivation(isInput)] };
  // What a module makes in AWS stays its own, whatever it is called. Other providers' resources compute values.
  const isWanted = (name: string): boolean =>
    type.startsWith("aws") ? name === attribute && !meaningOf({ type, attribute }) : isInput(name);
  return { how, address, from: () => [instance.derivation(isWanted)] };
}

/** For each field of an ARN: the data source's attribute that gives it, and a resource's arguments that choose it. */
const HOMES = {
  partition: { how: "aws_partition.partition", choosers: /^$/ },
  region: { how: "aws_region.region", choosers: /^(provider|region)$/ },
  account: { how: "aws_caller_identity.account_id", choosers: /^(provider|registry_id)$/ },
};

/** Where a resource is deployed. This equals what `data.aws_region` and the like give for the same provider. */
export function homeOf(instance: BlockInstance, field: keyof typeof HOMES, providersCall: string | undefined): Part {
  const { how, choosers } = HOMES[field];
  const from = (): Derivation[] => [instance.derivation((name) => choosers.test(name))];
  const address = field === "partition" ? undefined : providersCall;
  const provider = field === "partition" ? undefined : stringAt(instance.value("provider"));
  const source = `\${(the provider's ${field}${provider ? `, by ${provider.slice(2, -1)}` : ""})}`;
  const own = field === "region" ? knownText(instance.value("region")) : undefined;
  return own ?? { source, isIdentifier: true, derivation: { how, from, address } };
}

/** Whether a module from a registry is for some provider other than AWS's, such as one that only makes names. */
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

/** The outputs of a module that is not in the input. */
export function derivationOfCall(call: BlockInstance): Derivation {
  const isWanted = (name: string): boolean => isInput(name) && !isLabel(name) && name !== "version";
  const from = (): Derivation[] => (isForAnotherProvider(call) ? [call.derivation(isWanted)] : []);
  return { how: "outputs", address: call.name, from };
}
