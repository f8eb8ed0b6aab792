// Which entries of the baseline are about a file: its own or, for a new copy, those of its nearest sibling.
import { existsSync } from "node:fs";
import path from "node:path";
import { collect, groupBy, memoizeWeakly, unique } from "../../support/collections.js";
import type { Config } from "../../workspace/config.js";
import { byNearness, copyKeyOf, membershipOf } from "../../workspace/families.js";
import { fileInBaseline, nameInBaseline, type Baseline } from "./file.js";
import type { FindingRecord } from "../records.js";

const recordsByFile = memoizeWeakly(({ findings }: Baseline) => groupBy(findings, ({ file }) => file));

/** The files that the baseline has seen, by what their copies share, and the version folders that it has entries in. */
const seenBy = memoizeWeakly((baseline: Baseline) =>
  memoizeWeakly((config: Config) => {
    const files = [...recordsByFile(baseline).keys(), ...(baseline.clean ?? [])].map((name) =>
      fileInBaseline(baseline, name),
    );
    return {
      copies: groupBy(files, (file) => copyKeyOf(config, file)),
      folders: groupBy(
        collect(files, (file) => membershipOf(config, file)),
        ({ family }) => family,
      ),
    };
  }),
);

/** A copy that had nothing to record has been seen too, so an older version's entries never excuse a relapse. */
function seenCopiesOf(baseline: Baseline, config: Config, absolute: string): readonly string[] {
  const [key, own] = [copyKeyOf(config, absolute), membershipOf(config, absolute)];
  if (key === undefined || !own) return [];
  const { copies, folders } = seenBy(baseline)(config);
  const listed = copies.get(key) ?? [];
  if (baseline.clean || listed.length === 0) return listed;
  // It was written with no families, and lists no clean file. Whatever is in a folder that it knows counts as one.
  const known = unique((folders.get(own.family) ?? []).map(({ folder }) => folder));
  const beside = known.map((folder) => path.join(folder, own.name));
  return unique([...listed, ...beside.filter((file) => file === absolute || existsSync(file))]);
}

/** A sibling's entries come as new records, under the file's own name. */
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
