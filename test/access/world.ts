// A world small enough that random statements often meet, with every part of the language in it.
import fc from "fast-check";
import { knownAction } from "../../src/reference/aws/actions.js";
import { keySupport } from "../../src/reference/aws/key-support.js";
import { requestOf } from "../helpers/evaluate.js";
import { read } from "../helpers/policies.js";

/** Each area has entries for `Action` and `Resource`, and calls as an action, a type and ARNs without their partition. */
const AREAS = [
  {
    actions: ["iam:PassRole", "iam:GetRole", "iam:*Role", "IAM:passrole"],
    resources: [
      ...["aws", "aws-cn", "*", "aws*"].map((partition) => `arn:${partition}:iam::*:role/*`),
      ...["admin", "app-*", "app-?", "*-1", "${aws:username}"].map((name) => `arn:aws:iam::111122223333:role/${name}`),
      "arn:aws-cn:iam::*:role/app-*",
      "arn:aws:iam::*",
    ],
    calls: ["iam:PassRole", "iam:GetRole"].map((action) => [
      action,
      "role",
      [...["admin", "app-1", "app-22", "kim"].map((name) => `iam::111122223333:role/${name}`), "iam::9:role/app-1"],
    ]),
  },
  {
    actions: ["s3:GetObject", "s3:ListBucket", "s3:GetObj*", "s3:ListAllMyBuckets"],
    resources: [
      "*",
      "data",
      "data*",
      "data/*",
      "data/k*",
      "data/${aws:username}/*",
      "data/${aws:username, 'all'}/*",
      "data/${*}",
    ]
      .map((name) => `arn:aws:s3:::${name}`)
      .concat("arn:aws-cn:s3:::data/*"),
    calls: [
      [
        "s3:GetObject",
        "object",
        ["data/a", "data/*", "data/kim/a", "data/all/a", "data/${aws:username}/a", "other/a"].map(
          (name) => `s3:::${name}`,
        ),
      ],
      ["s3:ListBucket", "bucket", ["s3:::data", "s3:::data2", "s3:::other"]],
      ["s3:ListAllMyBuckets", undefined, ["*"]],
    ],
  },
  {
    actions: ["ec2:CreateVolume", "ec2:DeleteVolume", "ec2:CreateVol*", "ec2:DescribeVpcs"],
    resources: [
      "*:*:volume/*",
      "*::snapshot/*",
      "*:*:snapshot/*",
      "eu-west-1:*:*",
      "*:111122223333:*",
      "eu-*:*:volume/*",
    ].map((rest) => `arn:aws:ec2:${rest}`),
    calls: [
      ...["ec2:CreateVolume", "ec2:DeleteVolume"].map((action) => [
        action,
        "volume",
        ["ec2:eu-west-1:111122223333:volume/v", "ec2:us-east-2:9:volume/v"],
      ]),
      ["ec2:CreateVolume", "snapshot", ["ec2:eu-west-1::snapshot/s", "ec2:us-east-2::snapshot/s"]],
      ["ec2:DescribeVpcs", undefined, ["*"]],
    ],
  },
  {
    actions: ["logs:DeleteLogGroup", "logs:DeleteLogGr*"],
    resources: [
      "*:*:/aws/*",
      "*:*:log*",
      "*:*:log-group:/aws/*",
      "*:*:log-group:log*",
      "*:111122223333:/aws/*",
      "*:*:*",
    ].map((rest) => `arn:aws:logs:${rest}`),
    calls: [
      [
        "logs:DeleteLogGroup",
        "log-group",
        ["/aws/a", "logs", "other"].map((name) => `logs:eu-west-1:111122223333:log-group:${name}`),
      ],
    ],
  },
];

const STRING = ["Equals", "NotEquals", "Like", "NotLike", "EqualsIgnoreCase", "NotEqualsIgnoreCase"].map(
  (name) => `String${name}`,
);
const OVER_SETS = STRING.slice(0, 4).flatMap((name) => [`ForAllValues:${name}`, `ForAnyValue:${name}`]);

