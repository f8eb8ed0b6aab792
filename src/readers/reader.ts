import { DeploymentBuilder } from "../deployment/builder.js";
import { NO_DEPLOYMENT, type Deployment } from "../deployment/model.js";
import type { Derivation } from "../policy/derivation.js";
import type { Policy, PolicyKind } from "../policy/model.js";
import { GRANT_SERVICES } from "../reference/calls/denials.js";
import { code } from "../support/phrases.js";
import type { Source, Span } from "../support/source.js";
import type { Filling, Given } from "./given.js";
import type { SyntaxFault } from "./syntax/fault.js";

/** Something that holds or makes policies, and was passed over. */
export interface Unread {
  readonly span: Span;
  /** The same words for all of a kind, since the summary lists files under them. */
  readonly reason: string;
}

/** What a unit, or one file of it, holds. */
export interface Reading {
  readonly policies: readonly Policy[];
  /** Policies that do not parse. */
  readonly faults: readonly Pick<SyntaxFault, "message" | "cause" | "span">[];
  /** Policies that can never be deployed, and so are not judged. */
  readonly undeployed: readonly Span[];
  /** What deploys policies that are written, and so reported, in another file. */
  readonly deployers: readonly Span[];
  readonly unread: readonly Unread[];
  /** That of the whole unit. */
  readonly deployment: Deployment;
  /** Comments that mention `policy-lint-ignore`. */
  readonly comments: readonly Span[];
  /** Files that are past a limit, in a unit whose others could be read. */
  readonly refusals: readonly { readonly source: Source; readonly reason: string }[];
}

export const NO_READING: Reading = {
  policies: [],
  faults: [],
  undeployed: [],
  deployers: [],
  unread: [],
  deployment: NO_DEPLOYMENT,
  comments: [],
  refusals: [],
};

/** A reading while it is made. */
export class Collector {
  readonly policies: Policy[] = [];
  readonly faults: SyntaxFault[] = [];
  readonly undeployed: Span[] = [];
  readonly deployers: Span[] = [];
  readonly unread: Unread[] = [];
  readonly deployment = new DeploymentBuilder();
  readonly comments: Span[] = [];
  readonly refusals: Reading["refusals"][number][] = [];
  /** Text that a reader has understood, and that is in no policy: a branch that is never taken, or a plan's old state. */
  readonly understood: Span[] = [];
  /** Resources that give access without a policy document, such as a function's permission. */
  readonly permissions: Span[] = [];

  constructor(readonly filling?: Filling) {}

  /** What such a resource gives is not worked out, so it is a blind spot. */
  addPermission({ name, type, span }: { name: string; type: string; span: Span }, derivation: () => Derivation): void {
    this.permissions.push(span);
    const direction = type === "aws_organizations_policy_attachment" ? "takes" : "gives";
    const cause = `what ${code(name)} ${direction === "takes" ? "limits" : "grants"}`;
    const services = GRANT_SERVICES.filter(([, types]) => types.test(type)).map(([service]) => service);
    this.deployment.addBlindSpot({ cause, span, kind: "permission", direction, services, derivation });
  }

  /** What a resource's policies are put on, or where they are deployed. */
  addTarget(name: string, span: Span, derivation: () => Derivation): void {
    this.deployment.addBlindSpot({ cause: `what ${code(name)} applies to`, span, kind: "target", derivation });
  }

  /** For what is left out altogether. A comparison then still sees that it changed. */
  passOver(span: Span, reason: string, derivation: () => Derivation): void {
    this.unread.push({ span, reason });
    this.deployment.addBlindSpot({ cause: reason, span, kind: "unread", derivation });
  }
}

/** The files that a unit may read. A path is absolute, or from the unit's folder. */
export interface Files {
  /** `from` is the file that asks. Throws `InputError` for a file that is missing, or that may not be read. */
  read(path: string, from: Source): Source;
  /** The names in a folder. Empty if it is missing, or may not be read. */
  list(folder: string): string[];
  /** Where a path really is, once its links are followed. */
  realPathOf(path: string): string;
}

/** What is read as a whole: one file, or the files of a Terraform module, with whatever those read. */
export interface Unit {
  /** The files that were asked for. */
  readonly sources: readonly [Source, ...Source[]];
  /** The module's other files, which may define what those use. */
  readonly neighbours?: (() => readonly Source[]) | undefined;
  readonly files?: Files | undefined;
  /** The kind of a bare document, where the user has said. */
  readonly kind?: PolicyKind | undefined;
  /** Takes each variable or parameter that has a default to be just that. */
  readonly usesDefaults?: boolean | undefined;
  readonly given?: Given | undefined;
}

export interface Reader {
  readonly name: string;
  /** A test of the file's name and text, without parsing. It may say yes to a file that turns out to be another's. */
  isOwn(source: Source): boolean;
  /** Returns whether that was all of the unit, so that no later reader need be asked. Throws `InputError` to refuse it. */
  read(unit: Unit, into: Collector): boolean;
}

export const IGNORE_MARKER = "policy-lint-ignore";
