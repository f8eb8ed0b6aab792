// Keeps `--output` from overwriting what a run reads.
import { fstatSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { memoize } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { STANDARD_INPUT } from "../support/paths.js";

/** Every JSON report has `version` and one of these fields. A baseline has `version` but none of these. */
const REPORT_FIELDS = ["reference", "changes", "decision", "actions", "rules", "folders", "answers"];
const REPORT_LINE =
  /^(.*<meta name="generator" content="policy-lint"|Asked about [\d,]+ holder|(## |\*\*)?policy-lint review(: |$)|(<sub>)?Checked [\d,]+ polic(y|ies) in [\d,]+ file)/m;

interface ReportData {
  version?: unknown;
  check_name?: unknown;
  runs?: ({ tool?: { driver?: { name?: unknown } } } | null)[];
}

function isReportData(data: ReportData | (ReportData | null)[] | null): boolean {
  if (Array.isArray(data)) return data.every((item) => item?.check_name !== undefined);
  if (data?.version === 1) return REPORT_FIELDS.some((field) => field in data);
  return data?.runs?.[0]?.tool?.driver?.name === "policy-lint";
}

/** Whether `text` is a report that policy-lint wrote, and so is safe to overwrite. */
function isReport(text: string): boolean {
  try {
    return isReportData(JSON.parse(text) as ReportData | null);
  } catch {
    return REPORT_LINE.test(text);
  }
}

/** A file's device and inode, which all paths and links to it share. Undefined for a missing, empty or special file. */
export function identityOf(file: string): string | undefined {
  try {
    const stats =
      path.basename(file) === STANDARD_INPUT ? fstatSync(0, { bigint: true }) : statSync(file, { bigint: true });
    return stats.isFile() && stats.size > 0 ? `${stats.dev} ${stats.ino}` : undefined;
  } catch {
    // The later read or write of the file will report the error.
    return undefined;
  }
}

class OutputGuard {
  private readonly identity: string | undefined;
  private readonly read = new Set<string>();

  constructor(private readonly output: string) {
    this.identity = identityOf(output);
  }

  readonly onRead = (file: string): void => {
    if (this.identity) this.read.add(file);
  };

  /** Before a run, throws if `--output` is among the files under `paths`, even files that a review will not read. */
  async checkPaths(paths: readonly string[] | undefined): Promise<void> {
    const [{ BASELINE_NAME }, { CONFIG_NAME }, { discover }, { diskTree }] = await Promise.all([
      import("../lint/baseline/file.js"),
      import("../workspace/config.js"),
      import("../workspace/discover.js"),
      import("../tree/disk.js"),
    ]);
    // policy-lint reads files with these names automatically, so the next run would mistake such a report for its settings.
    if ([CONFIG_NAME, BASELINE_NAME, ".gitignore"].includes(path.basename(this.output))) throw this.refusal();
    const cwd = process.cwd();
    if (this.identity && paths)
      this.check(discover(paths, { cwd, tree: diskTree(cwd) }).inputs.map(({ absolute }) => absolute));
  }

  /** Before writing, throws if `--output` is a file that the run has read, such as another file of a Terraform module. */
  checkReads(): void {
    this.check([...this.read]);
  }

  private check(inputs: readonly string[]): void {
    if (inputs.some((file) => identityOf(file) === this.identity) && !isReport(readFileSync(this.output, "utf8")))
      throw this.refusal();
  }

  private refusal(): InputError {
    return new InputError(`${this.output} is an input, so nothing was written. Give --output another file.`);
  }
}

/** The guard for an `--output` path. Memoized, so that the code that reads and the code that writes share one guard. */
export const guardOf = memoize((output: string | undefined) =>
  output === undefined ? undefined : new OutputGuard(output),
);
