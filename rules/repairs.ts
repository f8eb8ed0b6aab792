// The repairs that rules propose for their findings, as plain data. `src/fix` turns each repair into edits.
import type { Wait } from "../src/advice/cycles.js";
import type { NewStatement } from "../src/advice/new-statement.js";
import type { Clue } from "../src/advice/services.js";
import type { Spelt } from "../src/advice/spelling.js";
import type { Value } from "../src/policy/model.js";
import type { Presence } from "../src/policy/presence.js";
import { unknownPart, type Text } from "../src/policy/text.js";

export interface MissingArn {
  readonly resourceType: string;
  readonly arn: Text;
  /** The index of the statement to add the ARN to. Undefined if the ARN needs a new statement. */
  readonly home: number | undefined;
}

/** Takes one entry of `Action` off `*`, and grants it on named resources. */
export interface Move {
  readonly entry: string;
  /** The actions to write in place of the entry, if fewer will do. */
  readonly actions?: readonly string[] | undefined;
  readonly resources: readonly Spelt[];
  /** What messages call the resources. */
  readonly names: readonly string[];
  /** The actions of a wildcard that stay on the statement's present resources. */
  readonly staying: readonly string[];
  /** The `DependsOn` entries that have to move, or else the resources would close a cycle. */
  readonly waits: readonly Wait[];
}

/** Statements that a role, or the target of a link, has to be given. `fix` chooses the policy, or makes one. */
export interface GrantRepair {
  readonly kind: "add-grant";
  readonly statements: readonly NewStatement[];
  /** The logical id or address of the role or, with `isOnTarget`, of the function, queue, topic, bucket or key. */
  readonly owner: string;
  readonly isOnTarget: boolean;
  /** The logical id or address of the resource that needs the grant. */
  readonly user: string;
  /** The conditions under which the grant is needed. */
  readonly presence: Presence;
}

/** Sets a property of a Lambda permission, such as `SourceArn`. `permission` is its logical id or address. */
export interface SourceRepair {
  readonly kind: "name-source";
  readonly permission: string;
  readonly property: string;
  readonly value: Text;
}

/** A repair whose values are inferred from the rest of the deployment. `fix` makes it only with `--infer`. */
export interface Inference {
  readonly repair: StatementRepair;
  /** A sentence that says what the values rest on, and what the user should check, as the code may use more than the input shows. */
  readonly basis: string;
}

export type Repair = StatementRepair | GrantRepair;

/** A proposed change to a statement. `entry` is an index into the `Action` list of the finding's statement, `condition` into its conditions. */
export type StatementRepair =
  | {
      readonly kind: "passed-to-service";
      /** For each role whose trust policy is known in full, the services that it trusts. */
      readonly trusted: readonly (readonly string[])[];
      /** The services that the statement points to. A value from the user that suits none of them may be refused. */
      readonly clues: readonly Clue[];
      /** In an inference, the values to write in place of the user's. */
      readonly inferred?: readonly string[];
    }
  | {
      readonly kind: "grant-guards";
      readonly needsAwsResource: boolean;
      readonly needsViaService: boolean;
      readonly clues: readonly Clue[];
      readonly inferred?: readonly string[];
    }
  | { readonly kind: "name-roles"; readonly arns: readonly Text[] }
  | { readonly kind: "tag-condition" }
  | {
      readonly kind: "name-resources";
      readonly moves: readonly Move[];
      /** The statement's other actions on the same resources. They move only if all of `moves` do. */
      readonly companions: readonly Move[];
    }
  | {
      readonly kind: "add-conditions";
      readonly conditions: readonly { operator: string; key: string; values: readonly string[] }[];
    }
  | { readonly kind: "add-arns"; readonly actions: readonly string[]; readonly arns: readonly MissingArn[] }
  | {
      readonly kind: "correct-value";
      /** The file offset of the resource, principal or condition value to replace. `written` is its present text. */
      readonly start: number;
      readonly written: string;
      readonly corrected: Text;
    }
  | {
      readonly kind: "move-actions";
      readonly moves: readonly { readonly action: string; readonly to: Destination }[];
      /** The indexes of the resources that no action of the statement takes, which are dropped too. */
      readonly unused: readonly number[];
      readonly widens: boolean;
    }
  | {
      readonly kind: "replace-resource";
      /** The index of the resource that `arns` replace. Undefined if they are only added. */
      readonly resource: number | undefined;
      readonly arns: readonly Text[];
      readonly widens: boolean;
    }
  | { readonly kind: "add-action"; readonly name: string }
  | { readonly kind: "rename-action"; readonly entry: number; readonly name: string }
  | { readonly kind: "remove-name"; readonly entry: number }
  | SourceRepair
  | { readonly kind: "like-operator"; readonly condition: number; readonly name: string };

