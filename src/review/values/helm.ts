import path from "node:path";
import { mentionsPolicy } from "../../readers/documents.js";
import { mentionsRbac } from "../../readers/formats.js";
import { collect, memoize } from "../../support/collections.js";
import type { Source } from "../../support/source.js";
import { namesIn, textIn, type Tree } from "../../tree/tree.js";
import { helpersIn, type Assignment } from "./assignments.js";

/** Matches a manifest's `metadata:` block. An object's own name, labels and annotations give no access. */
const METADATA = /^metadata:.*\n(?:(?:[ \t{#].*)?\r?\n)*/gm;
const REFERENCE = /\.Values((?:\.\w+)+)/g;
const INCLUDE = /\b(?:include|template)\s+"([^"]+)"/g;
const TEMPLATES = `${path.sep}templates${path.sep}`;

/** The `.Values` paths and named templates (helpers) that the policies, roles and bindings in one Helm template use. */
interface Uses {
  readonly file: string;
  readonly chart: string;
  readonly values: readonly (readonly string[])[];
  readonly helpers: ReadonlySet<string>;
}

function accessIn(template: Source): string {
  const isAboutAccess = (text: string): boolean =>
    mentionsPolicy(text) ||
    /\b(Statement|[pP]olicy(Arn|ARN|Document))/.test(text) ||
    mentionsRbac({ ...template, text });
  const documents = template.text.split(/^---.*/m).filter(isAboutAccess);
  return documents.join("\n").replace(METADATA, (block) => /^ +namespace:.*\n/m.exec(block)?.[0] ?? "");
}

/** Whether `keys` sets the `.Values` path `reference`. Outside the chart's own folder, it may be nested under other keys. */
function isWithin(reference: readonly string[], keys: readonly string[], isOwn: boolean): boolean {
  return keys.some((_, start) => (start === 0 || !isOwn) && reference.every((key, at) => key === keys[start + at]));
}

/** Finds what the access in each Helm template depends on. Charts are not rendered, so this is a text search. */
export function usesOfTemplates(files: readonly string[], tree: Tree): Uses[] {
  const helpersOf = memoize((folder: string) => {
    const sources = namesIn(tree, folder)
      .filter((name) => name.startsWith("_"))
      .map((name) => ({ path: name, text: textIn(tree, path.join(folder, name)) }));
    return new Map(collect(sources, helpersIn).map(({ path: [name], value }) => [name, value]));
  });
  return collect(files, (file) => {
    const [chart, text] = [
      file.slice(0, file.lastIndexOf(TEMPLATES)),
      accessIn({ path: file, text: textIn(tree, file) }),
    ];
    if (text === "") return undefined;
    const [texts, helpers] = [new Set([text]), new Set<string>()];
    for (const own of texts)
      for (const [, name = ""] of own.matchAll(INCLUDE)) {
        helpers.add(name);
        texts.add(helpersOf(chart + TEMPLATES).get(name) ?? "");
      }
    const values = [...[...texts].join("\n").matchAll(REFERENCE)].map(([, keys = ""]) => keys.slice(1).split("."));
    return { file, chart, values, helpers };
  });
}

/** Whether the access in a Helm template depends on an assignment. `file` is the file that holds the assignment. */
export function isUsedBy(
  { chart, values, helpers }: Uses,
  { to, path: keys, isOrder }: Assignment,
  file: string,
): boolean {
  if (to === "helper") return file.startsWith(chart + path.sep) && helpers.has(keys[0] ?? "");
  const isOwn = path.dirname(file) === chart;
  if (to !== "data" || isOrder || !/\.ya?ml$/i.test(file) || !(isOwn || /values/i.test(file))) return false;
  // Outside the chart's folder, a one-word key such as `name` is too common to count. `a.b` and `roleName` do count.
  return values.some((own) => (isOwn || own.length > 1 || /[A-Z_]/.test(own[0] ?? "")) && isWithin(own, keys, isOwn));
}
