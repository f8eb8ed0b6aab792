// One side of a comparison: what some files deploy.
import type { BlindSpot, Deployment, Move } from "../deployment/model.js";
import { Identities } from "../policy/identities.js";
import type { Policy } from "../policy/model.js";
import type { Span } from "../support/source.js";
import type { LoadedFile } from "../workspace/files.js";
import { deploymentOf, policiesOf } from "../workspace/load.js";

export interface Side {
  readonly deployment: Deployment;
  /** Those of the resources that the side declares. */
  readonly addresses: ReadonlySet<string>;
  readonly policies: readonly Policy[];
  readonly blindSpots: readonly BlindSpot[];
  readonly identities: Identities;
  /** An address as the new side has it. */
  readonly rename: (address: string) => string;
  /** A unit may have more files than were asked for, and what only those say is left out. */
  readonly includes: (span: Span) => boolean;
}

function moved(address: string, moves: readonly Move[]): string {
  return moves.reduce((current, move) => {
    // The first of a `count` goes by the block's own address.
    const [from = "", to = ""] = [move.from, move.to].map((each) => each.replaceAll("[0]", ""));
    const isUnder = current.startsWith(from) && /^($|[.[])/.test(current.slice(from.length));
    return isUnder && !current.startsWith(`${to}.`) && current !== to ? to + current.slice(from.length) : current;
  }, address);
}

function sideOf(files: readonly LoadedFile[], moves: readonly Move[]): Side {
  const [deployment, sources] = [deploymentOf(files), new Set(files.map(({ source }) => source))];
  const [rename, includes] = [(address: string) => moved(address, moves), ({ source }: Span) => sources.has(source)];
  return {
    deployment,
    addresses: new Set(deployment.resources.declarations.map(({ address }) => address)),
    policies: policiesOf(files),
    blindSpots: deployment.blindSpots.filter(({ span, kind }) => kind !== "value" && includes(span)),
    identities: new Identities(deployment.tests, { rename }),
    rename,
    includes,
  };
}

/** `guessed` are the moves that no template tells of. */
export function sidesOf(
  oldFiles: readonly LoadedFile[],
  newFiles: readonly LoadedFile[],
  guessed: readonly Move[] = [],
): { old: Side; now: Side } {
  const now = sideOf(newFiles, []);
  return { old: sideOf(oldFiles, [...now.deployment.moves, ...guessed]), now };
}
