import { expect, test } from "vitest";
import { pick, pickablesOf } from "../../src/deployment/picking.js";
import { poolOf } from "../../src/deployment/pool.js";
import { documentOf } from "../helpers/deployments.js";
import { allow, read } from "../helpers/policies.js";
import { template } from "../helpers/roles.js";

test("a selector leaves out the resource policies that it does not pick", () => {
  const PolicyDocument = documentOf({ ...allow("sqs:SendMessage"), Principal: { Service: "sns.amazonaws.com" } });
  const queuePolicy = { Type: "AWS::SQS::QueuePolicy", Properties: { PolicyDocument } };
  const { deployment, policies } = read(template({ Jobs: queuePolicy, Mail: queuePolicy }), "template.json");
  const pool = poolOf(deployment, pick(pickablesOf(deployment, policies), "Jobs"), { name: "Jobs" });
  expect(pool.deployment.resourcePolicies.map(({ name }) => name)).toEqual(["Jobs"]);
});
