import picocolors from "picocolors";
import type { View } from "./view.js";

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsOf({ hasColor }: View): Colors {
  return picocolors.createColors(hasColor);
}

/** Never breaks inside backticks, so that text from a policy cannot come to start a line. */
export function wrap(text: string, width: number, indent: string): string {
  const lines = [""];
  for (const word of text.match(/(?:`[^`]*`|[^ `]+|`)+/g) ?? []) {
    const last = lines.at(-1) ?? "";
    if (last !== "" && indent.length + last.length + 1 + word.length > width) lines.push(word);
    else lines[lines.length - 1] = last === "" ? word : `${last} ${word}`;
  }
  return lines.join(`\n${indent}`);
}

/** Rows whose cells line up. The last column is not padded. */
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
