// Formats a file's repairs as a patch that `git apply` accepts in the current folder.
import path from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk } from "diff";
import { unlessUnreadable } from "../support/errors.js";
import { isOutside, relativePath, STANDARD_INPUT } from "../support/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import type { FileFix } from "./fix-inputs.js";
import { markedLines, type Line } from "./lines.js";

export interface Patch {
  readonly text: string;
  /** Why `git apply` will refuse the patch, if it will. The text completes "it will not apply, because ...". */
  readonly obstacle: string | undefined;
}

const CONTEXT = 3;
const BYTE_ORDER_MARK = "\ufeff";

function hunkOf(lines: readonly Line[]): StructuredPatchHunk {
  return {
    oldStart: (lines[0]?.old ?? 0) + 1,
    oldLines: lines.filter(({ mark }) => mark !== "+").length,
    newStart: (lines[0]?.now ?? 0) + 1,
    newLines: lines.filter(({ mark }) => mark !== "-").length,
    lines: lines.flatMap(({ mark, text }) =>
      text.endsWith("\n") ? mark + text.slice(0, -1) : [mark + text, "\\ No newline at end of file"],
    ),
  };
}

function hunksOf(lines: readonly Line[]): StructuredPatchHunk[] {
  const ranges: { start: number; end: number }[] = [];
  for (const [index, { mark }] of lines.entries()) {
    if (mark === " ") continue;
    const [last, start, end] = [ranges.at(-1), Math.max(0, index - CONTEXT), index + CONTEXT + 1];
    if (last && start <= last.end) last.end = end;
    else ranges.push({ start, end });
  }
  return ranges.map(({ start, end }) => hunkOf(lines.slice(start, end)));
}

/** Puts the byte order mark back on the file's first line, since Git counts the mark as part of that line. */
function withMark(line: Line): Line {
  const isFirst = (line.mark === "+" ? line.now : line.old) === 0;
  return isFirst ? { ...line, text: BYTE_ORDER_MARK + line.text } : line;
}

export function patchOf(fix: FileFix, workspace: Workspace): Patch {
  const { absolute, path: shown, source } = fix.before.file;
  const { cwd, tree } = workspace;
  // The file may have been deleted since it was linted.
  const bytes = unlessUnreadable(() => tree.read(absolute));
  const holds = (text: string): boolean => bytes?.equals(Buffer.from(text)) === true;
  const hasMark = holds(BYTE_ORDER_MARK + source.text);
  // `git apply` does not follow symbolic links, so the patch names the file that a link leads to.
  const real = relativePath(tree.locate(cwd).real, tree.locate(absolute).real);
  const isInside = !isOutside(real);
  const name = isInside ? real : shown;
  const obstacle = [
    path.basename(absolute) === STANDARD_INPUT && "the text came from standard input",
    !isInside &&
      (isOutside(relativePath(cwd, absolute))
        ? "the file is outside the current folder"
        : "the path is a symbolic link that leads outside the current folder"),
    bytes && getBOMEncoding(bytes)?.startsWith("utf-16") && "the file is UTF-16, which Git takes for binary",
    !hasMark && !holds(source.text) && "the file is not valid UTF-8, or has changed since it was read",
  ].find((reason) => typeof reason === "string");
  const hunks = hunksOf(hasMark ? markedLines(fix).map(withMark) : markedLines(fix));
  const names = { oldFileName: `a/${name}`, newFileName: `b/${name}`, oldHeader: undefined, newHeader: undefined };
  return { text: formatPatch({ ...names, hunks }, FILE_HEADERS_ONLY), obstacle };
}
