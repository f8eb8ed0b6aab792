// Detects sealed files, whose real content cannot be read from the repository: encrypted files and Git LFS pointers.
import { isVariablesFile } from "../readers/formats.js";
import { InputError } from "../support/errors.js";

const ENCRYPTED =
  /^(\0GITCRYPT\0|\$ANSIBLE_VAULT;|age-encryption\.org\/|-----BEGIN (PGP MESSAGE|AGE ENCRYPTED FILE)-----|U2FsdGVkX1|Salted__)/;
const BINARY_OPENPGP = /^([\x84\x85\x8c\xc1]|\xc3[\r.])/;
/** Marks a value that SOPS encrypted. SOPS leaves the keys readable, so the file has no telltale header. */
const SOPS_VALUE = '"ENC[AES256_GCM,data:';
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n/;
/** Words of a readable policy. A file with them is not skipped as encrypted, so a fake header cannot hide a policy from the lint. */
const PLAIN_POLICY = /\b(statement|effect|actions?)\\?["']?\s*[:={]/i;

const ENCRYPTED_FILE = "an encrypted file";

export class SealedFile extends InputError {
  constructor(
    readonly seal: string,
    readonly bytes: Buffer,
  ) {
    super(`is ${seal}`);
  }
}

/** Describes a sealed file for a message, such as "an encrypted file". Undefined for a file that can be read. */
export function sealOf(file: string, bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, 64);
  const isVariables = isVariablesFile(file);
  if (isVariables && /^\s*\{/.test(start) && bytes.includes(SOPS_VALUE) && !bytes.includes("Allow"))
    return ENCRYPTED_FILE;
  const isEncrypted = ENCRYPTED.test(start) || (isVariables && BINARY_OPENPGP.test(start));
  if (!(isEncrypted || LFS_POINTER.test(start)) || PLAIN_POLICY.test(bytes.toString("latin1"))) return undefined;
  return isEncrypted ? ENCRYPTED_FILE : "a pointer to a file in Git LFS";
}
