import type { Reporter } from "./view.js";

/** Each is loaded only when it is asked for. */
export const REPORTERS = {
  text: async () => (await import("./findings/text.js")).text,
  json: async () => (await import("./json.js")).json,
  markdown: async () => (await import("./findings/markdown.js")).markdown,
  sarif: async () => (await import("./findings/sarif.js")).sarif,
  github: async () => (await import("./findings/github.js")).github,
  gitlab: async () => (await import("./findings/gitlab.js")).gitlab,
} satisfies Record<string, () => Promise<Reporter>>;

export type Format = keyof typeof REPORTERS;
