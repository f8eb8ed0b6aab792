// Reports a resource that uses another without the permission that this takes.
import path from "node:path";
import { linksOf } from "../../src/deployment/links/index.js";
import { whileOn } from "../../src/deployment/links/switches.js";
import type { Link } from "../../src/deployment/links/link.js";
import type { Deployment } from "../../src/deployment/model.js";
import { withoutKeys } from "../../src/deployment/resources.js";
import { collect, unique } from "../../src/support/collections.js";
import type { DeploymentFinding, Rule } from "../rule.js";
import { adviceFor } from "./advice.js";
import { gapIn, type Gap } from "./gaps.js";
import { gapsInGrants } from "./grants.js";
import { MESSAGES, said } from "./messages.js";
import { relatedPlacesOf } from "./related.js";

/** The target as the user's own module or stack sees it, which is the same for every instance and every caller of that module. */
function subjectOf({ from, to }: Link): string | undefined {
  if (!to?.resource) return to?.typed ?? to?.shown;
  const [own, target] = [withoutKeys(from.address), withoutKeys(to.resource.address)];
  const around = own.slice(0, -from.alias.length);
  return own.endsWith(from.alias) && target.startsWith(around) ? target.slice(around.length) : to.resource.alias;
}

function findingFor(gap: Gap, { resources }: Deployment): DeploymentFinding {
  const { link, lacks, isSure } = gap;
  const { help, repair, whyNoRepair } = adviceFor(gap, resources);
  return {
    severity: isSure ? "warning" : "info",
    resource: link.from,
    span: link.span,
    related: relatedPlacesOf(gap),
    subject: subjectOf(link),
    // The help names the role or the target that needs the grant, so equal help in one folder is one edit.
    cause: `${path.dirname(link.span.source.path)} ${help}`,
    actions: unique(lacks.flatMap(({ actions }) => actions)),
    messageId: "missing",
    data: said(gap, help),
    repair,
    whyNoRepair,
  };
}

/** Each thing that a gap says is missing. A holder's grant often repeats what a property has already shown. */
function lacksIn({ link: { caller, to }, lacks }: Gap): string[] {
  const who = typeof caller === "string" ? caller : caller.name;
  return lacks.flatMap(({ actions }) => actions.map((action) => `${who} ${action} ${to?.shown ?? ""}`));
}

function gapsOf(deployment: Deployment): Gap[] {
  const stated = collect(linksOf(deployment).flatMap(whileOn), (link) => gapIn(deployment, link));
  const seen = new Set(stated.flatMap(lacksIn));
  const isNew = (gap: Gap): boolean => {
    const before = seen.size;
    for (const subject of lacksIn(gap)) seen.add(subject);
    return seen.size > before;
  };
  return [...stated, ...gapsInGrants(deployment).filter(isNew)];
}

export const missingPermission: Rule = {
  id: "missing-permission",
  description: "A resource uses another without the permission that this takes",
  severity: "warning",
  messages: MESSAGES,
  checkDeployment: (deployment) => gapsOf(deployment).map((gap) => findingFor(gap, deployment)),
};
