// Guesses which calls of registry or git modules were renamed. The module may be unread, so the call's text is the only clue.
import type { RemoteCall } from "../../readers/reader.js";
import { textAt } from "../../support/source.js";
import { pairsBy, type Both, type Guesses, type Version } from "./guesses.js";
import { placeOf, renamedIn } from "./map.js";
import { holdsUnnamedData } from "./resources.js";

const NAMING_ARGUMENT = /^((role_|function_|cluster_|policy_)?name|bucket|identifier)=/;

/** The lines of a call's body, without comments or white space. */
function linesOf({ span }: RemoteCall, rename: (address: string) => string): string[] {
  const text = textAt(span);
  return renamedIn(text.slice(text.indexOf("{") + 1), rename)
    .split("\n")
    .map((line) => line.replace(/\s/g, ""))
    .filter((line) => !/^($|#|\/\/)/.test(line));
}

/** A call in a local module reads the same for every caller. Only a name that is kept shows that two callers pass the same values. */
function hasSameInputs({ old, now }: Both<RemoteCall>, guesses: Guesses): boolean {
  const [before, after] = [placeOf(guesses.declared(old.address)), placeOf(now.address)];
  if (before === after || !/\b(var|local)\./.test(textAt(now.span))) return true;
  return [...guesses.all.values()].some(
    ({ from, to, keepsName }) => keepsName && placeOf(from) === before && placeOf(to) === after,
  );
}

/** Pairs calls of one module that have the same arguments, and then those that give what they make the same name. */
export function guessCalls(calls: Both<readonly RemoteCall[]>, guesses: Guesses): void {
  for (const isWanted of [(): boolean => true, (line: string): boolean => NAMING_ARGUMENT.test(line)]) {
    const keyOf = (call: RemoteCall, side: Version): string | undefined => {
      const lines = linesOf(call, guesses.renameOn(side)).filter(isWanted);
      return lines.length > 0 ? [call.source.replace(/\?.*/, ""), ...lines].join("\n") : undefined;
    };
    for (const { old, now } of pairsBy(guesses.unmatched(calls), keyOf, true)) {
      if (!hasSameInputs({ old, now }, guesses)) continue;
      guesses.add({ from: old.address, to: now.address, isTold: true });
      for (const each of guesses.sides.old.deployment.resources.declarations)
        if (each.address.startsWith(`${old.address}.`) && holdsUnnamedData(each))
          guesses.add({ from: each.address, to: each.address });
    }
  }
}
