import { REFERENCE_INDEX } from "../src/reference/aws/citations.js";
import { foreign } from "../src/support/phrases.js";
import type { Messages } from "./rule.js";

/** What only Access Analyzer found is reported as `access-analyzer/ISSUE_CODE`. */
export const ACCESS_ANALYZER_PREFIX = "access-analyzer/";

export const ANALYZER_MESSAGES = {
  reported: ({ issueCode, details, url }: { issueCode: string; details: string; url: string }) => ({
    summary: foreign(details || issueCode),
    help: "Follow the link for AWS's advice.",
    citations: [url.startsWith("https://") ? { title: issueCode, url } : REFERENCE_INDEX],
  }),
} satisfies Messages;
