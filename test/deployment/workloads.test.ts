import { expect, test } from "vitest";
import { cycleThrough } from "../../src/advice/cycles.js";
import { workloadsOf } from "../../src/deployment/workloads.js";
import { encoded, resource } from "../helpers/deployments.js";
import { allow, read } from "../helpers/policies.js";

test("an instance runs as its own role, and not as the others in its `for_each`", () => {
  const { deployment } = read(
    resource("aws_iam_role", "a") +
      resource("aws_iam_role", "b") +
      resource(
        "aws_lambda_function",
        "f",
        "for_each = { one = { role = aws_iam_role.a.arn }, two = { role = aws_iam_role.b.arn } }",
        "role = each.value.role",
      ),
    "main.tf",
  );
  const users = deployment.holders.map((holder) => workloadsOf(deployment, holder).map(({ owner }) => owner.address));
  expect(users).toEqual([['aws_lambda_function.f["one"]'], ['aws_lambda_function.f["two"]']]);
});

test.each([
  ["depends_on = [aws_iam_role_policy.p]", "aws_sqs_queue.q", "closed"],
  ["for_each = { x = aws_iam_role_policy.p.id }", 'aws_sqs_queue.q["x"]', "closed"],
  ['for_each = { x = "y" }', 'aws_sqs_queue.q["x"]', undefined],
])("a policy that refers to a queue with `%s`", (argument, address, cycle) => {
  const { deployment, policies } = read(
    resource("aws_iam_role", "a") +
      resource(
        "aws_iam_role_policy",
        "p",
        "role = aws_iam_role.a.id",
        `policy = ${encoded(allow("sqs:SendMessage"))}`,
      ) +
      resource("aws_sqs_queue", "q", argument),
    "main.tf",
  );
  expect(cycleThrough(deployment, deployment.holders[0], policies[0].statements[0], address)).toBe(cycle);
});
