// Reads a unit in any format: offers it to each reader, then reports any statement that all of the readers missed.
import type { Source } from "../support/source.js";
import { awsExportReader } from "./aws-export/index.js";
import { cdkReader } from "./cdk/index.js";
import { cloudFormationReader } from "./cloudformation/index.js";
import { documentReader } from "./document/index.js";
import { eksctlReader } from "./eksctl/index.js";
import { Filling } from "./given.js";
import { kubernetesReader } from "./kubernetes/index.js";
import { passOverLeftovers } from "./leftovers.js";
import { Collector, type Reader, type Reading, type Unit } from "./reader.js";
import { planReader, terraformReader } from "./terraform/index.js";
import { wrappedReader } from "./wrapped/index.js";

/** Each document of a file goes to the first reader in this list that takes it, so the order matters. */
const READERS: readonly Reader[] = [
  terraformReader,
  cdkReader,
  documentReader,
  cloudFormationReader,
  planReader,
  eksctlReader,
  kubernetesReader,
  awsExportReader,
  wrappedReader,
];

/** Reads a unit's policies and deployment. Throws `InputError` for a unit that we refuse, such as one nested too deeply. */
export function readUnit(unit: Unit): Reading {
  const into = new Collector(unit.given && new Filling(unit.given));
  // A Terraform file with no IAM in it is still read if its module has some, so it gets the same findings when linted alone.
  const isOwn = (reader: Reader): boolean =>
    unit.sources.some((source) => reader.isOwn(source)) ||
    (reader === terraformReader && (unit.neighbours?.() ?? []).some((source) => reader.isOwn(source)));
  READERS.some((reader) => isOwn(reader) && reader.read(unit, into));
  for (const source of unit.sources) passOverLeftovers(source, into);
  const { policies, faults, undeployed, deployers, unread, comments, refusals } = into;
  return { policies, faults, undeployed, deployers, unread, comments, refusals, deployment: into.deployment.finish() };
}

/** The part of a unit's reading that is written in one file. */
export function partIn(reading: Reading, file: Source): Reading {
  const isHere = ({ source }: { source: Source }): boolean => source === file;
  return {
    policies: reading.policies.filter(isHere).sort((a, b) => a.document.span.start - b.document.span.start),
    faults: reading.faults.filter(({ span }) => isHere(span)),
    undeployed: reading.undeployed.filter(isHere),
    deployers: reading.deployers.filter(isHere),
    unread: reading.unread.filter(({ span }) => isHere(span)),
    deployment: reading.deployment,
    comments: reading.comments.filter(isHere),
    refusals: reading.refusals.filter(isHere),
  };
}
