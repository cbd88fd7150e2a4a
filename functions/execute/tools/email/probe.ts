import type { Config } from "../../../../shared/config/config.ts";
import type { Reveal } from "../../../../shared/config/secret-text.ts";
import { probeSes } from "../../../../shared/mail/ses.ts";
import { probeSmtp } from "../../../../shared/mail/smtp.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";

/** Sends nothing. */
export async function probe({ email }: Config, reveal: Reveal): Promise<string> {
  if (!email) throw new ErrandError("not_configured", "Add the `email` setting to errand.config.ts.");
  return email.smtp ? probeSmtp(await reveal(email.smtp)) : probeSes();
}
