// One side of a comparison (old or new): what its files deploy, with old addresses translated to their new names.
import type { BlindSpot, Deployment, Move } from "../deployment/model.js";
import { Identities } from "../policy/identities.js";
import type { Policy } from "../policy/model.js";
import type { Span } from "../support/source.js";
import type { LoadedFile } from "../workspace/files.js";
import { deploymentOf, policiesOf } from "../workspace/load.js";

export interface Side {
  readonly deployment: Deployment;
  /** The addresses of the resources that this side declares, such as `aws_iam_role.app`. */
  readonly addresses: ReadonlySet<string>;
  readonly policies: readonly Policy[];
  readonly blindSpots: readonly BlindSpot[];
  readonly identities: Identities;
  /** Translates an address to the one that it has on the new side, by following `moved` blocks and guessed renames. */
  readonly rename: (address: string) => string;
  /** Whether a span is in one of the files being compared. What comes only from the unit's other files is left out. */
  readonly includes: (span: Span) => boolean;
}

function moved(address: string, moves: readonly Move[]): string {
  return moves.reduce((current, move) => {
    // We address the first instance of a `count` block without its index, so `[0]` is dropped from both ends of a move.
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

/** Builds both sides. `guessed` are renames that we inferred, in addition to the `moved` blocks that the new side declares. */
export function sidesOf(
  oldFiles: readonly LoadedFile[],
  newFiles: readonly LoadedFile[],
  guessed: readonly Move[] = [],
): { old: Side; now: Side } {
  const now = sideOf(newFiles, []);
  return { old: sideOf(oldFiles, [...now.deployment.moves, ...guessed]), now };
}