/** Where an action goes that its statement can never match. Numbers are indexes into the statements, or their conditions. */
export type Destination =
  | { readonly kind: "nowhere" }
  | { readonly kind: "statement"; readonly index: number }
  /** The action stays, and its statement gains ARNs that no other action takes. */
  | { readonly kind: "beside"; readonly arns: readonly Text[] }
  /** A copy of the statement, with other resources, without some conditions, with one key replaced, or for some S3 prefixes. */
  | {
      readonly kind: "own";
      readonly arns?: readonly Text[];
      readonly without?: readonly number[];
      readonly key?: { readonly condition: number; readonly name: string };
      readonly prefixes?: readonly Text[];
    };

/** Copies a text without its unknowns' links to variables and resources, which would keep the whole unit in memory. */
export function detached({ written, masked, unknowns }: Text): Text {
  return { written, masked, unknowns: unknowns.map(({ source }) => unknownPart(source)) };
}

export function correction({ span, written }: Value, corrected: Text | undefined): StatementRepair | undefined {
  return corrected && { kind: "correct-value", start: span.start, written, corrected: detached(corrected) };
}

/** The service names and tags that `fix` writes into new conditions. The user supplies them; we never guess. */
export interface FixValues {
  tag?: Record<string, string>;
  /** Tags to use instead of `tag` for the actions of one service, keyed by its prefix, such as `ec2`. */
  tagByService?: Record<string, Record<string, string>>;
  passedToService?: string[];
  viaService?: string[];
}

export function missingValues(
  repair: Repair,
  { passedToService = [], viaService = [], tag = {}, tagByService = {} }: FixValues,
): Exclude<keyof FixValues, "tagByService">[] {
  if ("inferred" in repair) return [];
  if (repair.kind === "passed-to-service" && passedToService.length === 0) return ["passedToService"];
  if (repair.kind === "grant-guards" && repair.needsViaService && viaService.length === 0) return ["viaService"];
  return repair.kind === "tag-condition" && Object.keys({ ...tag, ...tagByService }).length === 0 ? ["tag"] : [];
}

interface Repairs {
  readonly repair?: Repair | undefined;
  readonly inference?: Inference | undefined;
}

/** Whether a finding has a repair that needs no values but `values`. */
export function mayBeRepaired({ repair, inference }: Repairs, values: FixValues): boolean {
  return inference !== undefined || (repair !== undefined && missingValues(repair, values).length === 0);
}

/** What a finding's `repair` rests on, if `fix` has put the inferred repair there in order to try it. */
export function basisOf({ repair, inference }: Repairs): string | undefined {
  return repair === inference?.repair ? inference?.basis : undefined;
}

const ADDS_ACCESS: Repair["kind"][] = [
  "add-grant",
  "add-arns",
  "add-action",
  "rename-action",
  "correct-value",
  "like-operator",
];

export function addsAccess(repair: Repair): boolean {
  return "widens" in repair ? repair.widens : ADDS_ACCESS.includes(repair.kind);
}

/** Whether the finding's repair only removes dead entries whose purpose another statement meets. */
export function isTidying(repair: Repair | undefined): boolean {
  return repair?.kind === "move-actions" && repair.moves.every(({ to }) => to.kind === "nowhere");
}
