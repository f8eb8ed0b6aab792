// The errors that are shown to users, and helpers that turn any thrown value into a message.
/** A problem with the user's input or surroundings. Its message is shown as it is, without a stack trace. */
export class InputError extends Error {
  override name = "InputError";
}

/** An error that ends the whole run, as when git fails. Code that skips unreadable files must rethrow it. */
export class Failure extends Error {
  override name = "Failure";
}

const SYSTEM_CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder",
  ENOTDIR: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "is a folder",
  ELOOP: "too many symbolic links",
  ENOSPC: "no space left on the disk",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would pass the limit on its size",
  EROFS: "read-only file system",
};

/** Describes any thrown value in one plain line, such as "permission denied" for `EACCES`. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const code = "code" in error && typeof error.code === "string" ? error.code : "";
  return SYSTEM_CAUSES[code] ?? (error.message.split("\n")[0] || code || error.name);
}

/** Describes why one file could not be read. Rethrows a `Failure`, which concerns the whole run and not only the file. */
export function causeInFile(error: unknown): string {
  if (error instanceof Failure) throw error;
  return causeOf(error);
}

/** Returns the result of `read`, or undefined if it throws. A `Failure` is rethrown, because it must end the run. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    causeInFile(error);
    return undefined;
  }
}

export const MAX_DEPTH = 200;

export function nestedTooDeeply(): InputError {
  return new InputError(`nested deeper than ${MAX_DEPTH} levels`);
}
