// Lists the files of a commit, or of the working folder, with those of each submodule that is checked out.
import { existsSync, readlinkSync } from "node:fs";
import path from "node:path";
import { hasPolicyExtension } from "../readers/formats.js";
import { cached, collect, memoize } from "../support/collections.js";
import { Failure, unlessUnreadable } from "../support/errors.js";
import { Blobs } from "./blobs.js";
import { kindOnDisk } from "./disk.js";
import { Git } from "./git.js";
import { sealOf } from "./sealed.js";
import type { Listed } from "./snapshot.js";

const LINK_MODE = "120000";
const SUBMODULE_MODE = "160000";

/** A file in a commit or in the index. */
interface Tracked {
  readonly file: string;
  readonly mode: string;
  readonly id: string;
}

type Listings = [file: string, listed: Listed][];

/** As git takes a path on a line of its own. */
function quoted(file: string): string {
  return `"${file.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;
}

/** One repository, or one of its submodules. */
export class Lister {
  private readonly blobs: Blobs;
  private readonly submodules = new Map<string, Lister | undefined>();
  /** A folder that a link has replaced is not, since its files would be read from wherever the link leads. */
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
   * What `git add --all` would commit. Only the files that differ from the index are read from the disk, so filters,
   * line ends, encodings and sparseness make no difference. `isHidden` leaves out further untracked files.
   */
  checkout(isHidden: (file: string) => boolean): Listings {
    const touched = new Set(this.files(["diff-files", "--name-only", "-z", "--ignore-submodules=all"]));
    const [unchanged, suspects] = [[] as Tracked[], new Map<string, Tracked>()];
    for (const record of this.git.records(["ls-files", "--stage", "-v", "-z"])) {
      const [[tag = "", mode = "", id = ""], file] = this.split(record);
      // Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`, so its tag is not `H`.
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
    // A step of CI may have decrypted a file in place, and its plain text is no part of the change.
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

  /** Undefined for one that is not checked out. */
  private submoduleAt(folder: string): Lister | undefined {
    return cached(this.submodules, folder, () =>
      this.isRealFolder(folder) && existsSync(path.join(folder, ".git"))
        ? new Lister(new Git(folder, true))
        : undefined,
    );
  }

  /** The id that each file would have if it were added now. */
  private idsOf(files: readonly string[]): Map<string, string | undefined> {
    const input = files.map((file) => quoted(path.relative(this.git.folder, file))).join("");
    const ids = files.length > 0 ? this.git.line(["hash-object", "--stdin-paths"], { input }).split("\n") : [];
    return new Map(files.map((file, index) => [file, ids[index]]));
  }

  private files(args: readonly string[]): string[] {
    return this.git.records(args).map((name) => path.resolve(this.git.folder, name));
  }

  /** Git prints a file's fields, a tab, and then its name. */
  private split(record: string): [fields: string[], file: string] {
    const tab = record.indexOf("\t");
    return [record.slice(0, tab).split(" "), path.join(this.git.folder, record.slice(tab + 1))];
  }
}
