// The rule ids and the message for findings that come from AWS's IAM Access Analyzer.
import { REFERENCE_INDEX } from "../src/reference/aws/citations.js";
import { foreign } from "../src/support/phrases.js";
import type { Messages } from "./rule.js";

/** A problem that Access Analyzer finds, and our own rules do not, gets the rule id `access-analyzer/ISSUE_CODE`. */
export const ACCESS_ANALYZER_PREFIX = "access-analyzer/";

export const ANALYZER_MESSAGES = {
  reported: ({ issueCode, details, url }: { issueCode: string; details: string; url: string }) => ({
    summary: foreign(details || issueCode),
    help: "Follow the link for AWS's advice.",
    citations: [url.startsWith("https://") ? { title: issueCode, url } : REFERENCE_INDEX],
  }),
} satisfies Messages;
