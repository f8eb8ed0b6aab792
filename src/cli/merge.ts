// `policy-lint merge`: prints the merged policy or, with `--split`, writes its parts without overwriting the user's files.
import type * as Crypto from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { canBeSplit, mergeInputs, type Merged } from "../merge/index.js";
import { loadInputs } from "../merge/inputs.js";
import { InputError } from "../support/errors.js";
import { load } from "../support/package.js";
import { grouped, listOf, plural, printable } from "../support/phrases.js";
import { diskTree } from "../tree/disk.js";
import { namesIn, textIn } from "../tree/tree.js";
import { attemptWrite, checkWritable, writeAtomically, writeEach } from "../tree/write.js";
import { ruleSetting } from "../workspace/config.js";
import { openWorkspace } from "../workspace/workspace.js";
import { workspaceOptionsOf, type InputFlags } from "./flags.js";
import { identityOf } from "./output-guard.js";
import { finish, printNotice, printReport } from "./output.js";

const PART_NAME = /^merged-[1-9]\d*\.json$/;
/** The file that lists the checksums of `--split`'s output, as `sha256sum` does. JSON cannot carry a "generated" comment. */
const CHECKSUMS = ".merged.sha256";

function checksumLine(file: string, text: string): string {
  const { hash } = load("node:crypto") as typeof Crypto;
  return `${hash("sha256", text)}  ${path.basename(file)}\n`;
}

/** A file's text with LF line endings, because git may have converted them since the checksum was taken. */
function textOf(file: string): string {
  return textIn(diskTree(process.cwd()), path.resolve(file)).replaceAll("\r\n", "\n");
}

function hasChecksum(file: string, recorded: string): boolean {
  return recorded.includes(`  ${path.basename(file)}\n`);
}

/** Throws if `file`, the `--output` of a plain merge, was written by an earlier `--split` and has been edited since. */
function checkUnedited(file: string): void {
  if (!PART_NAME.test(path.basename(file))) return;
  const [text, recorded] = [textOf(file), textOf(path.join(path.dirname(file), CHECKSUMS))];
  if (text !== "" && hasChecksum(file, recorded) && !recorded.includes(checksumLine(file, text)))
    throw new InputError(`${file} has been edited, so nothing was written. Remove it, or give --output another file.`);
}

/** Writes `merged-N.json` files, and deletes leftover parts of an earlier run, which would grant stale access if attached. */
async function writeParts({ parts }: Merged, folder: string, read: ReadonlySet<string>): Promise<void> {
  const checksums = path.join(folder, CHECKSUMS);
  checkWritable(folder);
  const recorded = textOf(checksums);
  const fileOf = (index: number): string => path.join(folder, `merged-${index + 1}.json`);
  const files = parts.map((part, index) => ({ ...part, file: fileOf(index) }));
  const present = namesIn(diskTree(process.cwd()), path.resolve(folder))
    .filter((name) => PART_NAME.test(name))
    .map((name) => path.join(folder, name));
  // Our files are numbered 1, 2, 3 with no gap, so a stray `merged-2024.json` is left alone unless we recorded its checksum.
  const numbered = files.map(({ file }) => file);
  while (present.includes(fileOf(numbered.length))) numbered.push(fileOf(numbered.length));
  const touched = present.filter((file) => numbered.includes(file) || hasChecksum(file, recorded));
  const stale = touched.filter((each) => !files.some(({ file }) => file === each));
  const inputs = new Set([...read].map(identityOf));
  const input = present.find((file) => identityOf(file) !== undefined && inputs.has(identityOf(file)));
  if (input !== undefined)
    throw new InputError(`${input} is an input, so nothing was written. Give --output another folder.`);
  for (const file of [checksums, ...touched]) checkWritable(file);
  const wanted = files.map(({ file, text }) => checksumLine(file, text)).join("");
  const edited = touched.find((file) => !(recorded + wanted).includes(checksumLine(file, textOf(file))));
  if (edited !== undefined)
    throw new InputError(
      `${edited} has been edited, or ${CHECKSUMS} has no record of it, so nothing was written. Remove it, or give --output another folder.`,
    );
  attemptWrite(folder, () => mkdirSync(folder, { recursive: true }));
  // Store old and new checksums first, so that after an interrupted run the next run recognises both sets of parts.
  writeAtomically(checksums, recorded + wanted);
  await writeEach(files, ({ file, text, size }) => {
    writeAtomically(file, text);
    printReport(`Wrote ${printable(file)}, with ${plural(size, "character")}.\n`, {});
  });
  for (const file of stale) {
    attemptWrite(file, () => rmSync(file));
    printReport(`Removed ${printable(file)}, which was a part of an earlier merge.\n`, {});
  }
  writeAtomically(checksums, wanted);
  const left = present.filter((file) => !touched.includes(file));
  if (left.length > 0) printNotice(`left alone, as no part of this merge: ${listOf(left)}.`);
}

interface MergeFlags extends InputFlags {
  split?: boolean;
  output?: string;
}

export async function mergeCommand(paths: string[], flags: MergeFlags): Promise<number> {
  const { split = false, output } = flags;
  if (split && output === undefined) throw new InputError("--split needs --output FOLDER.");
  const [options, read] = [workspaceOptionsOf(flags), new Set<string>()];
  const workspace = openWorkspace(split ? { ...options, onRead: (file) => read.add(file) } : options);
  const { kind, inputs, notices, omissions, errors } = loadInputs(paths, workspace);
  if (errors.length > 0) return finish(errors);
  const limits = ruleSetting(workspace.config, "policy-size").options;
  const merged = mergeInputs(inputs, { kind, splits: split, limits });
  if ("errors" in merged) return finish(merged.errors);
  const { parts, limit } = merged;
  if (!split && output !== undefined) checkUnedited(output);
  if (split && output !== undefined) await writeParts(merged, output, read);
  else printReport(parts[0]?.text ?? "", flags);
  for (const notice of notices) printNotice(notice);
  const size = parts[0]?.size ?? 0;
  if (limit && size > limit.characters)
    printNotice(
      `the result has ${grouped(size)} characters, over the limit of ${grouped(limit.characters)} for ${limit.of}.${canBeSplit(kind) ? " Pass `--split --output FOLDER` to get several that fit." : ""}`,
    );
  return finish(omissions);
}
