// From a unit's text to its policies, whatever the format.
import { collect, unique } from "../support/collections.js";
import type { Source } from "../support/source.js";
import { awsExportReader } from "./aws-export/index.js";
import { cloudFormationReader } from "./cloudformation/index.js";
import { documentReader } from "./document/index.js";
import type { Reader, Reading, Unit } from "./reader.js";
import { terraformReader } from "./terraform/index.js";
import { wrappedReader } from "./wrapped/index.js";

const READERS: readonly Reader[] = [
  terraformReader,
  documentReader,
  cloudFormationReader,
  awsExportReader,
  wrappedReader,
];

/** Several readers may take one file, since a YAML file can hold several documents. */
function merge(readings: readonly Reading[]): Reading {
  const [only] = readings;
  if (only && readings.length === 1) return only;
  const all = <T>(pick: (reading: Reading) => readonly T[]): T[] => unique(readings.flatMap(pick));
  return {
    policies: all(({ policies }) => policies),
    faults: all(({ faults }) => faults),
    attachments: all(({ attachments }) => attachments),
    boundaries: all(({ boundaries }) => boundaries),
    roles: all(({ roles }) => roles),
    comments: all(({ comments }) => comments),
    refusals: all(({ refusals }) => refusals),
  };
}

/** Throws `InputError` for a unit that is refused, such as one nested too deeply. */
export function readUnit(unit: Unit): Reading {
  const ask = (isLastResort: boolean): Reading[] =>
    collect(READERS, (reader) =>
      (reader.isLastResort ?? false) === isLastResort && unit.sources.some((source) => reader.isOwn(source))
        ? reader.read(unit)
        : undefined,
    );
  const readings = ask(false);
  return merge(readings.length > 0 ? readings : ask(true));
}

/** The part of a unit's reading that is written in one file. Its roles are those of the whole unit. */
export function partIn(reading: Reading, file: Source): Reading {
  const isHere = ({ source }: { source: Source }): boolean => source === file;
  return {
    policies: reading.policies.filter(isHere),
    faults: reading.faults.filter(({ span }) => isHere(span)),
    attachments: reading.attachments.filter(({ policyArn }) => isHere(policyArn.span)),
    boundaries: reading.boundaries.filter(({ policyArn }) => isHere(policyArn.span)),
    roles: reading.roles,
    comments: reading.comments.filter(isHere),
    refusals: reading.refusals.filter(isHere),
  };
}
