// Loads one unit: a file or a Terraform module, and the other files that it refers to.
import path from "node:path";
import { isTerraformFile } from "../readers/formats.js";
import { partIn, readUnit } from "../readers/index.js";
import type { Downloads, Files } from "../readers/reader.js";
import { cached, collect, hasSome, unique } from "../support/collections.js";
import { sha256 } from "../support/digest.js";
import { causeInFile, InputError, unlessUnreadable } from "../support/errors.js";
import { ancestorsOf, relativePath } from "../support/paths.js";
import type { Source } from "../support/source.js";
import { isWithin, namesIn, type Tree } from "../tree/tree.js";
import { configuredKind } from "./config.js";
import type { InputFile } from "./discover.js";
import { downloadsOf } from "./downloads.js";
import { open, readSource, withoutReading, withReading, type LoadedFile } from "./files.js";
import { RepositoryView } from "./repository.js";
import type { Workspace } from "./workspace.js";

/** Limits which files a unit may read, so that a template under review cannot print any file on the machine. */
class ReadLimit {
  private readonly given: readonly string[];

  constructor(
    inputs: readonly InputFile[],
    private readonly tree: Tree,
  ) {
    this.given = unique(inputs.map(({ within, absolute }) => within ?? path.dirname(absolute)));
  }

  /** Whether a unit in `folder` may open `file`. In a git repository, `Tree` itself refuses links that lead outside. */
  allows(folder: string, file: string): boolean {
    const { tree } = this;
    const repository = tree.repositoryOf(folder);
    if (repository !== undefined) return isWithin(repository, file);
    return this.given.some((root) => isWithin(root, file) && isWithin(tree.locate(root).real, tree.locate(file).real));
  }

  /** `folder` and its ancestors, up to the repository's root or, outside a repository, up to the folders the user named. */
  foldersAbove(folder: string): string[] {
    const repository = this.tree.repositoryOf(folder);
    const roots = repository === undefined ? this.given : [repository];
    return ancestorsOf(folder).filter((ancestor) =>
      roots.some((root) => `${ancestor}${path.sep}`.startsWith(path.join(root, path.sep))),
    );
  }
}

/** The path that identifies a file's unit: the module's folder for a Terraform file, and otherwise the file itself. */
export function unitOf(absolute: string): string {
  return isTerraformFile(absolute) ? path.dirname(absolute) : absolute;
}

/** How many characters of downloaded modules stay cached, since root modules that share no file often call the same ones. */
const KEPT_DOWNLOADS = 1_000_000;

/** What a cache takes over from an earlier load of the same inputs, when some files may have been edited in memory since. */
interface Earlier {
  readonly cache: FileCache;
  /** Files by absolute path. One whose text is still the same is not parsed again. */
  readonly parsed: ReadonlyMap<string, Source>;
}

/** Caches files across units. Parsers cache a syntax tree by `Source` object, so a shared module is parsed only once. */
export class FileCache {
  readonly limit: ReadLimit;
  private readonly given: ReadonlyMap<string, InputFile>;
  /** The cached files by absolute path or, if downloaded, by content. Least recently used first. */
  private readonly sources = new Map<string, Source>();
  private readonly listings = new Map<string, string[]>();
  private characters = 0;

  constructor(
    readonly inputs: readonly InputFile[],
    readonly workspace: Workspace,
    private readonly earlier?: Earlier,
  ) {
    this.limit = earlier?.cache.limit ?? new ReadLimit(inputs, workspace.tree);
    this.given = earlier?.cache.given ?? new Map(inputs.map((input) => [input.absolute, input]));
  }

  inputAt(absolute: string): InputFile {
    return this.given.get(absolute) ?? { path: relativePath(this.workspace.cwd, absolute), absolute };
  }

  readonly read = (input: InputFile): Source => 
    this.keep(input.absolute, () => {
      const [source, earlier] = [readSource(input, this.workspace), this.earlier?.parsed.get(input.absolute)];
      return earlier?.text === source.text && earlier.path === source.path ? earlier : source;
    });

  /** Caches a downloaded file by its content, since each call of a module has its own copy of the module. */
  readonly share = (source: Source): Source => this.keep(`${source.path} ${sha256(source.text)}`, () => source);

  private keep(key: string, read: () => Source): Source {
    const source = this.sources.get(key) ?? read();
    if (!this.sources.delete(key)) this.characters += source.text.length;
    this.sources.set(key, source);
    return source;
  }

  /** Shrinks the cache to `characters` of text. Call only between units: a file read again mid-unit would count as another file. */
  shrinkTo(characters: number): void {
    for (const [key, { text, isDownloaded }] of this.sources) {
      if (this.characters <= characters) return;
      if (isDownloaded && this.characters <= KEPT_DOWNLOADS) continue;
      this.sources.delete(key);
      this.characters -= text.length;
    }
  }

  /** The names in a folder, or an empty list if the folder cannot be listed. */
  list(folder: string): string[] {
    return cached(this.listings, folder, () => namesIn(this.workspace.tree, folder));
  }

  moduleIn(folder: string): InputFile[] {
    const names = this.list(folder).filter((name) => isTerraformFile(name) && !name.startsWith("."));
    return names.map((name) => this.inputAt(path.join(folder, name)));
  }

