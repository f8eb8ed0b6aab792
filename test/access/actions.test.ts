import { expect, test } from "vitest";
import { entryForId } from "../../src/access/grants/actions.js";
import { allow, policy, read } from "../helpers/policies.js";

// A long list is searched through an index, and a short one directly.
const PADDING = Array.from({ length: 200 }, (_, index) => `sqs:Filler${index}`);

function entryIn(statement, id) {
  return entryForId(read(policy(statement)).policies[0].statements[0], id)?.written;
}

test.each([
  [["ec2:Run*", "EC2:RunInstances"], "EC2:RunInstances"],
  [["ec2:Describe*", "ec2:R?n*", "ec2:*"], "ec2:R?n*"],
  [["ec2messages:*", "ec2:RunScheduledInstances"], undefined],
  [["s3:*", "ec?:Run*", "ec2:*"], "ec?:Run*"],
  [["*"], "*"],
  [["*", "ec2:RunInstances"], "ec2:RunInstances"],
  [["s3:*"], undefined],
])("among %j, a launch comes from %s, however long the list", (actions, expected) => {
  for (const listed of [actions, [...PADDING, ...actions]]) {
    expect(entryIn(allow(listed), "ec2:runinstances")).toBe(expected);
    expect(entryIn({ Effect: "Allow", NotAction: listed, Resource: "*" }, "ec2:runinstances")).toBe(
      expected ? undefined : "NotAction",
    );
  }
});
