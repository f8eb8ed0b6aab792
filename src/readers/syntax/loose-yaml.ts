
export interface Reindented {
  readonly text: string;
  /** Converts an offset in the reindented `text` to the offset in the original file. */
  readonly original: (offset: number) => number;
}

const QUOTED = /"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*'/y;
/** Matches what comes before a YAML value on its line: indentation, dashes, a key, tags and anchors. */
const LEAD = /( *(?:- +)*)((?:"[^"\n]*"|'[^'\n]*'|[^\s"'[{#][^\n]*?)[ \t]*:(?:[ \t]+|(?=\r?\n)))?(?:[!&]\S*[ \t]*)*/y;

function endOfQuoted(text: string, start: number): number | undefined {
  QUOTED.lastIndex = start;
  return QUOTED.test(text) ? QUOTED.lastIndex : undefined;
}

function endOfLine(text: string, from: number): number {
  const end = text.indexOf("\n", from);
  return end < 0 ? text.length : end;
}

function endOfBracketed(text: string, start: number): number | undefined {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const [before, char] = [text.charAt(at - 1), text.charAt(at)];
    if (char === "[" || char === "{") depth++;
    else if ((char === "]" || char === "}") && --depth === 0) return at + 1;
    else if (char === "#" && before.trim() === "") at = endOfLine(text, at);
    else if ((char === '"' || char === "'") && /[\s[{,:]/.test(before)) at = (endOfQuoted(text, at) ?? text.length) - 1;
  }
  return undefined;
}

/** The lines of a quoted or bracketed value that are not indented past its key, and how many spaces each line lacks. */
function shortLines(text: string, start: number, end: number, indent: number): [offset: number, spaces: number][] {
  return [...text.slice(start, end).matchAll(/\n( *)/g)].flatMap(({ index, 1: own = "" }) =>
    own.length > indent ? [] : [[start + index + 1, indent + 1 - own.length]],
  );
}

/**
 * CloudFormation, Ansible and Kubernetes parse as libyaml does, which ignores indentation between quotes or brackets. This
 * adds the spaces that a strict parser needs, or returns undefined if none are. `firstEnd` ends the first changed value.
 */
export function reindent(text: string): (Reindented & { firstEnd: number }) | undefined {
  const insertions: [offset: number, spaces: number][] = [];
  let firstEnd: number | undefined;
  /** `parent` is the indentation of the nearest key or dash. `isInText` says whether deeper lines continue its string value. */
  let [parent, isInText] = [-1, false];
  for (let at = 0; at < text.length; at = endOfLine(text, at) + 1) {
    const line = text.slice(at, endOfLine(text, at));
    const indent = line.search(/\S/);
    if (indent < 0 || line[indent] === "#" || (isInText && indent > parent)) continue;
    LEAD.lastIndex = at;
    const [lead = "", dashes = "", key] = LEAD.exec(text) ?? [];
    if (key !== undefined) parent = dashes.length;
    else if (dashes.includes("-")) parent = dashes.lastIndexOf("-");
    at += lead.length;
    const first = text.charAt(at);
    isInText = /[^\s#"'[{]/.test(first) && !/^-(--)?\s*$/.test(line.trim());
    if (!/["'[{]/.test(first)) continue;
    const end = /["']/.test(first) ? endOfQuoted(text, at) : endOfBracketed(text, at);
    if (end === undefined) break;
    for (const insertion of shortLines(text, at, end, parent)) insertions.push(insertion);
    if (insertions.length > 0) firstEnd ??= end;
    at = end;
  }
  return firstEnd === undefined ? undefined : { ...withSpaces(text, insertions), firstEnd };
}

function withSpaces(text: string, insertions: readonly [offset: number, spaces: number][]): Reindented {
  const pieces = insertions.map(([offset, spaces], index) => {
    return text.slice(insertions[index - 1]?.[0] ?? 0, offset) + " ".repeat(spaces);
  });
  const padded = pieces.join("") + text.slice(insertions.at(-1)?.[0]);
  const originals = new Uint32Array(padded.length + 1);
  let [from, to] = [0, 0];
  for (const [offset, spaces] of [...insertions, [text.length + 1, 0] as const]) {
    while (from < offset) originals[to++] = from++;
    originals.fill(offset, to, (to += spaces));
  }
  return { text: padded, original: (offset) => originals[offset] ?? text.length };
}
