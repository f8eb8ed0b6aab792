// What a query returns: plain data, which `--format json` prints. Its fields are a public API: see schemas/reports/query.schema.json.
import type { HolderType } from "../deployment/model.js";

export interface Located {
  readonly file: string;
  readonly line: number;
}

/** Something that an answer depends on. `reason` completes "It depends on ...", and quotes the user's text in backticks. */
export interface Doubt extends Located {
  readonly reason: string;
}

/** `policy` is an identity policy that nothing in the paths holds. `principal` is outside the paths, and named in a policy. */
export type ActorType = HolderType | "policy" | "principal";

/** One statement, as its author wrote it. For text that the user did not write, the place is the line that brings it in. */
export interface ShownStatement extends Located {
  readonly effect: "Allow" | "Deny";
  readonly sid?: string | undefined;
  /** The statement's policy in words, such as "AWS's `ReadOnlyAccess`" or "the resource policy `Sharing`". */
  readonly from: string;
  readonly actions?: readonly string[] | undefined;
  readonly notActions?: readonly string[] | undefined;
  readonly resources?: readonly string[] | undefined;
  readonly notResources?: readonly string[] | undefined;
  /** The `Condition` block: `{ operator: { key: [values] } }`. */
  readonly conditions: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>>;
  /** Each condition as a clause, such as "`aws:SourceIp` is `192.0.2.0/24`". */
  readonly when: readonly string[];
}

export type Decision = "allowed" | "depends";

/** Someone who is allowed what was asked, or may be. */
export interface QueryAnswer extends Located {
  /** The holder's address, or the principal as the policy names it. Holders in different files may share an address. */
  readonly holder: string;
  readonly type: ActorType;
  readonly decision: Decision;
  /** The roles that are assumed on the way, in order. */
  readonly via: readonly string[];
  /** The actions that the decision is about. A pattern such as `s3:Get*` stands for all of the actions that it matches. */
  readonly actions: readonly string[];
  /** Resources on which the decision holds. There may be others. */
  readonly resources: readonly string[];
  readonly statements: readonly ShownStatement[];
  readonly causes: readonly Doubt[];
}

/** AWS's access levels, lowest first. `Tagging` counts as `write`. */
export const LEVELS = ["list", "read", "write", "permissions"] as const;

export type Level = (typeof LEVELS)[number];

/** Someone who can assume a role, or may be able to. */
export interface Assumer {
  readonly name: string;
  /** `account` is the role's own account: any identity there that has `sts:AssumeRole` on the role. */
  readonly kind: "holder" | "service" | "account" | "outside";
  /** For a holder, its `id`. */
  readonly id?: number | undefined;
  readonly decision: Decision;
  /** The trust policy's conditions, each as a clause. */
  readonly when: readonly string[];
}

export interface HolderFinding extends Located {
  readonly rule: string;
  readonly severity: "error" | "warning" | "info";
  readonly message: string;
}

export interface HolderSummary extends Located {
  /** Tells apart the holders of one report. */
  readonly id: number;
  readonly holder: string;
  readonly type: Exclude<ActorType, "principal">;
  /** The holder's name in AWS, if the files set it. */
  readonly name?: string | undefined;
  readonly isAdministrator: boolean;
  readonly assumedBy: readonly Assumer[];
  /** The addresses of the resources that run as the holder. */
  readonly workloads: readonly string[];
  /** How many actions the holder's own policies allow, or may, on some resource. */
  readonly actionCount: number;
  /** For each service's prefix, the highest level among those actions. */
  readonly services: Readonly<Record<string, Level>>;
  /** The statements of the holder's identity policies that have an effect, riskiest first, and then its `Deny` statements. */
  readonly statements: readonly ShownStatement[];
  /** The names of its permissions boundaries. */
  readonly boundaries: readonly string[];
  /** What may give the holder more than is shown, such as a managed policy that is not in the paths. */
  readonly unseen: readonly Doubt[];
  /** The lint's findings on the holder's policies. Only the HTML page has them. */
  readonly findings?: readonly HolderFinding[] | undefined;
}

export interface QueryReport {
  readonly version: 1;
  readonly question: {
    readonly paths: readonly string[];
    readonly actions: readonly string[];
    readonly resources: readonly string[];
    readonly holders: readonly string[];
    readonly context: Readonly<Record<string, readonly string[]>>;
  };
  /** How many holders were asked about. */
  readonly asked: number;
  readonly answers: readonly QueryAnswer[];
  /** Given when the question names no action and no resource. The HTML page always has it, for the holders in the answers. */
  readonly holders?: readonly HolderSummary[] | undefined;
  /** The SCPs and RCPs in the paths, which the answers count. */
  readonly organizationPolicies?: readonly (Located & { readonly name: string })[] | undefined;
  /** What was not read and may define more holders, such as a module that is not downloaded. */
  readonly unseen: readonly Doubt[];
}
