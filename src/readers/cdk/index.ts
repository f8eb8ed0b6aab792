// Reads the templates in a CDK test's snapshot file. CDK source is a program, so it is only reported as unread.
import path from "node:path";
import type { Node } from "../../policy/tree.js";
import { textAt, wholeOf, type Source } from "../../support/source.js";
import { readTemplate } from "../cloudformation/template.js";
import { fileNameOf } from "../data-file.js";
import { addDocument, isDocument, mentionsPolicy } from "../documents.js";
import { formatOf } from "../formats.js";
import type { Collector, Reader, Unit } from "../reader.js";
import { attempt, SyntaxFault } from "../syntax/fault.js";
import * as lazy from "../syntax/lazy.js";
import { segmentsOf } from "../syntax/segments.js";
import { addFound, findWrapped } from "../wrapped/index.js";
import { parseSnapshots } from "./snapshot.js";

export const UNSYNTHESISED = "CDK source with no synthesised template. Run `cdk synth`, then `policy-lint cdk.out`";

const generated = "a snapshot";

function isApp({ path: file, text }: Source): boolean {
  if (file.endsWith("cdk.json")) return path.basename(file) === "cdk.json" && /"app"\s*:/.test(text);
  return (
    /\.([cm]?[jt]s|py|java|kt|cs|go)$/.test(file) &&
    /aws-cdk-lib|@aws-cdk\/|\baws_cdk\b|amazon\.awscdk|Amazon\.CDK|aws-cdk-go/.test(text)
  );
}

/** A snapshot's data. A string that holds a policy or template is parsed as YAML, which covers JSON too. */
function dataIn(value: Node | undefined): Node | undefined {
  if (value?.kind !== "string") return value;
  if (!mentionsPolicy(value.written)) return undefined;
  const tree = attempt(() => lazy.embeddedYaml().parseEmbeddedYaml(segmentsOf(value), value.span));
  return tree instanceof SyntaxFault ? undefined : tree;
}

function readSnapshots({ sources: [source], kind }: Unit, into: Collector): void {
  const snapshots = parseSnapshots(source).filter(({ span }) => /Statement|AWS::IAM::/.test(textAt(span)));
  for (const { title, span, value } of snapshots) {
    const root = dataIn(value);
    if (!root) continue;
    const data = { root, format: "json", name: title || fileNameOf(source), kind, files: undefined } as const;
    if (readTemplate(into, data, { prefix: snapshots.length > 1 ? `${title}/` : "", generated }))
      into.understood.push(span);
    else if (isDocument(root)) addDocument(into, root, { name: title, kind, syntax: { format: "json", generated } });
    else
      for (const found of findWrapped(root, true))
        addFound(into, found, data, { syntax: { format: "json", generated } });
  }
}

export const cdkReader: Reader = {
  name: "CDK",
  isOwn: (source) => isApp(source) || (formatOf(source) === "snapshot" && /Statement|AWS::IAM::/.test(source.text)),
  read(unit, into) {
    const [source] = unit.sources;
    if (isApp(source)) into.unread.push({ span: wholeOf(source), reason: UNSYNTHESISED });
    else readSnapshots(unit, into);
    return true;
  },
};
