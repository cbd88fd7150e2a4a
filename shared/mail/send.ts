import addressparser from "nodemailer/lib/addressparser";
import MailComposer from "nodemailer/lib/mail-composer";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import type { EmailSettings } from "../config/executors.ts";
import type { Reveal } from "../config/secret-text.ts";
import { mediaTypeOf, safeFileName } from "../util/file-name.ts";
import { fingerprint } from "../util/json.ts";
import type { ComposedMail, Mail, Receipt } from "./types.ts";

/** One line. Text that looks like an encoded word is encoded, or it would be shown as something else. */
function subjectHeader(subject: string): string {
  const line = subject.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");
  return line.includes("=?") ? encodeWord(line, "B", 52) : line;
}

async function compose(sender: string, mail: Mail): Promise<ComposedMail> {
  const { to, cc = [], attachments = [] } = mail;
  const from = addressparser(sender, { flatten: true })[0]?.address ?? sender;
  const messageId = `<${fingerprint(mail.idempotencyKey)}@${from.split("@").at(-1)}>`;
  const message = new MailComposer({
    from: sender,
    to,
    cc,
    messageId,
    subject: subjectHeader(mail.subject),
    text: mail.text,
    html: mail.html,
    // Keeps out-of-office replies from coming back to a program.
    headers: { "Auto-Submitted": "auto-generated" },
    attachments: attachments.map(({ name, bytes }) => ({
      filename: safeFileName(name),
      contentType: mediaTypeOf(name).split(";")[0],
      contentTransferEncoding: "base64",
      content: Buffer.from(bytes),
    })),
    disableFileAccess: true,
    disableUrlAccess: true,
  });
  return { from, recipients: [...new Set([...to, ...cc])], messageId, raw: await message.compile().build() };
}

/**
 * Sends once, to the addresses given: the allow-list is the caller's to apply. Throws "not_sent" when trying again
 * is safe, "connection_lost" when the mail may have gone, and "email_refused" when it never will.
 */
export async function sendMail(
  settings: EmailSettings,
  mail: Mail,
  { reveal, signal }: { reveal: Reveal; signal?: AbortSignal },
): Promise<Receipt> {
  const composed = await compose(settings.from, mail);
  if (!settings.smtp) return (await import("./ses.ts")).sendBySes(composed, signal);
  return (await import("./smtp.ts")).sendBySmtp(await reveal(settings.smtp), composed, signal);
}
