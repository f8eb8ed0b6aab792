import type { Pickable } from "../deployment/picking.js";
import { collect, unique } from "../support/collections.js";
import type { LoadedFile } from "../workspace/files.js";
import { deploymentOf, policiesOf } from "../workspace/load.js";
import { nameOfPool, pickIn, pooled, type Selector } from "../workspace/selection.js";
import type { Sides } from "./index.js";
import { tellRegrouping } from "./regroup/regrouping.js";

type Files = Pick<Sides, "old" | "now">;
type Selectors = Readonly<Record<"old" | "now", Selector | undefined>>;

function addressesIn(files: readonly LoadedFile[]): string[] {
  const named = policiesOf(files).filter(({ isBare }) => !isBare);
  return [...deploymentOf(files).holders, ...named].map(({ name }) => name);
}

function narrow(files: Files, selectors: Selectors, cwd: string, isPair: boolean): Files {
  const [before, after] = (["old", "now"] as const).map((side) => {
    const selector = selectors[side];
    const picked = selector && pickIn(files[side], selector, cwd);
    const holders = picked ? collect(picked, ({ holder }) => holder) : deploymentOf(files[side]).holders;
    const own = selector && picked && { picked, name: nameOfPool(picked, selector), argument: selector.argument };
    return { own, type: holders.find(({ type }) => type)?.type };
  });
  const [oldPool, newPool] = [before?.own, after?.own];
  const earlier = new Set(addressesIn(files.old));
  // When both selections get the same name, they are paired as two versions and their deployment conditions are compared.
  const isVersions = !isPair || addressesIn(files.now).some((address) => earlier.has(address));
  const newName = newPool?.picked.length ? newPool.name : (oldPool?.name ?? "");
  const oldName = !newPool ? oldPool?.name : isVersions ? newName : oldPool?.argument;
  const type = oldPool && newPool ? (after?.type ?? before?.type) : undefined;
  // If one side has only policies and no holder, compare the role's permissions and leave out its trust policy.
  const isAccessOnly = isPair && !(before?.type && after?.type);
  const of = (side: "old" | "now", picked: readonly Pickable[] | undefined, name = ""): readonly LoadedFile[] =>
    picked ? pooled(files[side], picked, { name, type: picked[0] && type, isAccessOnly }).files : files[side];
  return { old: of("old", oldPool?.picked, oldName), now: of("now", newPool?.picked, newName) };
}

function regroupingIn(files: Files): Sides["ifUnchanged"] {
  const [before = [], after = []] = [files.old, files.now].map((side) => {
    const policies = policiesOf(side).filter(({ kind }) => kind === "identity");
    return unique(policies.map(({ name, isBare, source }) => (isBare ? source.path : name)));
  });
  const onlyIn = (own: string[], other: string[]): { name: string }[] =>
    own.filter((name) => !other.includes(name)).map((name) => ({ name }));
  const group = { old: onlyIn(before, after), now: onlyIn(after, before) };
  const counts = [group.old.length, group.now.length];
  return Math.min(...counts) > 0 && Math.max(...counts) > 1 ? tellRegrouping(group) : undefined;
}

/** Narrows each side to what its selector picks. A selector may pick from several units, so all is compared as one scope. */
export function withSelectors<T extends Sides>(sides: T, selectors: Selectors, cwd: string): T {
  if (!selectors.old && !selectors.now) return sides;
  const select = (files: Files): Files => narrow(files, selectors, cwd, sides.isPair ?? false);
  const selected = select(sides);
  return {
    ...sides,
    ...selected,
    ifUnchanged: regroupingIn(selected),
    isOneScope: true,
    underDefaults: (units) => select(sides.underDefaults(units)),
  };
}
