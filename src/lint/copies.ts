// Some repositories keep a copy of each policy for every version and partition. Three in four of ROSA's files are copies.
import type * as Crypto from "node:crypto";
import path from "node:path";
import { isTerraformFile } from "../readers/formats.js";
import { collect, groupBy, type Some } from "../support/collections.js";
import { unlessUnreadable } from "../support/errors.js";
import { load } from "../support/package.js";
import { configuredKind, isIgnored } from "../workspace/config.js";
import type { InputFile } from "../workspace/discover.js";
import { standardOf } from "../workspace/overrides.js";
import { needsGrants } from "./granted.js";
import type { JudgedFile } from "./judged.js";
import type { Settings } from "./settings.js";

/** The same for two files of one name that are sure to be read and judged alike. A Terraform file is read with its neighbours. */
function contentOf(input: InputFile, settings: Settings): string | InputFile {
  const [{ absolute, failure, obstacle }, { config, tree }] = [input, settings];
  if (failure || obstacle || isTerraformFile(absolute) || isIgnored(config, absolute)) return input;
  const { hash } = load("node:crypto") as typeof Crypto;
  // Loading a file that cannot be read will say what is wrong.
  const bytes = unlessUnreadable(() => tree.read(absolute));
  return bytes
    ? `${configuredKind(config, absolute) ?? ""} ${standardOf(config, absolute)} ${needsGrants(input, settings)} ${hash("sha256", bytes)}`
    : input;
}

/** Judges inputs that no unit shares. A copy follows its original, and gets the original's findings under its own path. */
export function* judgeWithCopies(
  inputs: readonly InputFile[],
  settings: Settings,
  judge: (inputs: readonly InputFile[]) => Iterable<JudgedFile>,
): Generator<JudgedFile> {
  const namesakes = [...groupBy(inputs, ({ absolute }) => path.basename(absolute)).values()];
  const groups = collect(namesakes, (group): Some<InputFile>[] =>
    group.length === 1 ? [group] : [...groupBy(group, (input) => contentOf(input, settings)).values()],
  );
  const copiesOf = new Map(groups.map(([original, ...copies]) => [original.absolute, copies]));
  for (const file of judge(inputs.filter(({ absolute }) => copiesOf.has(absolute)))) {
    yield file;
    const copies = copiesOf.get(file.absolute) ?? [];
    // A suppression comment is reported on in its own file.
    if (file.comments.length > 0) yield* judge(copies);
    else yield* copies.map((copy) => asCopy(file, copy));
  }
}

function asCopy(original: JudgedFile, copy: InputFile): JudgedFile {
  const findings = original.findings.map((finding) => ({ ...finding, place: { ...finding.place, file: copy.path } }));
  return { ...original, ...copy, findings };
}
