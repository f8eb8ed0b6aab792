// Takes the copies of one file, in version order, and sorts them into groups that give the same access.
import type { Request } from "../access/request/request.js";
import { hasChange, type AccessDiff } from "../diff/changes.js";
import { diffFiles } from "../diff/index.js";
import { once, uniqueBy } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";
import { tellApart, telltalesOf } from "./telltales.js";
import type { Version } from "./versions.js";

export interface Copy {
  readonly version: Version;
  readonly files: readonly LoadedFile[];
  /** A key for skipping comparisons: two copies with equal `text` are sure to give the same access. */
  readonly text: string;
}

export interface Difference {
  /** The version folder that is the old side of `diff`: the previous version, or an earlier one that gives the same access. */
  readonly from: string;
  readonly diff: AccessDiff;
}

export interface Group {
  /** The folders whose copies give the same access. */
  readonly members: readonly string[];
  /** How the group's first copy differs from the version before. Undefined for the first group. */
  readonly difference: Difference | undefined;
}

interface Growing {
  readonly copies: Copy[];
  readonly difference: Difference | undefined;
  /** Requests that set the group's first copy apart from the version before. */
  readonly telltales: () => readonly Request[] | undefined;
}

export class Grouping {
  readonly errors: string[] = [];
  readonly notes: string[] = [];
  /** The change in access at each version whose copy gives different access from the previous version's. */
  readonly steps: AccessDiff[] = [];
  private readonly all: Growing[] = [];
  private last: Growing | undefined;

  constructor(private readonly unit: string) {}

  groups(): Group[] {
    return this.all.map(({ copies, difference }) => ({
      members: copies.map(({ version }) => version.name),
      difference,
    }));
  }

  async add(copy: Copy): Promise<void> {
    const { last } = this;
    const difference = last && (await this.differenceFrom(last, copy));
    let home = difference ? undefined : last;
    const previous = last?.copies.at(-1);
    const telltales = once(() => previous && telltalesOf(previous.files, copy.files));
    const isApart = ({ copies: [first], telltales: own }: Growing): boolean =>
      first !== undefined && [telltales, own].some((each) => tellApart(first.files, copy.files, each() ?? []));
    for (const group of this.all) {
      if (!home && group !== last && !isApart(group) && !(await this.differenceFrom(group, copy))) home = group;
    }
    if (!home) this.all.push((home = { copies: [], difference, telltales }));
    if (difference) this.steps.push(difference.diff);
    home.copies.push(copy);
    this.last = home;
  }

  /** Compares `now` with every distinct copy in the group, not just one: `${var.x}` can match both `a` and `b`, which differ. */
  private async differenceFrom({ copies }: Growing, now: Copy): Promise<Difference | undefined> {
    if (copies.some(({ text }) => text === now.text)) return undefined;
    const notes: string[] = [];
    for (const old of uniqueBy(copies.toReversed(), ({ text }) => text)) {
      const { diff, errors } = await diffFiles({
        old: old.files,
        now: now.files,
        isPair: true,
        unitName: () => "",
        underDefaults: () => ({ old: old.version.underDefaults(this.unit), now: now.version.underDefaults(this.unit) }),
      });
      this.errors.push(...errors);
      if (hasChange(diff, "any")) return { from: old.version.name, diff };
      notes.push(...diff.notes);
    }
    this.notes.push(...notes);
    return undefined;
  }
}
