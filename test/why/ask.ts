import { diagnose } from "../../src/why/diagnose.js";
import { knownPoliciesOf } from "../../src/access/can/known-policies.js";
import { chosenBy } from "../../src/why/paths.js";
import { readDenials } from "../../src/why/read/index.js";
import { read } from "../helpers/policies.js";

export const OURS = "111122223333";
export const THEIRS = "444455556666";
export const ROLE = `arn:aws:iam::${OURS}:role/app`;
export const SESSION = `arn:aws:sts::${OURS}:assumed-role/app/run-7`;
export const USER = `arn:aws:iam::${OURS}:user/kim`;
export const QUEUE = `arn:aws:sqs:eu-west-1:${OURS}:jobs`;
export const OBJECT = "arn:aws:s3:::reports/may.csv";

export const line = (action, resource, { who = SESSION, because = "" } = {}) =>
  `User: ${who} is not authorized to perform: ${action}${resource ? ` on resource: ${resource}` : ""} ${because}`.trim();

export const denialsIn = (text) =>
  readDenials({ path: "denial.txt", text: typeof text === "string" ? text : JSON.stringify(text) });

export function estateIn(files, role = undefined) {
  const readings = Object.entries(files).map(([name, text]) =>
    read(typeof text === "string" ? text : JSON.stringify(text, null, 2), name),
  );
  return knownPoliciesOf({
    policies: readings.flatMap(({ policies }) => policies),
    deployments: readings.map(({ deployment }) => deployment),
    choose: role && ((holders) => chosenBy(role, holders)),
  });
}

/** The answer to the first denial in a text, for files given by name. */
export const ask = (text, files, role = undefined) => diagnose(estateIn(files, role), denialsIn(text)[0]);

export const verdictOf = ({ decision, reason = "" }) => `${decision} ${reason}`.trim();

export const document = (...Statement) => ({ Version: "2012-10-17", Statement });

export const to = (Principal, statement) => ({ ...statement, Principal });

export const cfnRole = (Properties, ...statements) => ({
  Type: "AWS::IAM::Role",
  Properties: {
    ...(statements.length > 0 && { Policies: [{ PolicyName: "own", PolicyDocument: document(...statements) }] }),
    ...Properties,
  },
});

export const stack = (Resources) => ({ "stack.json": { Resources } });
