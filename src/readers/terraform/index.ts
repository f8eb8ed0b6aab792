// The readers for Terraform and OpenTofu modules, their plans, and the `.tfvars` and Terragrunt files that pass them values.
import { dataReader } from "../data-file.js";
import { escapesLetters, formatOf, isHclFormat, mayReadOthers } from "../formats.js";
import type { Reader } from "../reader.js";
import * as lazy from "./lazy.js";

/** Matches what `diff` compares outside any policy: the role that a resource is given, and settings such as an authorizer. */
const MAY_SET_ACCESS =
  /role|instance_profile|allowed_principal|public_access|"aws_(a?lb_listener|api_?gateway|appsync|cloudfront_distribution|db_\w*snapshot|vpc_endpoint_service|cognito|eks|lakeformation|organizations|ram|redshift_data|ssm_document)/i;

export const terraformReader: Reader = {
  name: "Terraform",
  isOwn: (source) =>
    isHclFormat(formatOf(source)) &&
    (/polic|Statement|\bactions\b|aws_(iam|lambda|sqs|sns|kms|s3)_|aws_ssoadmin_|_permission|_function_url|_grant|_association|_membership|\bmodule\b|\bsource\b|\binputs\s*=|aws_cloudformation_|_access_entry|"kubernetes_\w*role/i.test(
      source.text,
    ) ||
      MAY_SET_ACCESS.test(source.text) ||
      mayReadOthers(source) ||
      escapesLetters(source)),
  read(unit, into) {
    lazy.terraformModule().readModule(unit, into);
    return true;
  },
};

export const planReader = dataReader("Terraform plan", { json: /"(root_module|resource_changes)"/ }, (into, data) =>
  lazy.plan().readPlan(into, data),
);
