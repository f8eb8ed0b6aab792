// Works out the configuration for one file, by applying the `overrides` and keeping the house rules that match the file.
import { namesRule } from "../../rules/index.js";
import { cached, memoizeWeakly } from "../support/collections.js";
import { matchesAny, ruleSetting, type Config, type Override } from "./config.js";

function withOverride(config: Config, { rules = {}, fix }: Override): Config {
  // Drop earlier settings of the rules that the override names, so that its `house/*` replaces an earlier `house/my-rule`.
  const kept = Object.entries(config.rules ?? {}).filter(
    ([id]) => !Object.keys(rules).some((name) => namesRule(name, id)),
  );
  const set = Object.entries(rules).map(([id, setting]) => {
    const [level, options = ruleSetting(config, id).options] = Array.isArray(setting) ? setting : [setting];
    return [id, [level, options]] as [string, [typeof level, typeof options]];
  });
  return { ...config, rules: Object.fromEntries([...kept, ...set]), fix: { ...config.fix, ...fix } };
}

const variantsOf = memoizeWeakly<Config, Map<string, Config>>(() => new Map());

/** A key with one digit for each override and then each house rule: 1 if it applies to the file, and otherwise 0. */
export function standardOf(config: Config, absolute: string): string {
  const scopes = [...(config.overrides ?? []), ...(config.houseRules ?? [])];
  return scopes.map(({ files }) => Number(!files || matchesAny(config, files, absolute))).join("");
}

/** The configuration for one file. Files that match the same overrides and house rules share one object, so caches can key on it. */
export function configFor(config: Config, absolute: string): Config {
  const { overrides = [], house = [] } = config;
  if (overrides.length + house.length === 0) return config;
  return cached(variantsOf(config), standardOf(config, absolute), (standard) => {
    const own = house.filter((_, index) => standard[overrides.length + index] === "1");
    return overrides.filter((_, index) => standard[index] === "1").reduce(withOverride, { ...config, house: own });
  });
}
