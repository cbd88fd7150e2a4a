import { Readable } from "node:stream";
import { promisify } from "node:util";
import { parseConnectionUrl } from "nodemailer/lib/shared";
import SMTPConnection from "nodemailer/lib/smtp-connection";
import { codeOf, ErrandError, messageOf } from "../util/errors.ts";
import type { ComposedMail, Receipt } from "./types.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/;
/** Failures with no reply from the server that would only happen again. */
const LASTING = new Set(["EAUTH", "ETLS", "EENVELOPE", "EMESSAGE"]);

/** Connects, signs in, and closes afterwards. nodemailer's transports cannot be aborted, nor say how far they got. */
async function withConnection<T>(
  url: string,
  signal: AbortSignal | undefined,
  use: (connection: SMTPConnection) => Promise<T>,
): Promise<T> {
  const { auth, ...options } = parseConnectionUrl(url);
  if (!/^smtps?:\/\//.test(url) || !options.host) {
    throw new ErrandError("bad_config", "The email.smtp setting must look like smtp://user:password@host:587.");
  }
  // A password never crosses a network in the clear. A relay on this machine seldom has a valid certificate.
  const local = LOOPBACK.test(options.host);
  const connection = new SMTPConnection({
    requireTLS: Boolean(auth) && !local,
    ignoreTLS: local && !options.requireTLS,
    connectionTimeout: 10_000,
    greetingTimeout: 15_000,
    socketTimeout: 60_000,
    ...options,
  });
  const converse = async (): Promise<T> => {
    signal?.throwIfAborted();
    await promisify(connection.connect.bind(connection))();
    if (auth) await promisify(connection.login.bind(connection))(auth);
    return use(connection);
  };

  let abort = (): void => {};
  try {
    return await new Promise<T>((resolve, reject) => {
      abort = () => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      connection.on("error", reject);
      converse().then(resolve, reject);
    });
  } finally {
    signal?.removeEventListener("abort", abort);
    connection.close();
  }
}

function smtpError(cause: unknown, bodySent: boolean): ErrandError {
  if (cause instanceof ErrandError) return cause;
  const [code = "internal", message] = [codeOf(cause), messageOf(cause)];
  const { responseCode } = cause as { responseCode?: number };
  // Only the server's verdict on the message shows that it was not taken. A parting 421 or a drop does not.
  if (bodySent && !(code === "EMESSAGE" && responseCode && responseCode >= 400)) {
    const text = `The mail server did not confirm the email, so it may have been sent: ${message}`;
    return new ErrandError("connection_lost", text, { cause });
  }
  if (responseCode ? responseCode < 500 : !LASTING.has(code)) {
    const text = `The mail server in the email.smtp setting is not taking mail now: ${message}`;
    return new ErrandError("not_sent", text, { retryable: true, cause });
  }
  const advice = code === "EAUTH" ? " Check the user and password in the email.smtp setting." : "";
  return new ErrandError("email_refused", `The mail server refused: ${message}.${advice}`, { cause });
}

export async function sendBySmtp(url: string, mail: ComposedMail, signal?: AbortSignal): Promise<Receipt> {
  const body = Readable.from([mail.raw]);
  const envelope = { from: mail.from, to: mail.recipients, size: mail.raw.length };
  try {
    const { accepted, rejectedErrors = [] } = await withConnection(url, signal, (connection) =>
      promisify(connection.send.bind(connection))(envelope, body),
    );
    const rejected = rejectedErrors.map((error) => ({
      address: error.recipient ?? "",
      reason: error.response ?? error.message,
    }));
    return { messageId: mail.messageId, accepted, rejected };
  } catch (error) {
    throw smtpError(error, body.readableDidRead);
  }
}

export async function probeSmtp(url: string): Promise<string> {
  return withConnection(url, undefined, async ({ host, port }) => `The mail server at ${host}:${port} is ready.`).catch(
    (error: unknown) => {
      throw smtpError(error, false);
    },
  );
}
