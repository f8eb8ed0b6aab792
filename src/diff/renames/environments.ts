// Recognises the environment that a path or a name speaks of, since a move from `dev` to `prod` is never a mere rename.
const ENVIRONMENT =
  /(?<![a-z])(dev|test|qa|uat|sandbox|stag|(?:pre|non)-?prod|prod)(?:elopment|ing|e|uction)?(?![a-z])|(?<![a-z\d])(\d{12})(?![a-z\d])/g;

/** The environments and account ids in a path, such as "prod". Files of different environments are never one moved file. */
export function environmentOf(file: string): string {
  return [...file.toLowerCase().matchAll(ENVIRONMENT)].map(([, name, account]) => name ?? account).join();
}

/** Whether two addresses or names each speak of an environment, and not of the same one, as `DevRole` and `ProdRole` do. */
export function crossEnvironments(old = "", now = ""): boolean {
  const [before, after] = [old, now].map((name) => environmentOf(name.replace(/(?<=[a-z])(?=[A-Z])/g, "-")));
  return before !== "" && after !== "" && before !== after;
}