/** For each key: its operators, the values that policies name, and those that requests carry. */
const KEYS = {
  "aws:ResourceTag/team": [
    STRING,
    ["blue", "Blue", "b*", "*", "${aws:username}"],
    [["blue"], ["Blue"], ["b*"], ["kim"]],
  ],
  "aws:RequestTag/team": [STRING, ["blue", "red"], [["blue"], ["red"]]],
  "aws:TagKeys": [OVER_SETS, ["team", "cost", "*"], [["team"], ["team", "cost"], ["cost", "other"]]],
  "aws:username": [STRING, ["kim", "k*"], [["kim"], ["all"]]],
  "aws:SecureTransport": [["Bool"], ["true", "false", "False"], [["true"], ["false"]]],
  "aws:MultiFactorAuthAge": [
    ["NumericLessThan", "NumericLessThanEquals", "NumericGreaterThan", "NumericNotEquals"],
    ["10", "20"],
    [["5"], ["10"], ["15"], ["25"]],
  ],
  "aws:SourceIp": [
    ["IpAddress", "NotIpAddress"],
    ["10.0.0.0/8", "10.1.0.0/16"],
    [["10.1.0.1"], ["10.2.0.1"], ["192.0.2.1"]],
  ],
  "aws:PrincipalArn": [
    ["ArnLike", "ArnNotLike", "StringLike", "StringEquals"],
    ["arn:aws:iam::*:role/*", "arn:aws:iam::1:role/a", "arn:aws:iam::*"],
    [["arn:aws:iam::1:role/a"], ["arn:aws:iam::2:role/b"], ["arn:aws:iam::1:user/a"]],
  ],
};

const some = (items, maxLength = 2) => fc.shuffledSubarray(items, { minLength: 1, maxLength });
const oneIn = (count, rare, usual) => fc.nat(count - 1).map((lot) => (lot === count - 1 ? rare : usual));

function conditionOn(key) {
  const [operators, values] = KEYS[key];
  return fc
    .oneof(
      { weight: 6, arbitrary: fc.tuple(fc.constantFrom(...operators), oneIn(5, "IfExists", ""), some(values)) },
      { weight: 1, arbitrary: fc.tuple(fc.constant("Null"), fc.constant(""), fc.constantFrom(["true"], ["false"])) },
    )
    .map(([operator, suffix, named]) => [operator + suffix, key, named]);
}

function statementIn({ actions, resources }, keys) {
  const conditions = fc.array(fc.oneof(...keys.map(conditionOn)), { maxLength: 2 }).map((list) => {
    const block = {};
    for (const [operator, key, values] of list) block[operator] = { ...block[operator], [key]: values };
    return block;
  });
  return fc
    .tuple(
      oneIn(3, "Deny", "Allow"),
      oneIn(12, "NotAction", "Action"),
      some(actions),
      oneIn(4, "NotResource", "Resource"),
      some(["*", "*", ...resources]),
      fc.oneof(fc.constant({}), conditions),
    )
    .map(([Effect, action, listed, resource, named, Condition]) => ({
      Effect,
      [action]: listed,
      [resource]: named,
      Condition,
    }));
}

function contextsOver(keys) {
  return [...new Set([...keys, "aws:username"])].reduce(
    (contexts, key) =>
      contexts.flatMap((context) => [context, ...KEYS[key][2].map((values) => ({ ...context, [key]: values }))]),
    [{}],
  );
}

/** Every request of an area, over every value of these keys that its call can carry. */
function requestsIn({ calls }, keys) {
  return calls.flatMap(([id, type, names]) => {
    const action = knownAction(id);
    const target = action.targets.find((each) => each.type.name === type);
    const contexts = contextsOver(keys.filter((key) => keySupport(action, target, key.toLowerCase()) !== "no"));
    const resources = type
      ? ["aws", "aws-cn"].flatMap((partition) => names.map((name) => `arn:${partition}:${name}`))
      : names;
    return resources.flatMap((resource) =>
      contexts.map((context) => ({ action, target, request: requestOf({ action: id, resource }, context) })),
    );
  });
}

export const policyOf = (Statement, Version = "2012-10-17") => read(JSON.stringify({ Version, Statement })).policies[0];

export const versions = oneIn(6, "2008-10-17", "2012-10-17");

/** `build` makes an arbitrary from one for lists of statements. All that it draws are about one area and two keys. */
export const inWorld = (build) =>
  fc.tuple(fc.nat(AREAS.length - 1), some(Object.keys(KEYS))).chain(([area, keys]) =>
    fc.record({
      drawn: build((minLength, maxLength) => fc.array(statementIn(AREAS[area], keys), { minLength, maxLength })),
      requests: fc.constant(Object.assign(() => requestsIn(AREAS[area], keys), { [fc.toStringMethod]: () => "..." })),
    }),
  );
