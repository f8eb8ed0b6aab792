import type { Problem } from "../rule.js";

export type Fault = Pick<Problem, "span" | "summary" | "help"> & Partial<Pick<Problem, "severity" | "consequence">>;
