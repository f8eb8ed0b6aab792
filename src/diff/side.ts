// One side of a comparison (old or new): what its files deploy. A renamed resource goes by its new name on both sides.
import { holdingsOf } from "../deployment/holdings.js";
import { isExternal, type BlindSpot, type Deployment, type Move } from "../deployment/model.js";
import { Identities } from "../policy/identities.js";
import type { Policy } from "../policy/model.js";
import { collect } from "../support/collections.js";
import { code } from "../support/phrases.js";
import type { Span } from "../support/source.js";
import type { LoadedFile } from "../workspace/files.js";
import { deploymentOf, policiesOf } from "../workspace/load.js";
import { comparedByCallers } from "./remote-calls.js";
import { renamerOf, type AwsName, type Rename } from "./renames/map.js";
import { isOfComparedGrant } from "./resources/grant-spots.js";

export interface Side {
  readonly deployment: Deployment;
  /** The addresses of the resources that this side declares, such as `aws_iam_role.app`. */
  readonly addresses: ReadonlySet<string>;
  /** The policies to compare by their statements. AWS managed policies are not among them, but are with their attachments. */
  readonly policies: readonly Policy[];
  readonly blindSpots: readonly BlindSpot[];
  readonly identities: Identities;
  /** Gives the Terraform address or logical id that a resource has in the new version, from `moved` blocks and guessed renames. */
  readonly rename: (address: string) => string;
  /** The functions and state machines whose name in AWS changed with their address. */
  readonly awsNames: readonly AwsName[];
  /** Whether this text is in a file being compared. Access that comes only from the module's other files is not reported. */
  readonly includes: (span: Span) => boolean;
}

/** A blind spot's cause names its resource, and a comparison matches blind spots by their causes. */
function withNewNames(spot: BlindSpot, rename: Side["rename"]): BlindSpot {
  const cause = spot.cause.replace(/`([^`]+)`/g, (text, name: string) =>
    rename(name) === name ? text : code(rename(name)),
  );
  return cause === spot.cause ? spot : { ...spot, cause };
}

function sideOf(
  files: readonly LoadedFile[],
  compared: ReadonlySet<Span>,
  moves: readonly Move[] = [],
  guessed: readonly Rename[] = [],
): Side {
  const [deployment, sources] = [deploymentOf(files), new Set(files.map(({ source }) => source))];
  const rename = renamerOf(moves, guessed);
  const includes = ({ source }: Span): boolean => sources.has(source);
  const attached = new Set(
    deployment.holders
      .flatMap(holdingsOf)
      .filter(isExternal)
      .flatMap(({ policies }) => policies),
  );
  const supplied = deployment.supplied.filter((policy) => !attached.has(policy) && includes(policy.document.span));
  return {
    deployment,
    addresses: new Set(deployment.resources.declarations.map(({ address }) => address)),
    policies: [...policiesOf(files), ...supplied],
    blindSpots: deployment.blindSpots
      .filter(({ span, kind }) => kind !== "value" && includes(span))
      .filter((spot) => !isOfComparedGrant(spot, deployment))
      .map((spot) => (spot.varying && compared.has(spot.span) ? { ...spot, derivation: spot.varying } : spot))
      .map((spot) => withNewNames(spot, rename)),
    identities: new Identities(deployment.tests, { rename }),
    rename,
    awsNames: collect(guessed, ({ awsName }) => awsName),
    includes,
  };
}

/** Builds both sides. `guessed` are renames that we inferred, in addition to the `moved` blocks that the new side declares. */
export function sidesOf(
  oldFiles: readonly LoadedFile[],
  newFiles: readonly LoadedFile[],
  guessed: readonly Rename[] = [],
): { old: Side; now: Side } {
  const compared = comparedByCallers({ old: oldFiles, now: newFiles });
  const now = sideOf(newFiles, compared);
  return { old: sideOf(oldFiles, compared, now.deployment.moves, guessed), now };
}
