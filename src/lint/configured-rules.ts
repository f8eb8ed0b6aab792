// Lists the rules that a configuration defines: its house rules and its expectations.
import { describeExpectation } from "../../rules/expect.js";
import type { Rule } from "../../rules/rule.js";
import type { Config } from "../workspace/config.js";

export interface ConfiguredRule extends Pick<Rule, "id" | "description" | "severity"> {
  /** The entry, as the user wrote it. */
  readonly data: { readonly reason: string };
}

export function configuredRules({ house = [], expectations = [] }: Config): ConfiguredRule[] {
  return [
    ...house,
    ...expectations.map(({ id, data }) => ({
      id,
      description: describeExpectation(data),
      severity: "error" as const,
      data,
    })),
  ];
}
