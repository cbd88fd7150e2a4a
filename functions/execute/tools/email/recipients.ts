import * as z from "zod";
import type { EmailSettings } from "../../../../shared/config/executors.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { matchesGlob } from "../../../../shared/util/glob.ts";

export type Addresses = string | string[];

/** SES's limit, which most SMTP servers exceed. */
const MAX_RECIPIENTS = 50;
/** Bare addresses only: with a display name or quoting, the allow-list and a mail server could read one differently. */
const addressSchema = z.email().max(254);

function listOf(addresses: Addresses = []): string[] {
  const parts = [addresses].flat().flatMap((text) => text.split(/[,;]/));
  return parts.map((part) => part.trim()).filter(Boolean);
}

export function permittedRecipients(
  { allow }: EmailSettings,
  given: { to: Addresses; cc?: Addresses },
): { to: string[]; cc: string[] } {
  const to = listOf(given.to);
  const cc = listOf(given.cc);
  const all = [...to, ...cc];
  if (to.length === 0 || all.length > MAX_RECIPIENTS) {
    throw new ErrandError("bad_recipient", `An email needs someone in "to", and ${MAX_RECIPIENTS} recipients at most.`);
  }
  const malformed = all.find((address) => !addressSchema.safeParse(address).success);
  if (malformed) {
    const shown = JSON.stringify(malformed.slice(0, 200));
    throw new ErrandError("bad_recipient", `${shown} is not a bare email address such as ana@example.com.`);
  }
  const outside = allow
    ? all.filter((address) => !allow.some((pattern) => matchesGlob(pattern.toLowerCase(), address.toLowerCase())))
    : [];
  if (outside.length > 0) {
    throw new ErrandError("recipient_refused", `The email.allow setting does not list ${outside.join(", ")}.`);
  }
  return { to, cc };
}
