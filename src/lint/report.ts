// The report as plain data: what `--format json` prints and the library returns.
import type * as Crypto from "node:crypto";
import type { Severity } from "../../rules/rule.js";
import type { PolicyKind } from "../policy/model.js";
import type { Citation } from "../reference/citations.js";
import { referenceDate } from "../reference/data.js";
import { uniqueBy } from "../support/collections.js";
import { load } from "../support/package.js";
import { positionOf, rangeOf, type Range } from "../support/source.js";
import { messageOf, type Detection, type Verdict } from "./detection.js";
import type { LoadedFile } from "../workspace/load.js";
import { toKnown } from "./known.js";
import type { Outcome } from "./outcome.js";

export interface Finding extends Range {
  rule: string;
  severity: Severity;
  message: string;
  help: string;
  file: string;
  policy?: string;
  sid?: string;
  actions: string[];
  resourceTypes: string[];
  citations: Citation[];
  /** Survives reformatting and reordering, and is unique within a report. */
  fingerprint: string;
  accessAnalyzer?: {
    verdict: Verdict;
    reason?: string;
    findings: { issueCode: string; message: string; url: string; line: number; column: number }[];
  };
}

export interface FileReport {
  path: string;
  status: "linted" | "skipped" | "failed";
  reason?: string;
  policies: { name: string; kind: PolicyKind; unresolved: number }[];
}

export interface Report {
  version: 1;
  reference: { date: string };
  files: FileReport[];
  findings: Finding[];
  /** How many findings the suppressions and the baseline hid. */
  suppressed: number;
  baselined: number;
}

export function fingerprintsOf(detections: readonly Detection[]): string[] {
  const { createHash } = load("node:crypto") as typeof Crypto;
  const seen = new Map<string, number>();
  return detections.map((detection) => {
    const known = toKnown(detection, detection.source.path);
    const identity = JSON.stringify({
      ...known,
      severity: undefined,
      actions: known.actions?.map((action) => action.toLowerCase()),
    });
    const occurrence = seen.get(identity) ?? 0;
    seen.set(identity, occurrence + 1);
    return createHash("sha256").update(`${identity}${occurrence}`).digest("hex").slice(0, 32);
  });
}

export function toFindings(detections: readonly Detection[]): Finding[] {
  const fingerprints = fingerprintsOf(detections);
  return detections.map((detection, index) => {
    const {
      rule,
      severity,
      help,
      source,
      span,
      policy,
      statement,
      actions = [],
      resourceTypes = [],
      citations,
      crossCheck,
    } = detection;
    return {
      rule,
      severity,
      message: messageOf(detection),
      help,
      file: source.path,
      ...rangeOf(source, span),
      policy: policy?.name,
      sid: statement?.sid?.written,
      actions: [...actions],
      resourceTypes: [...resourceTypes],
      citations: [...citations],
      fingerprint: fingerprints[index] ?? "",
      accessAnalyzer: crossCheck && {
        ...crossCheck,
        findings: crossCheck.findings.map(({ span: place, ...finding }) => ({
          ...finding,
          ...positionOf(source, place.start),
        })),
      },
    };
  });
}

/** The branches of a conditional document are one policy to the reader. */
export function distinctPolicies({ policies }: LoadedFile): LoadedFile["policies"] {
  return policies.length < 2
    ? policies
    : uniqueBy(policies, ({ name, kind, document }) => `${name} ${kind} ${document.span.start}`);
}

export function toReport({ files, detections, suppressed, baselined }: Outcome): Report {
  return {
    version: 1,
    reference: { date: referenceDate() },
    files: files.map((file) => ({
      path: file.path,
      status: file.status,
      reason: file.reason,
      policies: distinctPolicies(file).map(({ name, kind, unresolved }) => ({
        name,
        kind,
        unresolved: unresolved.length,
      })),
    })),
    findings: toFindings(detections),
    suppressed,
    baselined,
  };
}
