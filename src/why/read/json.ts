// Finds the JSON objects in a pasted text, and reads fields from JSON of unknown structure without throwing.

export function at(value: unknown, ...names: string[]): unknown {
  return names.reduce<unknown>(
    (parent, name) =>
      typeof parent === "object" && parent !== null ? (parent as Record<string, unknown>)[name] : undefined,
    value,
  );
}

export function textAt(value: unknown, ...names: string[]): string | undefined {
  const found = at(value, ...names);
  return typeof found === "string" && found !== "" ? found : undefined;
}

export function listAt(value: unknown, ...names: string[]): unknown[] {
  const found = at(value, ...names);
  return Array.isArray(found) ? found : [];
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The offset just past the `}` that closes the object at `start`, or the text's length if the object never closes. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let index = start; index < text.length; index++) {
    const char = text[index];
    if (char === '"') isInString = !isInString;
    else if (isInString) index += Number(char === "\\");
    else if (char === "{") depth++;
    else if (char === "}" && --depth === 0) return index + 1;
  }
  return text.length;
}

/** Stop looking for JSON after scanning `MAX_PASSES` times the text's length in invalid objects, or `MAX_BROKEN` such objects. */
const MAX_PASSES = 8;
const MAX_BROKEN = 1000;

/** Splits `text` into its JSON objects, parsed, and the plain text between them, in their original order. */
export function splitAtObjects(text: string): (string | { readonly value: unknown })[] {
  const pieces: ReturnType<typeof splitAtObjects> = [];
  const opening = /\{\s{0,200}"/g;
  let [done, wasted, broken] = [0, 0, 0];
  for (let found; wasted <= MAX_PASSES * text.length && broken < MAX_BROKEN && (found = opening.exec(text));) {
    const end = endOfObject(text, found.index);
    const value = parseJson(text.slice(found.index, end));
    if (value === undefined) {
      wasted += end - found.index;
      broken++;
    } else {
      pieces.push(text.slice(done, found.index), { value });
      done = opening.lastIndex = end;
    }
  }
  return [...pieces, text.slice(done)];
}
