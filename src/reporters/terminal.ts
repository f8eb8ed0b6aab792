// Helpers for terminal output: colours, line wrapping and columns.
import picocolors from "picocolors";
import type { View } from "./view.js";

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsOf({ hasColor }: View): Colors {
  return picocolors.createColors(hasColor);
}

/** Wraps text to `width`, but never inside backticks, so quoted policy text cannot start a line and act as a CI command. */
export function wrap(text: string, width: number, indent: string): string {
  const lines = [""];
  for (const word of text.match(/(?:`[^`]*`|[^ `]+|`)+/g) ?? []) {
    const last = lines.at(-1) ?? "";
    if (last !== "" && indent.length + last.length + 1 + word.length > width) lines.push(word);
    else lines[lines.length - 1] = last === "" ? word : `${last} ${word}`;
  }
  return lines.join(`\n${indent}`);
}

/** Pads the cells of each row so that the columns line up, and returns one line for each row. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, index) =>
    rows.reduce((widest, row) => Math.max(widest, row[index]?.length ?? 0), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
