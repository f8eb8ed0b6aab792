// Tells which roles and resources something that we could not read, such as a registry module, has been handed.
import { mayHidePolicies, type BlindSpot, type Deployment } from "../../deployment/model.js";
import type { Resource } from "../../deployment/resources.js";
import { stepsOf } from "../../policy/derivation.js";
import { isKnown } from "../../policy/text.js";
import { memoizeWeakly } from "../../support/collections.js";
import { textAt } from "../../support/source.js";

/** A blind spot's own text, and each name and constant that it is computed from. */
export const textOfSpot = memoizeWeakly(({ span, derivation }: BlindSpot): string => {
  const words = new Set([textAt(span)]);
  for (const { how, address = "" } of stepsOf(derivation())) words.add(how).add(address);
  return [...words].join(" ");
});

const hidingAmong = memoizeWeakly((spots: readonly BlindSpot[]) => spots.filter(mayHidePolicies));

/** Copies of a deployment, such as a query makes for each holder, get the same list, and so share what is cached for it. */
export function hidingSpotsOf({ blindSpots }: Deployment): readonly BlindSpot[] {
  return hidingAmong(blindSpots);
}

export function mentions(text: string, words: readonly string[]): boolean {
  const isEdge = (index: number): boolean => !/[\w-]/.test(text.charAt(index));
  return words.some((word) => {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1))
      if (isEdge(at - 1) && isEdge(at + word.length)) return true;
    return false;
  });
}

/** A Terraform resource's address as its own module writes it. */
export function typedAddressIn(address: string): string | undefined {
  return /aws_\w+\.[\w-]+(?=(\[.*\])?$)/.exec(address)?.[0];
}

/** Whether a blind spot may give a resource a policy. A module can do so only for a resource that it is passed. */
export function mayGivePolicyTo(spot: BlindSpot, { address, alias, name, type }: Resource): boolean {
  // A function's policy is made of permissions, and no template writes it as statements.
  if (spot.isStatement && type === "lambda:function") return false;
  if (spot.kind !== "generator") return mayHidePolicies(spot);
  return mentions(textOfSpot(spot), [address, alias, ...(name && isKnown(name) && name.written ? [name.written] : [])]);
}
