import type { DeploymentBuilder } from "../deployment/builder.js";
import { buildPolicy } from "../policy/build.js";
import { objectNode, stringNode } from "../policy/tree.js";
import type { ImpliedRole } from "../reference/roles/implied.js";
import type { Span } from "../support/source.js";
import { documentAround } from "./statements.js";

/** Gives a role that SAM or Serverless makes its default trust policy. The policy is not linted, since nobody wrote it. */
export function implyTrust(deployment: DeploymentBuilder, holder: string, { service }: ImpliedRole, span: Span): void {
  const statement = objectNode(
    {
      Effect: stringNode("Allow", span),
      Action: stringNode("sts:AssumeRole", span),
      Principal: objectNode({ Service: stringNode(service, span) }, span),
    },
    span,
  );
  const origin = { name: `${holder}/trust`, kind: "trust", syntax: { format: "json" } } as const;
  deployment.trust(holder, [buildPolicy(documentAround(statement), origin)]);
}
