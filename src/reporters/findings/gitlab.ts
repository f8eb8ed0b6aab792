import { reportFindings } from "../../lint/report.js";
import { formatJson } from "../json.js";
import { sayPrecedent } from "../precedent.js";
import { isVisible, type Reporter } from "../view.js";

const SEVERITY_NAMES = { error: "critical", warning: "major", info: "info" };

export const gitlab: Reporter = ({ findings }, view) =>
  formatJson(
    reportFindings(findings)
      .filter((finding) => isVisible(finding, view))
      .map(({ rule, severity, message, help, file, line, endLine, citations, fingerprint, precedent }) => ({
        description: [message, help, precedent && sayPrecedent(precedent, false), citations[0]?.url]
          .filter(Boolean)
          .join(" "),
        check_name: rule,
        fingerprint,
        severity: SEVERITY_NAMES[severity],
        location: { path: view.pathInRepository(file), lines: { begin: line, end: endLine } },
      })),
  );
