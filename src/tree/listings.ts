// Lists the files of a commit or of the working folder, including the files of each submodule that is checked out.
import { existsSync, readlinkSync } from "node:fs";
import path from "node:path";
import { hasPolicyExtension } from "../readers/formats.js";
import { cached, collect, memoize } from "../support/collections.js";
import { Failure, unlessUnreadable } from "../support/errors.js";
import { kindOnDisk } from "./disk.js";
import { Git } from "./git.js";
import { sealOf } from "./sealed.js";
import { Blobs, type Listed } from "./snapshot.js";

const LINK_MODE = "120000";
const SUBMODULE_MODE = "160000";

/** A file in a commit or in the index. */
interface Tracked {
  readonly file: string;
  readonly mode: string;
  readonly id: string;
}

type Listings = [file: string, listed: Listed][];

/** Quotes a path as one line of input for `git hash-object --stdin-paths`. */
function quoted(file: string): string {
  return `"${file.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;
}

/** Lists the files of one repository. Each submodule gets a `Lister` of its own. */
export class Lister {
  private readonly blobs: Blobs;
  private readonly submodules = new Map<string, Lister | undefined>();
  /** False if the folder or a parent was replaced by a link, since its files would be read from wherever the link leads. */
  private readonly isRealFolder = memoize(
    (folder: string): boolean =>
      folder === this.git.folder || (this.isRealFolder(path.dirname(folder)) && kindOnDisk(folder) === "folder"),
  );

  constructor(private readonly git: Git) {
    this.blobs = new Blobs(git);
  }

  commit(commit: string): Listings {
    const tracked = this.git.records(["ls-tree", "-r", "-z", commit]).map((record) => {
      const [[mode = "", , id = ""], file] = this.split(record);
      return { file, mode, id };
    });
    return this.fromGit(tracked, (submodule, id) => {
      const isListed = submodule.git.commit(id) !== undefined;
      return { isListed, files: isListed ? submodule.commit(id) : [] };
    });
  }

  /**
   * Lists what `git add --all` would commit. Only files that differ from the index are read from the disk, so git's
   * filters, line-end conversion, encodings and sparse checkouts make no difference. Untracked files that pass `isHidden`
   * are left out.
   */
  checkout(isHidden: (file: string) => boolean): Listings {
    const touched = new Set(this.files(["diff-files", "--name-only", "-z", "--ignore-submodules=all"]));
    const [unchanged, suspects] = [[] as Tracked[], new Map<string, Tracked>()];
    for (const record of this.git.records(["ls-files", "--stage", "-v", "-z"])) {
      const [[tag = "", mode = "", id = ""], file] = this.split(record);
      // Git ignores changes to a file marked `assume-unchanged` or `skip-worktree`. Such a file's tag is not `H`.
      const isClean = tag === "H" && !touched.has(file);
      const kind = !isClean && this.isRealFolder(path.dirname(file)) ? kindOnDisk(file) : undefined;
      if (kind === "file" || kind === "link") suspects.set(file, { file, mode, id });
      else if (isClean || mode === SUBMODULE_MODE || /s/i.test(tag)) unchanged.push({ file, mode, id });
    }
    const ids = this.idsOf([...suspects.keys()].filter((file) => kindOnDisk(file) === "file"));
    for (const each of suspects.values()) if (ids.get(each.file) === each.id) unchanged.push(each);
    const edited = [...suspects.values()].filter(({ file, id }) => ids.get(file) !== id);
    const { blobs } = this;
    const wereFiles = edited.filter(({ file, mode }) => ids.has(file) && mode !== LINK_MODE && mode !== SUBMODULE_MODE);
    blobs.prepare(wereFiles.map(({ id }) => id));
    // CI may have decrypted a committed file in place. That is not an edit, so the committed, encrypted content is used.
    const unsealed = new Map(
      wereFiles
        .filter(({ file, id }) => unlessUnreadable(() => sealOf(file, blobs.read(id))))
        .map(({ file, id }) => [file, id]),
    );
    const untracked = this.files(["ls-files", "--others", "--exclude-standard", "-z"]).filter(
      (file) => !isHidden(file),
    );
    const unnamable = [...touched, ...untracked].find(
      (file) => file.includes("\ufffd") && hasPolicyExtension(file) && !kindOnDisk(file),
    );
    if (unnamable !== undefined)
      throw new Failure(`${unnamable}: its name is not UTF-8, so it can be read only once it is staged.`);
    return [
      ...this.fromGit(unchanged, (submodule, id) => ({
        isListed: submodule.git.commit("HEAD") === id,
        files: submodule.checkout(isHidden),
      })),
      ...collect([...edited.map(({ file }) => file), ...untracked], (file): Listings => {
        if (unsealed.has(file)) return [[file, { kind: "file", id: unsealed.get(file), blobs, isUnsealed: true }]];
        const kind = kindOnDisk(file);
        if (kind === "link") return [[file, { kind, target: readlinkSync(file) }]];
        return kind === "file" ? [[file, { kind, id: ids.get(file) }]] : [];
      }),
    ];
  }

  private fromGit(
    tracked: readonly Tracked[],
    open: (submodule: Lister, id: string) => { isListed: boolean; files: Listings },
  ): Listings {
    const { blobs } = this;
    blobs.prepare(tracked.filter(({ mode }) => mode === LINK_MODE).map(({ id }) => id));
    return collect(tracked, ({ file, mode, id }): Listings => {
      if (mode === LINK_MODE) return [[file, { kind: "link", target: blobs.read(id).toString() }]];
      if (mode !== SUBMODULE_MODE) return [[file, { kind: "file", id, blobs }]];
      const submodule = this.submoduleAt(file);
      const { isListed = false, files = [] } = submodule ? open(submodule, id) : {};
      return [[file, { kind: "submodule", id, isListed }], ...files];
    });
  }

  private submoduleAt(folder: string): Lister | undefined {
    return cached(this.submodules, folder, () =>
      this.isRealFolder(folder) && existsSync(path.join(folder, ".git"))
        ? new Lister(new Git(folder, true))
        : undefined,
    );
  }

  /** The git object id that each file would get if it were staged with its current content. */
  private idsOf(files: readonly string[]): Map<string, string | undefined> {
    const input = files.map((file) => quoted(path.relative(this.git.folder, file))).join("");
    const ids = files.length > 0 ? this.git.line(["hash-object", "--stdin-paths"], { input }).split("\n") : [];
    return new Map(files.map((file, index) => [file, ids[index]]));
  }

  private files(args: readonly string[]): string[] {
    return this.git.records(args).map((name) => path.resolve(this.git.folder, name));
  }

  /** Parses a record of `git ls-tree` or `git ls-files --stage`: fields separated by spaces, a tab, then the file's name. */
  private split(record: string): [fields: string[], file: string] {
    const tab = record.indexOf("\t");
    return [record.slice(0, tab).split(" "), path.join(this.git.folder, record.slice(tab + 1))];
  }
}
