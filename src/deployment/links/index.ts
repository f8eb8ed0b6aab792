// Lists how a unit's resources use each other.
import { LINK_KINDS } from "../../reference/needs/index.js";
import { collect, memoizeWeakly } from "../../support/collections.js";
import type { Deployment } from "../model.js";
import { apiLinks } from "./apis.js";
import { containerLinks } from "./containers.js";
import { eventTargetLinks } from "./event-targets.js";
import { firehoseLinks } from "./firehose.js";
import { functionLogLinks } from "./function-logs.js";
import { keyLinksOf } from "./keys.js";
import type { Link } from "./link.js";
import { logBucketLinks } from "./log-buckets.js";
import { pipelineLinks } from "./pipelines.js";
import { replicationLinks } from "./replication.js";
import { isLetInByDefault } from "./own-policies.js";
import { withSources } from "./sources.js";
import { stateMachineLinks } from "./state-machines.js";
import { wiredLinks } from "./wired.js";

/** The finders of the links that take more than a property or two to see. */
const FINDERS: readonly ((deployment: Deployment) => Link[])[] = [
  functionLogLinks,
  containerLinks,
  stateMachineLinks,
  pipelineLinks,
  eventTargetLinks,
  firehoseLinks,
  replicationLinks,
  apiLinks,
  logBucketLinks,
];

export const linksOf = memoizeWeakly((deployment: Deployment): readonly Link[] => {
  if (deployment.resources.declarations.length === 0) return [];
  const direct = withSources(deployment.resources, [
    ...collect(LINK_KINDS, (kind) => wiredLinks(deployment, kind)),
    ...collect(FINDERS, (find) => find(deployment)),
  ]);
  const needingGrants = direct.filter((link) => !isLetInByDefault(deployment, link));
  return [...needingGrants, ...collect(direct, (link) => keyLinksOf(deployment, link))];
});
