import path from "node:path";
import { constant, fromText } from "../../../policy/derivation.js";
import { code } from "../../../support/phrases.js";
import { firstCharacterOf, textAt, wholeOf, type Source } from "../../../support/source.js";
import type { Collector } from "../../reader.js";
import { parse } from "./configuration.js";

const TOFU_EXTENSION = /\.tofu(?=(\.json)?$)/;
const BEARS_ON_ACCESS = /iam|polic|permission|grant|sso|module|override/;

/** A file's text without `terraform` and `provider` blocks: `x.tf` and `x.tofu` often differ only in the versions they pin. */
function substanceOf(source: Source): string {
  const body = parse(source);
  if (!("blocks" in body)) return source.text;
  const blocks = body.blocks.filter(({ type }) => type !== "terraform" && type !== "provider");
  return blocks.map(({ span }) => textAt(span)).join("\n");
}

/**
 * OpenTofu reads `x.tofu` in place of `x.tf`, and Terraform reads no `.tofu` file. We read both, so that a lint misses
 * nothing. This adds a blind spot wherever the two tools would deploy different things from a module's `sources`. Source:
 * https://opentofu.org/docs/language/files/ ("Extension precedence")
 */
export function addTofuBlindSpots({ deployment }: Collector, sources: readonly Source[]): void {
  const nameOf = (source: Source): string => path.basename(source.path);
  const tofuFiles = sources.filter((source) => TOFU_EXTENSION.test(source.path));
  for (const tofu of tofuFiles.length < sources.length ? tofuFiles : []) {
    const hidden = sources.find((source) => nameOf(source) === nameOf(tofu).replace(TOFU_EXTENSION, ".tf"));
    const [own, other] = [substanceOf(tofu), hidden ? substanceOf(hidden) : ""];
    if (hidden ? fromText(own).how === fromText(other).how : !BEARS_ON_ACCESS.test(nameOf(tofu) + own)) continue;
    deployment.addBlindSpot({
      kind: "unread",
      cause: hidden
        ? `what OpenTofu deploys, since it reads ${code(nameOf(tofu))} in place of ${code(nameOf(hidden))}`
        : `what Terraform deploys, since it does not read ${code(nameOf(tofu))}`,
      span: firstCharacterOf(wholeOf(tofu)),
      derivation: () => (hidden ? fromText(`${own}\nhides\n${other}`) : constant(nameOf(tofu))),
    });
  }
}
