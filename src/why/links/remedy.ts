// Says what a refused link lacks as a whole, so that one edit adds all of it. In a template, `missing-permission` writes that edit.
import { adviceFor } from "../../../rules/missing-permission/advice.js";
import type { Gap, Lack } from "../../../rules/missing-permission/gaps.js";
import { statementsFor } from "../../../rules/missing-permission/statements.js";
import { operatorFor, type NewStatement } from "../../advice/new-statement.js";
import type { Layer } from "../../reference/calls/denials.js";
import { collect, groupBy, hasSome, mapSome, oneOrMany } from "../../support/collections.js";
import type { PlainStatement, Remedy } from "../denial.js";
import type { Check, Suspect } from "./checks.js";

const KEEP_THE_ACCOUNT =
  "A new key policy must also allow `kms:*` to the account, as the default one does, or nobody can manage the key.";

function plain({ principal, actions, resources, keys }: NewStatement): PlainStatement {
  const tests = [...groupBy(Object.entries(keys), ([key, value]) => operatorFor(key, value))].map(
    ([operator, own]) => [operator, Object.fromEntries(own.map(([key, { written }]) => [key, written]))] as const,
  );
  return {
    Effect: "Allow",
    ...(principal && { Principal: { [principal.type]: principal.value.written } }),
    Action: oneOrMany(actions),
    Resource: oneOrMany(resources.map(({ written }) => written)),
    ...(tests.length > 0 && { Condition: Object.fromEntries(tests) }),
  };
}

function inTemplate({ link, deployment }: Suspect, lacking: readonly Check[]): Remedy["inTemplate"] {
  const layer: Layer = typeof link?.caller === "string" ? "resource" : "identity";
  // The advice is for one kind of policy. A boundary or an SCP that also lacks the actions gets advice of its own.
  const lacks = collect(
    [...groupBy(lacking, ({ requirement }) => requirement)],
    ([requirement, checks]): Lack | undefined => {
      const actions = mapSome(checks, ({ denial }) => denial.action);
      return (
        requirement && {
          ...requirement,
          actions,
          layers: [layer],
          denials: [],
          grantedOn: [],
          isForOtherSources: false,
        }
      );
    },
  );
  if (!link || !deployment || !hasSome(lacks)) return undefined;
  const gap: Gap = { link, lacks, isSure: true };
  const statements = link.to?.isAwsManaged ? [] : statementsFor(gap, layer === "resource").map(plain);
  const { help } = adviceFor(gap, deployment.resources);
  const hasDefault =
    link.to?.resource?.type === "kms:key" &&
    layer === "resource" &&
    lacking.every(({ outcome }) => outcome.judged.length === 0);
  return { layer, help: hasDefault ? `${help} ${KEEP_THE_ACCOUNT}` : help, statements };
}

/** `main` is the check that the answer is about, and `lacking` has each check that no policy allows. */
export function remedyFor(suspect: Suspect, main: Check, lacking: readonly Check[]): Remedy {
  const { action, shown } = main.denial;
  const alike = lacking.filter((each) => each !== main && each.denial.shown?.resource === shown?.resource);
  const isOpen = (key: string): boolean => !shown?.context.get(key.toLowerCase())?.[0];
  const source = isOpen("aws:SourceArn") ? [] : ["aws:SourceArn"];
  return {
    actions: [action, ...alike.map(({ denial }) => denial.action)],
    arn: shown?.resource,
    keys: main.need.keys ? Object.keys(main.need.keys).filter((key) => !isOpen(key)) : source,
    inTemplate: inTemplate(suspect, lacking.includes(main) ? lacking : [main]),
  };
}
