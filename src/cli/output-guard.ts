// Keeps `--output` from overwriting what a run reads.
import { fstatSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { memoize } from "../support/collections.js";
import { InputError } from "../support/errors.js";
import { STANDARD_INPUT } from "../support/paths.js";

/** Beside `version`, each JSON report has one of these. A baseline has none. */
const REPORT_FIELDS = ["reference", "changes", "decision", "actions", "rules", "folders"];
const REPORT_LINE = /^(## policy-lint review$|(<sub>)?Checked [\d,]+ polic(y|ies) in [\d,]+ file)/m;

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

/** Tells a report of ours from any other file. */
function isReport(text: string): boolean {
  try {
    return isReportData(JSON.parse(text) as ReportData | null);
  } catch {
    return REPORT_LINE.test(text);
  }
}

/** The same for every link to a file and every spelling of its path. Undefined where there is no text to lose. */
export function identityOf(file: string): string | undefined {
  try {
    const stats =
      path.basename(file) === STANDARD_INPUT ? fstatSync(0, { bigint: true }) : statSync(file, { bigint: true });
    return stats.isFile() && stats.size > 0 ? `${stats.dev} ${stats.ino}` : undefined;
  } catch {
    // Reading or writing it will say what is wrong.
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

  /** Before a run, for what its paths take in: a review reads only the files that changed. */
  async checkPaths(paths: readonly string[] | undefined): Promise<void> {
    const [{ BASELINE_NAME }, { CONFIG_NAME }, { discover }, { diskTree }] = await Promise.all([
      import("../lint/baseline/file.js"),
      import("../workspace/config.js"),
      import("../workspace/discover.js"),
      import("../tree/disk.js"),
    ]);
    // A run looks for these by itself, so a report under such a name would be read by the next one.
    if ([CONFIG_NAME, BASELINE_NAME, ".gitignore"].includes(path.basename(this.output))) throw this.refusal();
    const cwd = process.cwd();
    if (this.identity && paths)
      this.check(discover(paths, { cwd, tree: diskTree(cwd) }).inputs.map(({ absolute }) => absolute));
  }

  /** Before anything is written, for what the run turned out to read, such as a module's other files. */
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

/** One for each `--output`, which the reading and the writing of a run then share. */
export const guardOf = memoize((output: string | undefined) =>
  output === undefined ? undefined : new OutputGuard(output),
);
