// Gathers loaded files into the units that a question about access is asked of, and lists what they may hide.
import path from "node:path";
import { Inventory } from "../access/who/inventory.js";
import type { Unit } from "../access/who/unit.js";
import { combine, mayHidePolicies } from "../deployment/model.js";
import { isTerraformFile } from "../readers/formats.js";
import { collect, groupBy, unique, uniqueBy } from "../support/collections.js";
import { code } from "../support/phrases.js";
import { wholeOf, type Span } from "../support/source.js";
import type { Tree } from "../tree/tree.js";
import type { LoadedFile } from "./files.js";

export interface UnitOfFiles extends Unit {
  /** Each file, as this unit read it. */
  readonly files: readonly LoadedFile[];
}

/** Something that was not read, and may define holders or policies. */
export interface Unseen {
  /** A phrase that completes "It depends on ...". */
  readonly reason: string;
  readonly span: Span;
  /** The address of the module or stack, with which the addresses of its holders would start. */
  readonly address: string | undefined;
  readonly unit: UnitOfFiles;
}

/** The units that are deployed. A module or nested template that another unit deploys is left out, since that unit has its holders. */
export function unitsIn(files: readonly LoadedFile[], tree: Tree): UnitOfFiles[] {
  const parts = collect(files, (file) => file.parts ?? file);
  const units = [...groupBy(parts, ({ unit }) => unit)].map(([unit, own]): UnitOfFiles => {
    const folder = own.some(({ absolute }) => isTerraformFile(absolute) && absolute !== unit)
      ? unit
      : path.dirname(unit);
    return {
      path: unit,
      producerNamed: (name) => path.resolve(tree.repositoryOf(folder) ?? folder, name),
      files: own,
      deployment: combine(own.map(({ deployment }) => deployment)),
      policies: unique(collect(own, ({ policies }) => policies)),
    };
  });
  const isOwn = (unit: UnitOfFiles, { absolute }: LoadedFile): boolean =>
    [absolute, path.dirname(absolute)].includes(unit.path);
  const called = new Set(
    collect(units, (unit) => {
      const deployed = new Set(unit.deployment.resources.declarations.map(({ span }) => span.source.path));
      const others = unit.files.filter(
        (file) =>
          deployed.has(file.source.path) &&
          !(isOwn(unit, file) && isTerraformFile(file.absolute)) &&
          file.absolute !== unit.path,
      );
      return others.map(({ absolute }) => (isTerraformFile(absolute) ? path.dirname(absolute) : absolute));
    }),
  );
  return units.filter((unit) => !called.has(unit.path));
}

export function inventoryOf(files: readonly LoadedFile[], tree: Tree): { inventory: Inventory; units: UnitOfFiles[] } {
  const units = unitsIn(files, tree);
  return { inventory: new Inventory(units), units };
}

/** The files and policies that could not be read or parsed. Nothing can be proved while there is one. */
export function faultsIn(units: readonly UnitOfFiles[]): Unseen[] {
  return collect(units, (unit) =>
    collect(unit.files, ({ faults, status, source }) => [
      ...faults.map(({ span }) => ({ reason: "text that does not parse", span, address: undefined, unit })),
      ...(status === "failed"
        ? [{ reason: `${code(source.path)}, which could not be read`, span: wholeOf(source), address: undefined, unit }]
        : []),
    ]),
  );
}

/** The modules, stacks and other text that were not read, and may make holders of their own. */
export function unseenIn(units: readonly UnitOfFiles[]): Unseen[] {
  const all = collect(units, (unit) =>
    collect(unit.deployment.blindSpots, (spot) =>
      mayHidePolicies(spot) && spot.direction !== "takes"
        ? { reason: spot.cause, span: spot.span, address: spot.derivation().owner, unit }
        : undefined,
    ),
  );
  return uniqueBy(all, ({ reason, span }) => `${span.source.path} ${span.start} ${reason}`);
}
