export const ROLE = "arn:aws:iam::111122223333:role/node";
export const KEY = "arn:aws:kms:eu-west-1:111122223333:key/1";

export const allow = (Action, Resource = "*", Condition = undefined) => ({
  Effect: "Allow",
  Action,
  Resource,
  Condition,
});
export const deny = (...parts) => ({ ...allow(...parts), Effect: "Deny" });
export const equals = (key, value) => ({ StringEquals: { [key]: value } });
export const ec2 = (...types) => types.map((type) => `arn:aws:ec2:*:*:${type}/*`);

export const policy = (...Statement) => JSON.stringify({ Version: "2012-10-17", Statement }, null, 2);
