import { expect, test } from "vitest";
import { allow } from "../helpers/policies.js";
import { project } from "../helpers/project.js";
import { role, template } from "../helpers/roles.js";
import { holdersShown, open, shown } from "./open.js";

const HOSTILE = "arn:aws:s3:::site/</script><img src=x onerror=alert(1)>";

test("the command's page of 500 roles shows an administrator, who can assume it, and a policy's text as text", async () => {
  const resources = Object.fromEntries(
    Array.from({ length: 497 }, (_, n) => [
      `Team${n}`,
      role("lambda", [allow("sqs:SendMessage", `arn:aws:sqs:*:*:team-${n}-jobs`)]),
    ]),
  );
  const trust = {
    Effect: "Allow",
    Action: "sts:AssumeRole",
    Principal: { AWS: { "Fn::GetAtt": ["Deployer", "Arn"] } },
  };
  resources.Web = role("ec2", [allow("s3:GetObject", HOSTILE)]);
  resources.Deployer = role("codebuild", [allow("sts:AssumeRole", "*")]);
  resources.Admin = {
    Type: "AWS::IAM::Role",
    Properties: {
      AssumeRolePolicyDocument: { Version: "2012-10-17", Statement: [trust] },
      ManagedPolicyArns: ["arn:aws:iam::aws:policy/AdministratorAccess"],
    },
  };
  const folder = project({ "stack.json": template(resources) });
  expect(await folder.run("query --format html --output access.html")).toMatchObject({ status: 0 });

  const page = await open(folder.read("access.html"));
  expect(await page.textContent("#count")).toBe("500 holders");
  expect(await shown(page, "svg text")).toEqual(["administrator", "Admin", "Deployer"]);
  await page.keyboard.type("/team-496-jobs");
  expect(await holdersShown(page)).toEqual(["Team496"]);
  await page.fill("#search", "s3:GetObject");
  expect(await holdersShown(page)).toEqual(["Admin", "Web"]);
  await page.click(".grid >> text=Web");
  await expect.poll(() => shown(page, ".resource")).toEqual([HOSTILE]);
});
