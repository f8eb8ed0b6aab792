// The interface of a reader: the unit that it is given, and the policies and deployment that it produces.
import { DeploymentBuilder } from "../deployment/builder.js";
import { type BlindSpot, NO_DEPLOYMENT, type Deployment } from "../deployment/model.js";
import { fromText, owned, type Derivation } from "../policy/derivation.js";
import type { Policy, PolicyKind } from "../policy/model.js";
import { GRANT_SERVICES } from "../reference/calls/denials.js";
import { code } from "../support/phrases.js";
import type { Source, Span } from "../support/source.js";
import type { Filling, Given } from "./given.js";
import type { SyntaxFault } from "./syntax/fault.js";

/** Text that holds or generates policies, and that we could not read. */
export interface Unread {
  readonly span: Span;
  /** Why the text was not read. Use the same words for every case of a kind, since the summary groups files by reason. */
  readonly reason: string;
}

/** A Terraform `module` block whose source is a registry, git or the like, and not a local path. */
export interface RemoteCall {
  /** The call's address from the root module, without instance keys: `module.app.module.role`. */
  readonly address: string;
  readonly span: Span;
  /** The source in one spelling, for comparing. `shownSource` is as written, less any credentials. */
  readonly source: string;
  readonly shownSource: string;
  readonly version: string | undefined;
  /** Whether the module was read from a download. */
  readonly isRead: boolean;
  /** For a call in a local module that is read by itself: whether a root module that calls that one read the download. */
  readonly isReadByCallers?: boolean;
  /** Whether the module may give access, and `terraform get` would let us read it. */
  readonly isMissing: boolean;
  /** False if the source shows that the module is for another provider, and so makes no role or policy. */
  readonly isForAws: boolean;
}

/** Everything that the readers found in a unit, or in one file of a unit. */
export interface Reading {
  readonly policies: readonly Policy[];
  readonly faults: readonly Pick<SyntaxFault, "message" | "cause" | "span">[];
  /** Policies that can never be deployed, as under a condition that is always false. Rules do not check them. */
  readonly undeployed: readonly Span[];
  /** The resources and module calls that deploy policies which are written, and so reported, in another file. */
  readonly deployers: readonly Span[];
  readonly unread: readonly Unread[];
  readonly calls: readonly RemoteCall[];
  /** The deployment of the whole unit, even when this reading is of one file. */
  readonly deployment: Deployment;
  /** Comments that mention `policy-lint-ignore`. */
  readonly comments: readonly Span[];
  /** Files that were refused for exceeding a limit, in a unit whose other files could be read. */
  readonly refusals: readonly { readonly source: Source; readonly reason: string }[];
}

export const NO_READING: Reading = {
  policies: [],
  faults: [],
  undeployed: [],
  deployers: [],
  unread: [],
  calls: [],
  deployment: NO_DEPLOYMENT,
  comments: [],
  refusals: [],
};

/** The mutable form of a `Reading`, which readers add to. */
export class Collector {
  readonly policies: Policy[] = [];
  readonly faults: SyntaxFault[] = [];
  readonly undeployed: Span[] = [];
  readonly deployers: Span[] = [];
  readonly unread: Unread[] = [];
  readonly calls: RemoteCall[] = [];
  readonly deployment = new DeploymentBuilder();
  readonly comments: Span[] = [];
  readonly refusals: Reading["refusals"][number][] = [];
  /** Statements skipped on purpose, so not reported as unread: an untaken `Fn::If` branch, or a repeat of a policy already read. */
  readonly understood: Span[] = [];
  /** The files that a Serverless service takes settings or resources from. */
  readonly included = new Set<Source>();
  /** Resources that give access without a policy document, such as a KMS grant. */
  readonly permissions: Span[] = [];

  constructor(readonly filling?: Filling) {}

  /** Records a resource that changes access without a policy document. We do not work out its effect, so it is a blind spot. */
  addPermission({ name, type, span }: { name: string; type: string; span: Span }, derivation: () => Derivation): void {
    this.permissions.push(span);
    // A pod with no identity of its own gets its node's role, so an association may also take access away.
    const isEither = /Pod_?Identity/i.test(type);
    const direction = isEither ? undefined : type === "aws_organizations_policy_attachment" ? "takes" : "gives";
    const cause = `what ${code(name)} ${direction === "takes" ? "limits" : "grants"}`;
    const services = GRANT_SERVICES.filter(([, types]) => types.test(type)).map(([service]) => service);
    this.deployment.addBlindSpot({
      cause,
      span,
      kind: "permission",
      direction,
      services,
      derivation: owned(name, derivation),
    });
  }

