import type { Reporter } from "./view.js";

/** The reporter for each `--format`. Each is imported only when it is used, to keep start-up fast. */
export const REPORTERS = {
  text: async () => (await import("./findings/text.js")).text,
  json: async () => (await import("./json.js")).json,
  markdown: async () => (await import("./findings/markdown.js")).markdown,
  sarif: async () => (await import("./findings/sarif.js")).sarif,
  github: async () => (await import("./findings/github.js")).github,
  gitlab: async () => (await import("./findings/gitlab.js")).gitlab,
} satisfies Record<string, () => Promise<Reporter>>;

export type Format = keyof typeof REPORTERS;
