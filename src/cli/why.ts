import { faultsOf, loadPaths, policiesOf, readStandardInput } from "../lint/files.js";
import { resolveSettings } from "../lint/settings.js";
import { DISK } from "../lint/store.js";
import { DIAGNOSIS_REPORTERS } from "../reporters/diagnosis.js";
import { decode } from "../support/encoding.js";
import { causeOf, InputError } from "../support/errors.js";
import { STANDARD_INPUT } from "../support/paths.js";
import { parseDenial, type Denial } from "../why/denial.js";
import { diagnose } from "../why/diagnose.js";
import { lintOptionsOf, type AnswerFlags } from "./flags.js";
import { finish, printReport, viewOf } from "./output.js";

/** The argument is a file, `-`, or the pasted text itself. */
function readDenial(argument: string): Denial {
  if (/not authorized to perform|^[\w-]{256,}$/.test(argument)) return parseDenial(argument);
  try {
    return parseDenial(decode(argument === "-" ? readStandardInput() : DISK.read(argument)).text);
  } catch (error) {
    throw new InputError(`${argument === "-" ? STANDARD_INPUT : argument}: ${causeOf(error)}`);
  }
}

export function whyCommand(argument: string, paths: string[], flags: AnswerFlags): number {
  const denial = readDenial(argument);
  const { files, errors } = loadPaths(paths, resolveSettings(lintOptionsOf(flags)));
  const policies = policiesOf(files);
  if (policies.length > 0)
    printReport(DIAGNOSIS_REPORTERS[flags.format](diagnose(policies, denial), viewOf(flags)), flags);
  return finish([...errors, ...faultsOf(files)]);
}
