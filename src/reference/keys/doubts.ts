// Where AWS's guides or practice differ from what the reference says of a condition key. Each reason is shown to the user.
import type { Correction } from "../corrections.js";

/** Condition keys that the reference omits, but that work or are reported to. */
export const UNLISTED_KEYS: readonly Correction[] = [
  {
    of: ["aws:ARN"],
    reason:
      "It is undocumented and disputed: some projects confine an EC2 instance to itself with it, and one reports that its calls were denied.",
  },
  {
    of: ["lakeformation:GlueARN"],
    reason: "AWS's own policy for DataZone tests it, so it may be real but undocumented.",
  },
  {
    of: ["iot:Connection.Thing.*", "iot:Certificate.*", "iot:ClientId"],
    reason: "The IoT Core guide has it for IoT Core policies, which the reference does not cover.",
  },
  { of: ["identitystore:GroupId"], reason: "The reference lists it on other services' pages, and not on its own." },
];

/** Multivalued keys that AWS's own examples test without `ForAnyValue` or `ForAllValues`. */
export const PLAINLY_TESTED_KEYS: readonly Correction[] = [
  {
    of: ["events:source", "events:detail-type", "events:TargetArn"],
    reason: "The EventBridge guide's own policies test it that way.",
  },
  { of: ["datapipeline:PipelineCreator"], reason: "AWS's own example policy for Data Pipeline tests it that way." },
];
