// Links to AWS's documentation, for findings and explanations to cite.
import { load } from "../../support/package.js";
import type { Action } from "./types.js";

export interface Citation {
  title: string;
  url: string;
}

/**
 * The name of a service's page in the reference's URLs, written by scripts/update-reference.ts. If a service has several pages,
 * `elsewhere` maps a page to its actions, `main` is the page for all other actions, and `shared` lists those on several pages.
 */
type Pages = string | { main: string; elsewhere: Record<string, string[]>; shared: string[] };

const REFERENCE = "https://docs.aws.amazon.com/service-authorization/latest/reference/";
const IAM_GUIDE = "https://docs.aws.amazon.com/IAM/latest/UserGuide/";
const ORGANIZATIONS_GUIDE = "https://docs.aws.amazon.com/organizations/latest/userguide/";

export const REFERENCE_INDEX: Citation = {
  title: "Service authorization reference",
  url: `${REFERENCE}reference_policies_actions-resources-contextkeys.html`,
};

export const GUIDE = {
  arns: { title: "Amazon Resource Names", url: `${IAM_GUIDE}reference-arns.html` },
  checks: { title: "Policy check reference", url: `${IAM_GUIDE}access-analyzer-reference-policy-checks.html` },
  variables: { title: "IAM policy variables", url: `${IAM_GUIDE}reference_policies_variables.html` },
  substitution: {
    title: "Fn::Sub",
    url: "https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/intrinsic-function-reference-sub.html",
  },
  rcps: { title: "RCP syntax", url: `${ORGANIZATIONS_GUIDE}orgs_manage_policies_rcps_syntax.html` },
  organizationQuotas: { title: "Organizations quotas", url: `${ORGANIZATIONS_GUIDE}orgs_reference_limits.html` },
  grammar: { title: "IAM policy grammar", url: `${IAM_GUIDE}reference_policies_grammar.html` },
  operators: {
    title: "IAM condition operators",
    url: `${IAM_GUIDE}reference_policies_elements_condition_operators.html`,
  },
  principal: { title: "The Principal element", url: `${IAM_GUIDE}reference_policies_elements_principal.html` },
  quotas: { title: "IAM quotas", url: `${IAM_GUIDE}reference_iam-quotas.html` },
  sets: {
    title: "Single-valued and multivalued keys",
    url: `${IAM_GUIDE}reference_policies_condition-single-vs-multi-valued-context-keys.html`,
  },
} satisfies Record<string, Citation>;

let table: Readonly<Record<string, Pages>> | undefined;

function pagesOf(service: string): Pages | undefined {
  table ??= load("../reference/aws/pages.json") as Record<string, Pages>;
  return Object.hasOwn(table, service) ? table[service] : undefined;
}

function cite(title: string, slug: string | undefined, anchor: string): Citation {
  return slug ? { title, url: `${REFERENCE}list_${slug}.html#list_${slug}-${anchor}` } : REFERENCE_INDEX;
}

function mainSlug(service: string): string | undefined {
  const pages = pagesOf(service);
  return typeof pages === "object" ? pages.main : pages;
}

export function citeAction({ id, service, name }: Action): Citation {
  const pages = pagesOf(service);
  const elsewhere = typeof pages === "object" ? Object.entries(pages.elsewhere) : [];
  const slug = elsewhere.find(([, names]) => names.includes(name.toLowerCase()))?.[0] ?? mainSlug(service);
  return cite(id, slug, `action-${name}`);
}

export function citeManagedPolicy(name: string): Citation {
  return { title: name, url: `https://docs.aws.amazon.com/aws-managed-policy/latest/reference/${name}.html` };
}

const TABLE_ANCHORS = {
  actions: "actions-as-permissions",
  "resource types": "resources-for-iam-policies",
  "condition keys": "policy-keys",
};

export function citeTable(service: string, name: keyof typeof TABLE_ANCHORS): Citation {
  return cite(`${service} ${name}`, mainSlug(service), TABLE_ANCHORS[name]);
}

/** Whether AWS lists the action on several pages. Our data keeps only one page's row, so types and keys may be missing. */
export function isOnSeveralPages({ service, name }: Action): boolean {
  const pages = pagesOf(service);
  return typeof pages === "object" && pages.shared.includes(name.toLowerCase());
}

export function hasSeveralPages(service: string): boolean {
  return typeof pagesOf(service) === "object";
}
