// Says why an edit failed a check, and what the user can do. Rewritten statements and added grants share these checks.
import type { Finding } from "../../../rules/finding.js";
import { sayHazard } from "../../../rules/shared/hazard-wording.js";
import type { Hazard } from "../../../rules/shared/hazards.js";
import type { Change, ChangeKind } from "../../access/compare/changes.js";
import { wordingOf } from "../../lint/findings.js";
import { code, codeList } from "../../support/phrases.js";
import { Unfixable } from "../edit/edit.js";
import { BY_HAND, thenRetry, unstopped } from "../reasons.js";

/** The wording of a finding in a rejected draft, without line numbers, which are those of a text that the user never sees. */
function draftWordingOf(finding: Finding): { summary: string; help: string } {
  const { summary, help } = wordingOf(finding);
  const clean = (text: string): string => unstopped(text.replace(/ \(line \d+\)/g, ""));
  return { summary: clean(summary), help: clean(help) };
}

function byHandAndThen(help: string): string {
  return `Make the edit by hand, and then settle that finding: ${help.replace(/^[A-Z](?=[a-z ])/, (letter) => letter.toLowerCase())}`;
}

export function unparsable(): Unfixable {
  return new Unfixable("`fix` cannot edit text that is laid out like this, as its result would not parse", BY_HAND);
}

/** `fresh` is a finding that the edit would introduce. */
export function newFinding(fresh: Finding): Unfixable {
  const { rule, subject, actions } = fresh;
  const { help, summary } = draftWordingOf(fresh);
  if (rule === "policy-size")
    return new Unfixable(
      `the policy would go over its size limit${subject ? " unless its names are short" : ""}`,
      // The rest of the help is about `--var`, which the checks of an edit do not use.
      help.replace(/\. .*/s, ""),
      { isTooLarge: true },
    );
  const about = { entries: actions };
  if (rule === "missing-tag-permission")
    return new Unfixable("the call would then need a permission that the policy lacks", help, about);
  const remedy =
    rule === "guard-bypass"
      ? thenRetry("Limit the grant that gets round the condition, by naming its resources or giving it that condition")
      : byHandAndThen(help);
  return new Unfixable(`the edit would bring a new ${code(rule)} finding: ${summary}`, remedy, about);
}

/** `remaining` is what is left of the finding after the edit. Its wording says what the edit missed. */
export function notEnough(remaining: Finding): Unfixable {
  const { help, summary } = draftWordingOf(remaining);
  return new Unfixable(`the edit is not enough, as this would still be found: ${summary}`, byHandAndThen(help));
}

const EFFECTS: Record<ChangeKind, string> = {
  gained: "grant",
  widened: "widen",
  changed: "change",
  narrowed: "narrow",
  lost: "take away",
};

export function sideEffect({ actions, change }: Change): Unfixable {
  return new Unfixable(
    `the edit would have a side effect: it would ${EFFECTS[change]} ${codeList(actions, 2)}`,
    `${BY_HAND}, and check the result with \`policy-lint diff\``,
  );
}

export function harmful(hazard: Hazard): Unfixable {
  const limit =
    hazard.kind === "escalation"
      ? "on resources that the holder's own rights do not depend on"
      : "under the same guard";
  return new Unfixable(
    `the edit would ${sayHazard(hazard)}`,
    `If the holder needs ${code(hazard.action)}, grant it by hand, ${limit}. If not, remove what asks for it`,
  );
}
