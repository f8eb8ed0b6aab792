/** A problem with the user's input or surroundings. Its message is shown as it is, without a stack trace. */
export class InputError extends Error {
  override name = "InputError";
}

const SYSTEM_CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder",
  ENOTDIR: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "is a folder",
  ELOOP: "too many symbolic links",
  ENOSPC: "no space left on the disk",
  EROFS: "read-only file system",
};

/** The cause of any thrown value, as one plain line. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const code = "code" in error && typeof error.code === "string" ? error.code : "";
  return SYSTEM_CAUSES[code] ?? (error.message.split("\n")[0] || code || error.name);
}

export const MAX_DEPTH = 200;

export function nestedTooDeeply(): InputError {
  return new InputError(`nested deeper than ${MAX_DEPTH} levels`);
}
