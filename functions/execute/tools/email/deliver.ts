import type { EmailSettings } from "../../../../shared/config/executors.ts";
import type { FileArgument, TaskFiles } from "../../../../shared/config/tool.ts";
import { sendMail } from "../../../../shared/mail/send.ts";
import type { Mail, Receipt } from "../../../../shared/mail/types.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import type { BuiltinContext } from "../builtin.ts";
import { renderBody } from "./body.ts";
import { type Addresses, permittedRecipients } from "./recipients.ts";
import { type Content, draftOf } from "./template.ts";

export type EmailArgs = Content & { to: Addresses; cc?: Addresses; attachments?: FileArgument[] };

/** Once encoded, this stays under the 25 MB that most mailboxes accept. */
const ATTACHMENT_MEGABYTES = 18;

async function readAttachments(files: TaskFiles, wanted: FileArgument[]): Promise<Mail["attachments"]> {
  const found = wanted.map((file) => files.find(file));
  if (found.reduce((total, { size }) => total + size, 0) > ATTACHMENT_MEGABYTES * 2 ** 20) {
    throw new ErrandError(
      "too_large",
      `The attachments are over the limit of ${ATTACHMENT_MEGABYTES} MB for one email.`,
    );
  }
  return Promise.all(found.map(async (file) => ({ name: file.name, bytes: await files.read(file) })));
}

export async function deliver(settings: EmailSettings, args: EmailArgs, context: BuiltinContext): Promise<Receipt> {
  const draft = draftOf(settings, args);
  const mail = {
    ...permittedRecipients(settings, args),
    subject: draft.subject,
    ...(await renderBody(draft, context)),
    attachments: await readAttachments(context.files, args.attachments ?? []),
    idempotencyKey: context.idempotencyKey,
  };
  const receipt = await sendMail(settings, mail, context);
  for (const { address, reason } of receipt.rejected) {
    context.note(`The email "${draft.subject}" was not sent to ${address}: ${reason}`);
  }
  return receipt;
}
