// Lists the values that a module hands to something that grants access in a way that we do not read.
import type { Node } from "../../policy/tree.js";
import { collect } from "../../support/collections.js";
import { textAt } from "../../support/source.js";
import type { Block } from "../syntax/hcl/ast.js";
import type { Module } from "./modules/module.js";

/** Matches the Cloud Control provider's types that attach a policy to something else. */
const CLOUD_CONTROL_GRANT = /^awscc_\w+_policy$/;
/** Matches the AWS CLI's commands that grant access. */
const GRANTING_COMMAND = /\b(add-permission|(put|attach)-[a-z-]*policy|set-(queue|topic)-attributes|create-grant)\b/;

function isGrantingProvisioner({ type, span }: Block): boolean {
  return type === "provisioner" && GRANTING_COMMAND.test(textAt(span));
}

function mayMakeGrants({ type, labels: [resourceType = ""], blocks }: Block): boolean {
  return type === "resource" && (CLOUD_CONTROL_GRANT.test(resourceType) || blocks.some(isGrantingProvisioner));
}

export function handedOverBy(module: Module): Node[] {
  return collect(module.configuration.blocks.filter(mayMakeGrants), (block) => {
    const instances = module.instancesOf(block);
    return instances && [...instances.all.map((instance) => instance.asObject()), ...(instances.metaArguments() ?? [])];
  });
}
