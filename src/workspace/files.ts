// Opens an input file, and gives it a status: linted, skipped or failed.
import { suppliedIn } from "../deployment/model.js";
import { fromText } from "../policy/derivation.js";
import type { Policy } from "../policy/model.js";
import { hasPolicyExtension, isVariablesFile } from "../readers/formats.js";
import { Collector, NO_READING, type Reading } from "../readers/reader.js";
import { causeInFile, unlessUnreadable } from "../support/errors.js";
import { wholeOf, type Source, type Span } from "../support/source.js";
import { SealedFile } from "../tree/sealed.js";
import { LEADS_OUT, readText } from "../tree/tree.js";
import { isIgnored } from "./config.js";
import type { InputFile } from "./discover.js";
import type { Workspace } from "./workspace.js";

export interface FileStatus extends InputFile {
  readonly status: "linted" | "skipped" | "failed";
  readonly reason?: string | undefined;
}

/** The fields of a policy that are needed to merge what several units read from the same file. */
export interface PolicyOutline extends Pick<Policy, "kind" | "isBare"> {
  readonly syntax: Pick<Policy["syntax"], "needsSub">;
  readonly document: { readonly span: Span };
}

export type ReadingOf<P> = Omit<Reading, "policies"> & { readonly policies: readonly P[] };

export interface LoadedFile<P = Policy> extends FileStatus, ReadingOf<P> {
  readonly source: Source;
  /** The path of the unit that read this file: a Terraform module's folder, or else a file. */
  readonly unit: string;
  /** This file as each unit read it, before the results were merged. Set if another unit read it, as by Terraform's `file()`. */
  readonly parts?: readonly this[];
  /** True if the user's paths do not include this file, and it was loaded because one of their files refers to it. */
  readonly isBroughtIn?: boolean;
  /** The absolute paths of the other units' files from which the unit has taken outputs so far. */
  readonly consulted?: ReadonlySet<string>;
}

export const NO_POLICY = "holds no policy";
export const DANGLING = "a link to nothing";
export const IGNORED = "ignored by the configuration";

export function withoutReading(input: InputFile, status: FileStatus["status"], reason: string): LoadedFile {
  return { ...input, ...NO_READING, unit: input.absolute, source: { path: input.path, text: "" }, status, reason };
}

export function readSource({ path, absolute }: InputFile, { tree }: Workspace): Source {
  return { path, text: readText(tree, absolute) };
}

/** Marks a file "not read", with a blind spot if its extension can hold policies. `content` lets `diff` see that it changed. */
function passedOver(input: InputFile, reason: string, content = ""): LoadedFile {
  const [file, into] = [withoutReading(input, "skipped", `not read: ${reason}`), new Collector()];
  into.passOver(wholeOf(file.source), reason, () => fromText(content));
  const mayHide = hasPolicyExtension(input.absolute) && !isVariablesFile(input.absolute) && !input.obstacle;
  return { ...file, unread: into.unread, deployment: mayHide ? into.deployment.finish() : file.deployment };
}

export function open(input: InputFile, workspace: Workspace, read = readSource): LoadedFile {
  if (!workspace.loadsAllRead && isIgnored(workspace.config, input.absolute))
    return withoutReading(input, "skipped", IGNORED);
  if (input.failure) return withoutReading(input, "failed", input.failure);
  if (input.obstacle) return passedOver(input, input.obstacle);
  try {
    return { ...input, ...NO_READING, unit: input.absolute, source: read(input, workspace), status: "linted" };
  } catch (error) {
    if (error instanceof SealedFile) return passedOver(input, error.seal, error.bytes.toString("hex"));
    const [cause, kind] = [causeInFile(error), unlessUnreadable(() => workspace.tree.locate(input.absolute).kind)];
    if (kind === "outside") return passedOver(input, LEADS_OUT);
    return kind === "dangling" ? withoutReading(input, "skipped", DANGLING) : withoutReading(input, "failed", cause);
  }
}

/** Whether the file may hold policies that were not seen, so that a finding's absence from it proves nothing. */
export function isUnseen({ status, faults, unread, source }: LoadedFile<unknown>): boolean {
  return status === "failed" || faults.length > 0 || (unread.length > 0 && source.text === "");
}

/** The policies that rules check in a file: its own, and then those that it brings in. A finding's `policy.index` counts in these. */
export function checkedPolicies(file: Pick<LoadedFile, "policies" | "deployment" | "source">): readonly Policy[] {
  return file.deployment.supplied.length > 0 ? [...file.policies, ...suppliedIn(file)] : file.policies;
}

/** Adds the policies and errors that a unit found in this file (`reading`), and marks the file linted, skipped or failed. */
export function withReading<P, F extends LoadedFile<P>>(file: F, reading: ReadingOf<P>): F {
  const { refusals, policies, faults, undeployed, deployers, unread } = reading;
  if (refusals[0]) return { ...file, ...withoutReading(file, "failed", refusals[0].reason), refusals };
  const supplied = suppliedIn({ deployment: reading.deployment, source: file.source });
  if (policies.length + supplied.length + faults.length + undeployed.length + deployers.length > 0)
    return { ...file, ...reading, status: "linted", reason: undefined };
  return { ...file, ...reading, status: "skipped", reason: unread[0] ? `not read: ${unread[0].reason}` : NO_POLICY };
}
