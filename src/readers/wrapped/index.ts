// Whatever other JSON wraps a policy, such as a list of them or Terraform's JSON syntax, must not hide it.
import { membersOf, valueAt } from "../../policy/tree.js";
import { hasMarks, readDataFile, type DataRoot } from "../data-file.js";
import { addDocument, findDocuments } from "../documents.js";
import type { Reader, Reading } from "../reader.js";
import { unknownString } from "../syntax/segments.js";

function readWrapped(reading: Reading, { root, format, name, kind }: DataRoot): boolean {
  const origin = { kind, syntax: { format } };
  for (const { node, path } of findDocuments(root, root.kind === "array" ? "policies" : ""))
    addDocument(reading, node, { ...origin, name: [name, ...path].join("/"), sizeLimit: null });
  // The statement blocks of Terraform's JSON syntax are not read, so each of their documents counts as unknown.
  for (const { key } of membersOf(valueAt(root, "data", "aws_iam_policy_document"))) {
    const address = `data.aws_iam_policy_document.${key.written}`;
    addDocument(reading, unknownString(`\${${address}}`, key.span), { ...origin, name: address });
  }
  return true;
}

export const wrappedReader: Reader = {
  name: "JSON that wraps policies",
  isLastResort: true,
  isOwn: (source) => hasMarks(source, { json: /./s }),
  read: (unit) => readDataFile(unit, readWrapped),
};
