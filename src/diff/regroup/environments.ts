// A path that names another environment is another place, however alike the files are.

const ENVIRONMENT =
  /(?<![a-z])(dev|test|qa|uat|sandbox|stag|(?:pre|non)-?prod|prod)(?:elopment|ing|e|uction)?(?![a-z])/g;

export function environmentOf(file: string): string {
  return [...file.toLowerCase().matchAll(ENVIRONMENT)].map(([, name]) => name).join();
}
