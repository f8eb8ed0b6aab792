
const ENVIRONMENT =
  /(?<![a-z])(dev|test|qa|uat|sandbox|stag|(?:pre|non)-?prod|prod)(?:elopment|ing|e|uction)?(?![a-z])/g;

/** The environments that a path names, such as "prod". Files of different environments are never taken for one moved file. */
export function environmentOf(file: string): string {
  return [...file.toLowerCase().matchAll(ENVIRONMENT)].map(([, name]) => name).join();
}
