import { expect, test } from "vitest";
import { factsOf } from "../../scripts/reference/operation-facts.js";
import { actionsMatching, findAction } from "../../src/reference/aws/actions.js";
import { meaningOf } from "../../src/reference/names/suggestions.js";
import { project } from "../helpers/project.js";
import { allow, policy } from "../helpers/statements.js";

const action = (Name, more = {}) => ({ Name, ...more });
const tagging = (Name) => action(Name, { Annotations: { Properties: { IsTaggingOnly: true } } });
const operation = (Name, ...ids) => ({
  Name,
  AuthorizedActions: ids.map((id) => ({ Service: id.split(":")[0], Name: id.split(":")[1] })),
  SDK: [{ Name: "bakery" }],
});

const facts = factsOf([
  { Name: "mill", Actions: [tagging("AddTags")] },
  {
    Name: "oven",
    Actions: [
      ...["CreateLoaf", "CreateBun", "CreateCake", "GetLoaf", "PutLoaf", "TagResource"].map((name) => action(name)),
      ...["CreatePie", "CreateTart"].map((name) => action(name)),
      ...["TagLoaf", "UntagResource"].map(tagging),
    ],
    Operations: [
      operation("CreateLoaf", "mill:AddTags", "oven:CreateLoaf", "oven:TagLoaf", "oven:TagResource"),
      operation("CreateBun", "oven:CreateBun", "oven:UntagResource", "oven:TagResource"),
      operation("CreateCakeWithTags", "iam:PassRole", "oven:CreateCake", "oven:GetLoaf", "oven:TagResource"),
      operation("CreatePie", "oven:CreatePie"),
      operation("CreateTart"),
      operation("CopyLoaf", "oven:GetLoaf", "oven:PutLoaf"),
    ],
  },
]);

test("the table has each action's tagging actions, its own service's first, and never an untag", () =>
  expect(facts.tagging).toEqual({
    oven: { "TagResource TagLoaf mill:AddTags": "CreateLoaf", TagResource: "CreateBun CreateCake" },
  }));

test("the table has the actions behind an operation, and the SDK's name for its service", () => {
  expect(facts.behind).toEqual({ oven: { CreateCake: "CreateCakeWithTags", "GetLoaf PutLoaf": "CopyLoaf" } });
  expect(facts.clients).toEqual({ oven: "bakery" });
});

test("no action is offered as the spelling of its opposite", () => {
  const pairs = ["Attach Detach", "Encrypt Decrypt", "Ingress Egress", "Import Export", "Enable Disable"]
    .concat("Get Set", "Get Put", "Set Put", "Tag Untag", "Register Deregister", "Associate Disassociate")
    .map((pair) => pair.split(" "))
    .flatMap((pair) => [pair, pair.toReversed()]);
  const opposites = actionsMatching("*").flatMap(({ id, service, name }) => {
    const words = name.split(/(?=[A-Z])/);
    return pairs
      .filter(([word]) => words.includes(word))
      .map(([word, other]) => ({ id, written: `${service}:${words.with(words.indexOf(word), other).join("")}` }))
      .filter(({ written }) => !findAction(written));
  });
  const isOffered = ({ id, written }) => {
    const meaning = meaningOf(written);
    return meaning?.fit === "same" && meaning.actions.includes(id);
  };
  expect(opposites.length).toBeGreaterThan(5000);
  expect(opposites.filter(isOffered)).toEqual([]);
});

test("fix rewrites only a name that does no more than was meant", async () => {
  const kept = ["s3:CopyObject", "s3:DeleteBucketCors", "events:CreateRule", "docdb:*"];
  const folder = project({ "p.json": policy(allow([...kept, "ec2:DescribeVpc"])) });
  await folder.run("fix p.json --no-config --rule unknown-action --write --widen");
  expect(JSON.parse(folder.read("p.json")).Statement[0].Action).toEqual([...kept, "ec2:DescribeVpcs"]);
});
