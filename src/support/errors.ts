/** A problem with the user's input or surroundings. Its message is shown as it is, without a stack trace. */
export class InputError extends Error {
  override name = "InputError";
}

/** The run cannot go on, as when git fails. It is never put down to one file, nor taken for an empty answer. */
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

/** The cause of any thrown value, as one plain line. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const code = "code" in error && typeof error.code === "string" ? error.code : "";
  return SYSTEM_CAUSES[code] ?? (error.message.split("\n")[0] || code || error.name);
}

/** Why one file could not be read. A `Failure` is about more than that file, and is thrown on. */
export function causeInFile(error: unknown): string {
  if (error instanceof Failure) throw error;
  return causeOf(error);
}

/** Undefined where `read` fails for a reason of the file's own. */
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