  /** Reads `inputs`, leaving out unreadable files. Whatever such a file would have defined is then an unknown. */
  readable(inputs: readonly InputFile[], read = this.read): Source[] {
    return collect(inputs, (input) => unlessUnreadable(() => read(input)));
  }
}

/** Opens the files that a unit refers to, as by `file()` or a module call, and remembers which file referred to which. */
class UnitFiles implements Files {
  readonly inputs = new Map<Source, InputFile>();
  /** The files that the unit referred to but that could not be read, by absolute path. */
  readonly unopened = new Map<string, InputFile>();
  private readonly asked = new Map<Source, Set<Source>>();

  constructor(
    private readonly folder: string,
    private readonly cache: FileCache,
    readonly repository?: RepositoryView,
    private readonly onRead?: (file: string) => void,
  ) {}

  read(file: string, from: Source): Source {
    const input = this.cache.inputAt(path.resolve(this.folder, file));
    try {
      if (!this.cache.limit.allows(this.folder, input.absolute))
        throw new InputError("it is outside the repository and the paths given");
      this.onRead?.(input.absolute);
      this.unopened.set(input.absolute, input);
      const source = this.cache.read(input);
      this.unopened.delete(input.absolute);
      this.inputs.set(source, input);
      cached(this.asked, from, () => new Set<Source>()).add(source);
      return source;
    } catch (error) {
      // The message will follow "a policy file:" rather than a file name, so "is too large" must become "it is too large".
      throw new InputError(causeInFile(error).replace(/^is /, "it is "));
    }
  }

  list(name: string): string[] {
    const folder = path.resolve(this.folder, name);
    return unlessUnreadable(() => this.cache.limit.allows(this.folder, folder)) ? this.cache.list(folder) : [];
  }

  realPathOf(name: string): string {
    const { tree } = this.cache.workspace;
    return relativePath(tree.locate(this.folder).real, tree.locate(path.resolve(this.folder, name)).real) || ".";
  }

  downloads(): Downloads | undefined {
    return downloadsOf(this.folder, this.cache.workspace.tree, this.cache.share);
  }

  reachedFrom(sources: readonly Source[]): Set<Source> {
    const reached = new Set(sources);
    for (const source of reached) for (const next of this.asked.get(source) ?? []) reached.add(next);
    return reached;
  }
}

export interface LoadedUnit<F = LoadedFile> {
  readonly own: F[];
  /** The other files that the unit read. `isBroughtIn` marks those that the inputs refer to, directly or not. */
  readonly others: F[];
}

export function loadUnit(inputs: readonly InputFile[], cache: FileCache): LoadedUnit {
  const { workspace } = cache;
  workspace.onLoad?.(inputs, cache.inputs);
  const opened = inputs.map((input) => ({ ...open(input, workspace, cache.read), unit: unitOf(input.absolute) }));
  const files = opened.filter(({ status }) => status === "linted");
  if (!hasSome(files)) return { own: opened, others: [] };
  const [{ absolute, source, unit }, ...rest] = files;
  const [folder, sources] = [path.dirname(absolute), [source, ...rest.map((file) => file.source)] as const];
  const repository = new RepositoryView(
    folder,
    workspace.tree,
    cache.inputs,
    (other, onRead) => new UnitFiles(other, cache, undefined, onRead),
  );
  const [reader, asked] = [new UnitFiles(folder, cache, repository), new Set(files.map((file) => file.absolute))];
  try {
    const neighbours = (): Source[] =>
      collect(cache.moduleIn(folder), (input) => {
        const own = asked.has(input.absolute) ? undefined : cache.readable([input]);
        if (own?.length === 0) reader.unopened.set(input.absolute, input);
        return own;
      });
    const reading = readUnit({
      sources,
      neighbours: unit === folder ? neighbours : undefined,
      files: reader,
      kind: workspace.kind ?? configuredKind(workspace.config, absolute),
      usesDefaults: workspace.usesDefaults,
      given: workspace.given,
      withholds: (address) => workspace.withholds?.(unit, address) ?? false,
    });
    const { consulted } = repository;
    const read = (file: LoadedFile): LoadedFile =>
      file.status === "linted" ? { ...withReading(file, partIn(reading, file.source)), unit, consulted } : file;
    const reached = reader.reachedFrom(sources);
    const others = [...reader.inputs]
      .filter(([, input]) => !asked.has(input.absolute))
      .map(([other, input]) => ({ ...read(open(input, workspace, cache.read)), isBroughtIn: reached.has(other) }));
    // If the unit needs an encrypted file or a link that leads outside, report that file as not read, even if not an input.
    const unread = [...reader.unopened.values()]
      .filter((input) => !inputs.some((own) => own.absolute === input.absolute))
      .map((input) => ({ ...open(input, workspace, cache.read), unit, isBroughtIn: true }))
      .filter((file) => file.unread.length > 0);
    return { own: opened.map(read), others: [...others, ...unread] };
  } catch (error) {
    const cause = causeInFile(error);
    const failed = (file: LoadedFile): LoadedFile => ({ ...withoutReading(file, "failed", cause), unit });
    return { own: opened.map((file) => (file.status === "linted" ? failed(file) : file)), others: [] };
  }
}
