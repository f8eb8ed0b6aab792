// Formats findings as SARIF 2.1.0, for GitHub code scanning.
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Finding } from "../../../rules/finding.js";
import { EXPECT_PREFIX } from "../../../rules/expect.js";
import { HOUSE_PREFIX, type HouseData } from "../../../rules/house/messages.js";
import { RULES } from "../../../rules/index.js";
import { reportFindings, type ReportedFinding } from "../../lint/report.js";
import { uniqueBy } from "../../support/collections.js";
import { packageVersion, readRulePage } from "../../support/package.js";
import type { Range } from "../../support/source.js";
import { formatJson } from "../json.js";
import { sayPrecedent } from "../precedent.js";
import { isVisible, type Reporter } from "../view.js";

const LEVELS = { error: "error", warning: "warning", info: "note" };

function uriOf(file: string): string {
  return path.isAbsolute(file) ? pathToFileURL(file).href : file.split("/").map(encodeURIComponent).join("/");
}

/** Escapes a SARIF message, in which `[text](target)` is a link and `{0}` a placeholder (SARIF 2.1.0, 3.11.5 and 3.11.6). */
function plainMessage(text: string): { text: string } {
  return { text: text.replace(/\[(?=[^\]]*\]\()|\](?=\()/g, "\\$&").replace(/[{}]/g, "$&$&") };
}

function ruleDescriptor({ rule: id, severity, citations }: ReportedFinding, findings: readonly Finding[]): object {
  const rule = RULES.find((known) => known.id === id);
  const house = [HOUSE_PREFIX, EXPECT_PREFIX].some((prefix) => id.startsWith(prefix))
    ? (findings.find((each) => each.rule === id)?.data as HouseData)
    : undefined;
  const description = (rule ?? house)?.description;
  const text = description ? `${description}.` : `Access Analyzer reported ${id.slice(id.indexOf("/") + 1)}.`;
  const whole = house ? `${text} ${house.reason}` : text;
  return {
    id,
    shortDescription: plainMessage(text),
    fullDescription: plainMessage(whole),
    help: { ...plainMessage(whole), markdown: rule ? readRulePage(id) : plainMessage(whole).text },
    helpUri: citations[0]?.url,
    defaultConfiguration: { level: LEVELS[rule?.severity ?? severity] },
    properties: { tags: ["security", "iam"] },
  };
}

export const sarif: Reporter = ({ findings, files }, view) => {
  const reported = reportFindings(findings).filter((finding) => isVisible(finding, view));
  const examples = uniqueBy(reported, ({ rule }) => rule);
  const failed = files.filter(({ status }) => status === "failed");
  const locationOf = ({ file, line, column, endLine, endColumn }: Range & { file: string }): object => ({
    physicalLocation: {
      artifactLocation: { uri: uriOf(view.pathInRepository(file)) },
      region: { startLine: line, startColumn: column, endLine, endColumn },
    },
  });
  const results = reported.map(
    ({ rule, severity, message, help, citations, related, fingerprint, precedent, ...place }) => ({
      ruleId: rule,
      ruleIndex: examples.findIndex((example) => example.rule === rule),
      level: LEVELS[severity],
      message: plainMessage(
        [message, help, precedent && sayPrecedent(precedent, false), citations[0]?.url].filter(Boolean).join("\n"),
      ),
      locations: [locationOf(place)],
      relatedLocations: related?.map((each, id) => ({ id, message: plainMessage(each.name), ...locationOf(each) })),
      // We leave out `primaryLocationLineHash`: GitHub's upload action computes it, and warns if ours differs.
      partialFingerprints: { "policyLintFingerprint/v1": fingerprint },
    }),
  );
  const notifications = failed.map(({ path: file, reason = "" }) => ({
    level: "error",
    message: plainMessage(`${view.pathInRepository(file)}: ${reason}`),
  }));
  return formatJson({
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: {
          driver: {
            name: "policy-lint",
            semanticVersion: packageVersion(),
            rules: examples.map((example) => ruleDescriptor(example, findings)),
          },
        },
        invocations: [{ executionSuccessful: failed.length === 0, toolExecutionNotifications: notifications }],
        columnKind: "utf16CodeUnits",
        results,
      },
    ],
  });
};
