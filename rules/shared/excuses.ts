import { isAdministrator } from "../../src/advice/administrator.js";
import { isBroadOnPurpose } from "../../src/advice/purpose.js";
import { identityHoldingsOf, unseenBoundaryOf } from "../../src/deployment/holdings.js";
import type { Holder } from "../../src/deployment/model.js";
import { code } from "../../src/support/phrases.js";

/** A reason to report a holder's way to more access as info only. `named` means a name such as `PowerUser`. */
export type Excuse =
  { readonly kind: "administrator" | "deployer" | "named" } | { readonly kind: "boundary"; readonly arn: string };

export function excuseFor(holder: Holder): Excuse | undefined {
  if (
    isAdministrator(holder) ||
    identityHoldingsOf(holder).some(({ arn }) => arn?.masked.endsWith(":aws:policy/AdministratorAccess"))
  )
    return { kind: "administrator" };
  const boundary = unseenBoundaryOf(holder);
  if (boundary) return { kind: "boundary", arn: boundary.written };
  if (isBroadOnPurpose(holder)) return { kind: "deployer" };
  return /full[-_]?access|power[-_]?user/i.test(holder.name) ? { kind: "named" } : undefined;
}

export function excuseNote(excuse: Excuse | undefined): string {
  if (!excuse) return "";
  if (excuse.kind === "boundary") return ` The boundary ${code(excuse.arn)}, which is not in the input, may stop this.`;
  if (excuse.kind === "named") return " Its name says that it has full access, so this may be intended.";
  return excuse.kind === "deployer"
    ? " The holder's grants are those of one that deploys or operates infrastructure, so this may be intended."
    : " The holder is an administrator anyway.";
}

/** Picks which holder to report when several share one statement: the first that earns a warning, or else the first. */
export function gravestOf<T extends { readonly isWarning: boolean }>(group: readonly [T, ...T[]]): T {
  return group.find(({ isWarning }) => isWarning) ?? group[0];
}
