import { GetAccountCommand, SESv2Client, SendEmailCommand } from "@aws-sdk/client-sesv2";
import { ErrandError, messageOf } from "../util/errors.ts";
import { awsWriteError } from "./aws-write-error.ts";
import type { ComposedMail, Receipt } from "./types.ts";

/** SES has no idempotency token, so a retry by the SDK could send a second copy. */
const createClient = (): SESv2Client => new SESv2Client({ maxAttempts: 1 });

export async function sendBySes({ recipients, raw }: ComposedMail, abortSignal?: AbortSignal): Promise<Receipt> {
  const client = createClient();
  const command = new SendEmailCommand({ Destination: { ToAddresses: recipients }, Content: { Raw: { Data: raw } } });
  try {
    // SES puts an id of its own in the Message-ID header.
    const { MessageId = "" } = await client.send(command, { abortSignal });
    return { messageId: MessageId, accepted: recipients, rejected: [] };
  } catch (error) {
    throw awsWriteError(error, "Sending the email through SES", "email_refused");
  } finally {
    client.destroy();
  }
}

export async function probeSes(): Promise<string> {
  const client = createClient();
  const account = await client
    .send(new GetAccountCommand({}), { abortSignal: AbortSignal.timeout(15_000) })
    .catch((cause: unknown) => {
      const advice = "Check the AWS credentials, the region and the ses:GetAccount permission.";
      throw new ErrandError("email_refused", `SES could not be checked: ${messageOf(cause)}. ${advice}`, { cause });
    })
    .finally(() => client.destroy());
  if (!account.SendingEnabled) {
    throw new ErrandError("email_refused", "Sending is switched off for this account. See the SES console.");
  }
  return account.ProductionAccessEnabled
    ? "SES can send."
    : "SES can send, but only to verified addresses while the account is in its sandbox.";
}
