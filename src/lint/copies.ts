// Some repositories keep a copy of each policy for every version and partition. Three in four of ROSA's files are copies.
import type * as Crypto from "node:crypto";
import path from "node:path";
import type { Finding } from "../../rules/finding.js";
import { isTerraformFile } from "../readers/formats.js";
import { collect, groupBy, type Some } from "../support/collections.js";
import { unlessUnreadable } from "../support/errors.js";
import { load } from "../support/package.js";
import type { Source } from "../support/source.js";
import { configuredKind, isIgnored } from "../workspace/config.js";
import type { InputFile } from "../workspace/discover.js";
import type { LoadedFile } from "../workspace/files.js";
import { loadEach } from "../workspace/load.js";
import { standardOf } from "../workspace/overrides.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Finder } from "./run-rules.js";

/** The same for two files of one name that are sure to be read and judged alike. A Terraform file is read with its neighbours. */
function contentOf(input: InputFile, { config, tree }: Workspace): string | InputFile {
  const { absolute, failure, obstacle } = input;
  if (failure || obstacle || isTerraformFile(absolute) || isIgnored(config, absolute)) return input;
  const { hash } = load("node:crypto") as typeof Crypto;
  // Loading a file that cannot be read will say what is wrong.
  const bytes = unlessUnreadable(() => tree.read(absolute));
  return bytes
    ? `${configuredKind(config, absolute) ?? ""} ${standardOf(config, absolute)} ${hash("sha256", bytes)}`
    : input;
}

/** Like `loadEach`, but a copy follows its original and shares its reading. Lint these files through `forCopies`. */
export function loadWithCopies(inputs: readonly InputFile[], workspace: Workspace): Iterable<LoadedFile> {
  return loadEach(inputs, workspace, function* (alone, load) {
    const namesakes = [...groupBy(alone, ({ absolute }) => path.basename(absolute)).values()];
    const groups = collect(namesakes, (group): Some<InputFile>[] =>
      group.length === 1 ? [group] : [...groupBy(group, (input) => contentOf(input, workspace)).values()],
    );
    const copiesOf = new Map(groups.map(([original, ...copies]) => [original.absolute, copies]));
    for (const file of load(alone.filter(({ absolute }) => copiesOf.has(absolute)))) {
      yield file;
      const copies = copiesOf.get(file.absolute) ?? [];
      // A suppression comment is reported on in its own file.
      if (file.comments.length > 0) yield* load(copies);
      else for (const copy of copies) yield { ...file, ...copy };
    }
  });
}

/** Gives a copy its original's findings, under its own path. */
export function forCopies(find: Finder): Finder {
  let last: { source: Source; findings: Finding[] } | undefined;
  return (file) => {
    if (last?.source === file.source)
      return last.findings.map((finding) => ({ ...finding, place: { ...finding.place, file: file.path } }));
    last = { source: file.source, findings: find(file) };
    return last.findings;
  };
}