  /** Records what a resource's policies apply to, such as a bucket policy's `Bucket`, so that a comparison sees it change. */
  addTarget(name: string, span: Span, derivation: () => Derivation): void {
    this.deployment.addBlindSpot({
      cause: `what ${code(name)} applies to`,
      span,
      kind: "target",
      derivation: owned(name, derivation),
    });
  }

  /** Records the `text` of a Go, Jinja or like template's loops. We do not run them, so a comparison must see any edit. */
  addLoops(span: Span, text: string): void {
    const cause = "what the template's loops and other tags print";
    this.deployment.addBlindSpot({ cause, span, kind: "target", derivation: () => fromText(text) });
  }

  /** Records text that we could not read. It also becomes a blind spot, so that a comparison still sees when it changes. */
  passOver(span: Span, reason: string, derivation: () => Derivation, more: Pick<BlindSpot, "isStatement"> = {}): void {
    this.unread.push({ span, reason });
    this.deployment.addBlindSpot({ cause: reason, span, kind: "unread", derivation, ...more });
  }
}

/** Access to the files that a unit may read. A path is absolute, or relative to the unit's folder. */
export interface Files {
  /** Reads a file that `from` refers to. Throws `InputError` if the file is missing or may not be read. */
  read(path: string, from: Source): Source;
  /** The names of the entries in a folder. Empty if the folder is missing or may not be read. */
  list(folder: string): string[];
  realPathOf(path: string): string;
  /** The rest of the repository, where the units whose outputs this unit imports may be. */
  readonly repository?: Repository | undefined;
  /** What `terraform get` downloaded for the unit, if anything. */
  downloads?(): Downloads | undefined;
}

/** A downloaded module's folder, relative to the unit's, and access to the files of that download alone. */
export interface Download {
  readonly folder: string;
  readonly files: Files;
}

export interface Downloads {
  /** The text of `.terraform/modules/modules.json`. */
  readonly manifest: string;
  /** Opens a folder that the manifest names. Undefined unless the folder is under `.terraform/modules`. */
  open(folder: string): Download | undefined;
}

/** A search of the repository's files, by patterns for their path and text. `name` identifies its cached results. */
export interface Survey<T> {
  readonly name: string;
  readonly file: RegExp;
  readonly text: RegExp;
  /** What to remember of a file, as plain data. `files` are those around that file. */
  readonly summarize: (source: Source, files: Files) => T | undefined;
}

export interface Surveyed<T> {
  readonly file: string;
  readonly summary: T;
}

/** Finds and opens other units. All paths are absolute. */
export interface Repository {
  /** The folder of the unit that is being read. */
  readonly folder: string;
  survey<T>(survey: Survey<T>): readonly Surveyed<T>[];
  /** The files of a unit in another folder. Reading them does not make them part of this unit. */
  filesIn(folder: string): Files;
  /** A short path for messages and addresses, which does not depend on the working folder or the command line. */
  nameOf(absolute: string): string;
}

/** What is read as a whole: one file, or the files of a Terraform module, with any files that they refer to. */
export interface Unit {
  /** The files that the user asked to lint. */
  readonly sources: readonly [Source, ...Source[]];
  /** The Terraform module's other files, which may define things that `sources` use. */
  readonly neighbours?: (() => readonly Source[]) | undefined;
  readonly files?: Files | undefined;
  /** The policy kind to give a bare document, if the user has set one. */
  readonly kind?: PolicyKind | undefined;
  /** If true, a variable or parameter that has a default takes that value, instead of being unknown. */
  readonly usesDefaults?: boolean | undefined;
  readonly given?: Given | undefined;
  /** Whether to take the module of a call, such as `module.app`, as not downloaded. */
  readonly withholds?: (address: string) => boolean;
}

export interface Reader {
  readonly name: string;
  /** Whether the file may be in this reader's format, judged without parsing. A wrong yes is harmless. */
  isOwn(source: Source): boolean;
  /** Returns true if the whole unit was read, so that later readers are skipped. Throws `InputError` to refuse the unit. */
  read(unit: Unit, into: Collector): boolean;
}

export const IGNORE_MARKER = "policy-lint-ignore";
