// Files whose content is not in the repository in a form that can be read: encrypted files, and pointers to Git LFS.
import { isVariablesFile } from "../readers/formats.js";
import { InputError } from "../support/errors.js";

const ENCRYPTED =
  /^(\0GITCRYPT\0|\$ANSIBLE_VAULT;|age-encryption\.org\/|-----BEGIN (PGP MESSAGE|AGE ENCRYPTED FILE)-----|U2FsdGVkX1|Salted__)/;
/** Binary OpenPGP, and SOPS. A YAML or JSON file under SOPS keeps its form, and is read like any other. */
const ENCRYPTED_VARIABLES = /^([\x84\x85\x8c\xc1]|\xc3[\r.]|\{\s*"data":\s*"ENC\[)/;
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n/;
/** Ciphertext has no such words, so a policy cannot hide behind the first bytes of an encrypted file. */
const PLAIN_POLICY = /\b(statement|effect|actions?)\\?["']?\s*[:={]/i;

export class SealedFile extends InputError {
  constructor(
    readonly seal: string,
    readonly bytes: Buffer,
  ) {
    super(`is ${seal}`);
  }
}

/** What the file is, in words, or undefined for an ordinary file. */
export function sealOf(file: string, bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, 64);
  const isEncrypted = ENCRYPTED.test(start) || (isVariablesFile(file) && ENCRYPTED_VARIABLES.test(start));
  if (!(isEncrypted || LFS_POINTER.test(start)) || PLAIN_POLICY.test(bytes.toString("latin1"))) return undefined;
  return isEncrypted ? "an encrypted file" : "a pointer to a file in Git LFS";
}
