// Guards that a statement's calls could never meet. One flag serves a whole repository, and may not suit them all.
import { arnPattern } from "../../access/resources/arn.js";
import { narrowsValues } from "../../access/conditions/guards.js";
import { serviceIn } from "../../reference/aws/service-principals.js";
import { allValuesAre } from "../../policy/conditions.js";
import type { Statement } from "../../policy/model.js";
import type { Text } from "../../policy/text.js";
import { resourcelessCallsOf } from "../../reference/calls/resourceless.js";
import type { Action } from "../../reference/aws/types.js";
import { code, codeList } from "../../support/phrases.js";
import { hasWildcard } from "../../support/wildcard.js";
import { Unfixable } from "../edit/edit.js";

/** `ecs-tasks` is a principal of the service whose ARNs say `ecs`. */
function familyOf(service: string): string[] {
  return service.split(/[.-]/);
}

export function checkServices(
  { conditions }: Statement,
  trusted: readonly (readonly string[])[],
  wanted: readonly string[],
): void {
  if (wanted.some(hasWildcard)) return;
  const names = wanted.map((principal) => serviceIn(principal) ?? principal);
  const shutOut = trusted.find((own) => !own.some((principal) => names.includes(serviceIn(principal) ?? "")));
  if (shutOut) {
    const services = shutOut.map((principal) => serviceIn(principal) ?? "");
    throw new Unfixable(
      `a role that it passes trusts only ${codeList(services)}, which \`--passed-to-service\` does not name`,
    );
  }
  const associated = conditions
    .filter((condition) => condition.name === "iam:associatedresourcearn" && narrowsValues(condition))
    .flatMap(({ values }) => values.map((value) => arnPattern(value).service));
  if (associated.length > 0 && associated.every((service) => service && !names.flatMap(familyOf).includes(service)))
    throw new Unfixable(
      "its test of `iam:AssociatedResourceArn` is for another service than `--passed-to-service` names",
    );
}

/** Only `*` allows a call that names no resource, and the policy does not show whether the holder makes one. */
export function checkResourceless(action: Action, resource: Text | undefined): void {
  const found = !resource || resource.masked === "*" ? resourcelessCallsOf(action) : undefined;
  if (found)
    throw new Unfixable(
      `a tag condition on ${code(action.id)} would stop ${found.calls}. If the holder makes no such calls, write an ARN in place of \`*\``,
    );
}

export function checkForwarded({ conditions }: Statement): void {
  const isDirectOnly = conditions.some(
    (condition) =>
      condition.name === "aws:viaawsservice" && narrowsValues(condition) && allValuesAre(condition, "false"),
  );
  if (isDirectOnly)
    throw new Unfixable("the statement allows only direct calls, and the guards allow only a service's");
}
