// Reads a unit in any format: offers it to each reader, then reports any statement that all of the readers missed.
import { NO_DEPLOYMENT } from "../deployment/model.js";
import { fromText } from "../policy/derivation.js";
import { valueAt } from "../policy/tree.js";
import { servicePrefixes } from "../reference/aws/data.js";
import { collect } from "../support/collections.js";
import { contains, lineSpan, positionOf, textAt, wholeOf, type Source, type Span } from "../support/source.js";
import { awsExportReader } from "./aws-export/index.js";
import { cdkReader } from "./cdk/index.js";
import { cloudFormationReader } from "./cloudformation/index.js";
import { documentReader } from "./document/index.js";
import { eksctlReader } from "./eksctl/index.js";
import { formatOf, isHclFormat } from "./formats.js";
import { Filling } from "./given.js";
import { kubernetesReader } from "./kubernetes/index.js";
import { Collector, type Reader, type Reading, type Unit } from "./reader.js";
import { planReader, terraformReader } from "./terraform/index.js";
import { wrappedReader } from "./wrapped/index.js";

/** Each document of a file goes to the first reader in this list that takes it, so the order matters. */
const READERS: readonly Reader[] = [
  terraformReader,
  cdkReader,
  documentReader,
  cloudFormationReader,
  planReader,
  eksctlReader,
  kubernetesReader,
  awsExportReader,
  wrappedReader,
];

/** Reads a unit's policies and deployment. Throws `InputError` for a unit that we refuse, such as one nested too deeply. */
export function readUnit(unit: Unit): Reading {
  const into = new Collector(unit.given && new Filling(unit.given));
  // A Terraform file with no IAM in it is still read if its module has some, so it gets the same findings when linted alone.
  const isOwn = (reader: Reader): boolean =>
    unit.sources.some((source) => reader.isOwn(source)) ||
    (reader === terraformReader && (unit.neighbours?.() ?? []).some((source) => reader.isOwn(source)));
  READERS.some((reader) => isOwn(reader) && reader.read(unit, into));
  for (const source of unit.sources) passOverLeftovers(source, into);
  const { policies, faults, undeployed, deployers, unread, calls, comments, refusals } = into;
  const made = into.deployment.finish();
  const deployment =
    made === NO_DEPLOYMENT ? made : { ...made, sources: [...unit.sources, ...(unit.neighbours?.() ?? [])] };
  return { policies, faults, undeployed, deployers, unread, calls, comments, refusals, deployment };
}

/** The part of a unit's reading that is written in one file. */
export function partIn(reading: Reading, file: Source): Reading {
  const isHere = ({ source }: { source: Source }): boolean => source === file;
  return {
    policies: reading.policies.filter(isHere).sort((a, b) => a.document.span.start - b.document.span.start),
    faults: reading.faults.filter(({ span }) => isHere(span)),
    undeployed: reading.undeployed.filter(isHere),
    deployers: reading.deployers.filter(isHere),
    unread: reading.unread.filter(({ span }) => isHere(span)),
    calls: reading.calls.filter(({ span }) => isHere(span)),
    deployment: reading.deployment,
    comments: reading.comments.filter(isHere),
    refusals: reading.refusals.filter(isHere),
  };
}

const EFFECT = /\beffect[\\"'“”‘’]*\s*[:=]\s*[\\"'“”‘’]*(allow|deny)\b/gi;
const ACTION = /(?<![\w:-])([a-z][a-z\d-]*):(?:\*|[A-Z])/g;
const BLOCK_START = /^(resource|data|locals|module|variable|output)[ \t]/gm;
/** How many characters from a statement's `Effect` we look for an action. */
const MAX_DISTANCE = 2000;

function hasActionNear(text: string, at: number): boolean {
  const near = text.slice(Math.max(0, at - MAX_DISTANCE), at + MAX_DISTANCE);
  return (
    /actions?[\\"']*\s*[:=][\s[-]*[\\"']*\*/i.test(near) ||
    [...near.matchAll(ACTION)].some(([, service = ""]) => servicePrefixes().has(service))
  );
}

function isInComment(source: Source, at: number): boolean {
  const { start } = lineSpan(source, positionOf(source, at).line);
  return /^\s*(#|\/\/)/.test(source.text.slice(start, Math.min(at, start + 200)));
}

function accountedFor(source: Source, { policies, undeployed, understood, unread }: Collector): Span[] {
  const inPolicies = collect(policies, ({ document, statements }) => [
    document.span,
    // A YAML anchor or a Terraform local can put a statement's text outside its document's span.
    ...collect(statements, ({ node }) => {
      const effect = valueAt(node, "Effect");
      return effect?.origin ?? effect?.span;
    }),
  ]);
  return [...inPolicies, ...undeployed, ...understood, ...unread.map(({ span }) => span)].filter(
    (span) => span.source === source,
  );
}

/** The span of each `resource` block in a Terraform file, taken to run until the next block starts. */
function resourcesIn(source: Source): Span[] {
  const starts = [...source.text.matchAll(BLOCK_START)];
  return collect(starts, ({ 1: type, index }, at) =>
    type === "resource" ? { source, start: index, end: starts[at + 1]?.index ?? source.text.length } : undefined,
  );
}

function regionsToSearch(source: Source, read: Collector): Span[] {
  const [format, own] = [formatOf(source), read.policies.filter((policy) => policy.source === source)];
  if (format !== "yaml" && own.some(({ isBare }) => isBare)) return [];
  if (own.length === 0 || !isHclFormat(format)) return [wholeOf(source)];
  // Terraform code may filter statements out on purpose, so search only the `resource` blocks in which nothing was read.
  const spans = accountedFor(source, read);
  return resourcesIn(source).filter(({ start, end }) => !spans.some((span) => span.start < end && start < span.end));
}

/** Reports as unread any text in the file that looks like a statement, and that no reader accounted for. */
function passOverLeftovers(source: Source, read: Collector): void {
  const isHere = (each: { source: Source }): boolean => each.source === source;
  if (read.faults.some(({ span }) => isHere(span))) return;
  // KMS grants and the like are not checked. They are common, so list one as unread only if the file has no policy.
  const permission = read.policies.some(isHere) ? undefined : read.permissions.find(isHere);
  const withoutDocument = "access that is given without a policy document, as by a KMS grant or a Kubernetes role";
  if (permission) read.unread.push({ span: permission, reason: withoutDocument });
  let spans: Span[] | undefined;
  for (const region of regionsToSearch(source, read)) {
    for (const { 0: found, index } of textAt(region).matchAll(EFFECT)) {
      const [start, end] = [region.start + index, region.start + index + found.length];
      spans ??= accountedFor(source, read).sort((a, b) => b.start - a.start);
      // Matches come in file order, so a span that ends before this match cannot contain any later match.
      while ((spans.at(-1)?.end ?? Infinity) < end) spans.pop();
      const next = spans.at(-1);
      const isAccountedFor = next !== undefined && contains(next, { start: end - 1, end });
      if (isAccountedFor || isInComment(source, start) || !hasActionNear(source.text, start)) continue;
      const reason = "a statement in a form or place that is not read";
      read.passOver({ source, start, end }, reason, () => fromText(textAt(region)), { isStatement: true });
      break;
    }
  }
}
