// Terraform and OpenTofu.
import { formatOf } from "../formats.js";
import * as lazy from "../lazy.js";
import type { Reader } from "../reader.js";

export const terraformReader: Reader = {
  name: "Terraform",
  isOwn: (source) => formatOf(source) === "terraform" && /polic|Statement|aws_iam_user/i.test(source.text),
  read: (unit) => lazy.terraformModule().readModule(unit),
};
