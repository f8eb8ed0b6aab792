import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { findAction, splitAction } from "../../src/reference/aws/actions.js";
import { JOINT_SERVICES, jointNeedsIn } from "../../src/reference/calls/joint-resources.js";
import { ROLE_TAKING_CALLS, SELDOM_ROLE_TAKING_CALLS } from "../../src/reference/roles/passing.js";
import { taggingActionsFor } from "../../src/reference/aws/tagging.js";

const OPERATIONS = JSON.parse(readFileSync(`${process.env.SHARED}/reference/operations.json`, "utf8"));

// By name alone, so that the check does not share our idea of a tagging action.
const setsTags = (id) => /^(Tag[A-Z]|(Add|Create|Put|Set|Update).*Tag(s|ging|$|[A-Z]))/.test(splitAction(id)[1]);

test("the tagging action that we advise is one that AWS authorises for the operation", () => {
  const tagged = Object.entries(OPERATIONS).filter(
    ([id, { actions }]) => !setsTags(id) && !/Tagging$/.test(id) && actions.some(setsTags),
  );
  const agrees = ([id, { actions }]) => {
    // An operation whose name is no action is authorised as others.
    const own = findAction(id) ? [id] : actions.filter((each) => !setsTags(each) && findAction(each));
    return own.some((each) => actions.includes(taggingActionsFor(findAction(each))[0]?.id));
  };
  const rest = tagged.filter((operation) => !agrees(operation)).map(([id]) => id);
  console.log(`${tagged.length - rest.length} of ${tagged.length} tagging actions agree. The rest: ${rest.join(", ")}`);
  expect(tagged.length).toBeGreaterThan(1000);
  expect(rest.length / tagged.length).toBeLessThanOrEqual(0.03);
});

test("each action on several resources is one that AWS authorises for its own operation", () => {
  const listed = [...JOINT_SERVICES]
    .flatMap((service) => [...jointNeedsIn(service).keys()])
    .filter((id) => OPERATIONS[id]);
  expect(listed.length).toBeGreaterThan(50);
  expect(listed.filter((id) => !OPERATIONS[id].actions.includes(id))).toEqual([]);
});

test("each call that takes a role passes it to a service that AWS lists for the operation", () => {
  const calls = [...ROLE_TAKING_CALLS, ...SELDOM_ROLE_TAKING_CALLS].filter(({ action }) => OPERATIONS[action]);
  const agrees = ({ action, service }) => OPERATIONS[action].passedToService?.includes(`${service}.amazonaws.com`);
  expect(calls.length).toBeGreaterThan(100);
  expect(calls.filter((call) => !agrees(call))).toEqual([]);
});
