import type { Reporter } from "./view.js";

/** Each is loaded only when it is asked for. */
export const REPORTERS = {
  text: async () => (await import("./text.js")).text,
  json: async () => (await import("./json.js")).json,
  markdown: async () => (await import("./markdown.js")).markdown,
  sarif: async () => (await import("./sarif.js")).sarif,
  github: async () => (await import("./github.js")).github,
  gitlab: async () => (await import("./gitlab.js")).gitlab,
} satisfies Record<string, () => Promise<Reporter>>;

export type Format = keyof typeof REPORTERS;
