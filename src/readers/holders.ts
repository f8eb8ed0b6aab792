import type { Attachment, Holder, Policy } from "../policy/model.js";
import { cached } from "../support/collections.js";
import type { Reading } from "./reader.js";

/** The roles, users and groups of one file or module. */
export class Holders {
  private readonly byName = new Map<string, Holder>();

  declare(reading: Reading, name: string, deployedName: string | undefined): void {
    reading.roles.push(name);
    this.named(name).deployedName = deployedName;
  }

  attachByArn(reading: Reading, attachment: Attachment): void {
    reading.attachments.push(attachment);
    this.named(attachment.role).hasOthers = true;
  }

  private named(name: string): Holder {
    return cached(this.byName, name, () => ({ name, policies: [] }));
  }

  attach(name: string, policies: readonly Policy[]): void {
    const holder = this.named(name);
    for (const policy of policies.filter(({ kind, holders }) => kind === "identity" && !holders.includes(holder))) {
      holder.policies.push(policy);
      policy.holders.push(holder);
    }
  }
}
