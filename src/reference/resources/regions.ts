// Recognises AWS regions and their misspellings. Source: the table of regions in AWS's general reference.

const REGIONS: ReadonlySet<string> = new Set(
  Object.entries({
    "af-south": 1,
    "ap-east": 2,
    "ap-northeast": 3,
    "ap-south": 2,
    "ap-southeast": 7,
    "ca-central": 1,
    "ca-west": 1,
    "cn-north": 1,
    "cn-northwest": 1,
    "eu-central": 2,
    "eu-north": 1,
    "eu-south": 2,
    "eu-west": 3,
    "eusc-de-east": 1,
    "il-central": 1,
    "me-central": 1,
    "me-south": 1,
    "mx-central": 1,
    "sa-east": 1,
    "us-east": 2,
    "us-gov-east": 1,
    "us-gov-west": 1,
    "us-west": 2,
  }).flatMap(([area, count]) => Array.from({ length: count }, (_, index) => `${area}-${index + 1}`)),
);

/** Matches what some global services use in place of a region, such as `aws-global`. */
const NO_REGION = /^(aws-([a-z-]+-)?)?global$|^unspecified$/;

const FORM = /^[a-z]{2,4}(-[a-z]{2,4})?-(central|(north|south)?(east|west)|north|south)-\d+$/;

/** Classifies a region's name. `unlisted` means well formed but not in our list, so the region may just be new. */
export function regionStatus(text: string): "real" | "unlisted" | "malformed" {
  if (REGIONS.has(text) || NO_REGION.test(text)) return "real";
  return FORM.test(text) ? (text.includes("-iso") ? "real" : "unlisted") : "malformed";
}

/** The real region behind a near miss: `us-east-1` for `us-east1`, `US-EAST-1` or the zone `us-east-1a`. */
export function regionMeant(text: string): string | undefined {
  const lettersOf = (name: string): string => name.toLowerCase().replace(/[-_ ]|(?<=\d)[a-f]$/g, "");
  return [...REGIONS].find((region) => lettersOf(region) === lettersOf(text));
}

export function partitionOf(region: string): string | undefined {
  if (!REGIONS.has(region)) return undefined;
  if (region.startsWith("us-gov-")) return "aws-us-gov";
  return region.startsWith("cn-") ? "aws-cn" : region.startsWith("eusc-") ? "aws-eusc" : "aws";
}

/** Matches the name, a region or the domain of a partition other than `aws`, or a switch such as `IsGovCloud` or `var.china`. */
export const OTHER_PARTITION =
  /\baws-(us-gov|cn|iso|eusc)\b|\b(us-gov|us-iso[a-z]?|eu-isoe|eusc-de|cn)-[a-z]+-\d|amazonaws\.com\.cn|(is|in|use|enable|var\.)_?(gov_?cloud|china)/i;
