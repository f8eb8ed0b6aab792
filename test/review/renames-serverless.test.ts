import { expect, test } from "vitest";
import { betweenCommits, resultsOf } from "../helpers/changes.js";

const SERVICE = `service: shop
provider: {name: aws, stage: live}
plugins: [serverless-iam-roles-per-function]
functions:
  worker:
    handler: work.run
    events: [{schedule: rate(1 day)}, {sns: orders}, {httpApi: "GET /"}, {sqs: "arn:aws:sqs:eu-west-1:111122223333:jobs"}]
    iamRoleStatements: [{Effect: Allow, Action: ["s3:GetObject"], Resource: "arn:aws:s3:::a/*"}]
  caller:
    handler: call.run
    events: [{s3: uploads}]
    destinations: {onFailure: worker}
`;

const edited = (...edits) =>
  betweenCommits(
    { "serverless.yml": SERVICE },
    { "serverless.yml": edits.reduce((text, [before, after]) => text.replaceAll(before, after), SERVICE) },
  );

test.each(["worker", "caller"])("renaming %s is no change, and its new name in AWS is noted", async (key) => {
  const diff = await edited([key, "job"]);
  expect([resultsOf(diff), diff.notes.join()]).toEqual([[], expect.stringMatching(/Its name in AWS changes .*-job`/)]);
});

test("a rename with a wider grant gives only that grant", async () => {
  const diff = await edited(["worker", "job"], ['"s3:GetObject"', '"s3:GetObject", "s3:PutObject"']);
  expect(resultsOf(diff)).toEqual(["gained functions/job s3:PutObject"]);
});

test("a function with other code is another function", async () => {
  expect(resultsOf(await edited(["worker", "job"], ["work.run", "purge.run"]))).toContain(
    "gained functions/job s3:GetObject",
  );
});
