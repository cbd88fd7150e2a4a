import { MIMEType } from "node:util";
import { type Agent, fetch } from "undici";
import type { NetworkSettings } from "../../../../shared/config/web.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { extractText } from "../files/extract.ts";
import { permittedUrl } from "./allow-list.ts";
import { guardedAgent } from "./guard.ts";
import { readBody, statusError, withDeadline } from "./http.ts";

export type Page = { text: string; title: string; url: string; notes: string[] };
type Download = { url: URL; bytes: Buffer; type?: MIMEType };

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Errand)",
  accept: "text/html, application/pdf, application/json, text/*;q=0.9, */*;q=0.5",
};
const LOGIN_PATH = /\/(log[-_]?in|sign[-_]?in|sso|authorize|authwall)(\.\w+)?(\/|$)/i;
const PASSWORD_FIELD = /\stype=["']?password\b/i;
/** A page with more text than this has something to read, whatever sign-in box stands beside it. */
const LOGIN_PAGE_BYTES = 400;

function parseType(header: string | null): MIMEType | undefined {
  try {
    return new MIMEType(header ?? "");
  } catch {
    return undefined;
  }
}

async function download(network: NetworkSettings, start: URL, agent: Agent, signal: AbortSignal): Promise<Download> {
  let url = start;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const response = await fetch(url, { dispatcher: agent, headers: HEADERS, redirect: "manual", signal });
    const { status, headers } = response;
    if (response.ok) {
      return { url, bytes: await readBody(response.body, url.host), type: parseType(headers.get("content-type")) };
    }
    await response.body?.cancel();
    const location = headers.get("location");
    if (status === 401 || status === 403) {
      throw new ErrandError(
        "access_refused",
        `${url.href} answered ${status}: it needs a login or turns away programs. Use another source.`,
      );
    }
    if (!REDIRECTS.has(status) || !location) {
      throw statusError("http_error", `${url.href} answered ${`${status} ${response.statusText}`.trim()}.`, response);
    }
    // Servers leave paths unescaped in this header, in any encoding. Each byte arrives as a character, and goes back as it came.
    const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
    url = permittedUrl(network, escaped, url);
  }
  throw new ErrandError("http_error", `${start.href} redirects more than ${MAX_REDIRECTS} times.`);
}

function isLoginWall(start: URL, { url, bytes, type }: Download, text: string): boolean {
  if (type?.essence !== "text/html") return false;
  const sentToLogin = LOGIN_PATH.test(url.pathname) && !LOGIN_PATH.test(start.pathname);
  return sentToLogin || (Buffer.byteLength(text) < LOGIN_PAGE_BYTES && PASSWORD_FIELD.test(bytes.toString("latin1")));
}

export async function fetchPage(
  network: NetworkSettings,
  address: string,
  { signal, deadlineMs = 25_000 }: { signal: AbortSignal; deadlineMs?: number },
): Promise<Page> {
  const start = permittedUrl(network, address);
  const agent = guardedAgent(network);
  const got = await withDeadline({ host: start.host, ms: deadlineMs, signal }, (limited) =>
    download(network, start, agent, limited),
  ).finally(() => agent.destroy());

  const { url, bytes, type } = got;
  const { text, title, notes } = await extractText(bytes, {
    name: url.pathname.split("/").at(-1) || url.hostname,
    mediaType: type?.essence,
    charset: type?.params.get("charset") ?? undefined,
    url: url.href,
  });
  if (isLoginWall(start, got, text)) {
    throw new ErrandError(
      "access_refused",
      `${start.href} seems to be behind a login: it gave a sign-in page, at ${url.href}. Use another source.`,
    );
  }
  if (type?.essence === "text/html" && !text.trim()) {
    throw new ErrandError("empty_page", `${url.href} has no text. It may need a browser to run its scripts.`);
  }
  return { text, title: title || url.host + url.pathname, url: url.href, notes };
}
