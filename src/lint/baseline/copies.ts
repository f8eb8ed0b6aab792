// Finds a file's baseline records. A new copy, such as `4.16/a.json`, inherits those of the nearest version, `4.15/a.json`.
import { existsSync } from "node:fs";
import path from "node:path";
import { collect, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import type { Config } from "../../workspace/config.js";
import { byNearness, copyKeyOf, membershipOf } from "../../workspace/families.js";
import { fileInBaseline, nameInBaseline, type Baseline } from "./file.js";
import type { FindingRecord } from "../records.js";

const recordsByFile = memoizeWeakly(({ findings }: Baseline) => groupBy(findings, ({ file }) => file));

/** Indexes the baseline's files. `copies` groups `4.15/a.json` with `4.16/a.json`; `folders` groups by `families` glob. */
const seenBy = memoizeWeakly((baseline: Baseline) =>
  memoizeWeakly((config: Config) => {
    const files = [...recordsByFile(baseline).keys(), ...(baseline.clean ?? [])].map((name) =>
      fileInBaseline(baseline, name),
    );
    const memberships = collect(files, (file) => membershipOf(config, file));
    const folders = groupBy(memberships, ({ family }) => family);
    return { copies: groupBy(files, (file) => copyKeyOf(config, file)), folders };
  }),
);

/** The copies of this file that were baselined, even with no findings: a finding fixed in `4.15` is new again in `4.16`. */
function seenCopiesOf(baseline: Baseline, config: Config, absolute: string): readonly string[] {
  const [key, own] = [copyKeyOf(config, absolute), membershipOf(config, absolute)];
  if (key === undefined || !own) return [];
  const { copies, folders } = seenBy(baseline)(config);
  const listed = copies.get(key) ?? [];
  if (baseline.clean || listed.length === 0) return listed;
  // A baseline written before `families` was configured does not list files without findings. So assume that it checked this
  // file in every version folder that it mentions. A copy there with no records had no findings, and inherits no records.
  const known = unique((folders.get(own.family) ?? []).map(({ folder }) => folder));
  const beside = known.map((folder) => path.join(folder, own.name));
  return unique([...listed, ...beside.filter((file) => file === absolute || existsSync(file))]);
}

/** The records for a file. Records inherited from another version are returned as new objects, with this file's name. */
export function recordsFor(baseline: Baseline, config: Config, absolute: string): readonly FindingRecord[] {
  if (baseline.findings.length === 0) return [];
  const [byFile, file] = [recordsByFile(baseline), nameInBaseline(baseline, absolute)];
  const own = byFile.get(file);
  if (own) return own;
  const seen = seenCopiesOf(baseline, config, absolute);
  const [nearest] = seen.includes(absolute) ? [] : byNearness(absolute, seen);
  const inherited = nearest === undefined ? undefined : byFile.get(nameInBaseline(baseline, nearest));
  return inherited?.map((record) => ({ ...record, file })) ?? [];
}
