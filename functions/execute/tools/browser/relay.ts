import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type { Browser, Page } from "playwright-core";
import { type Agent, fetch } from "undici";
import type { NetworkSettings } from "../../../../shared/config/web.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { permittedUrl } from "../web/allow-list.ts";
import { guardedAgent } from "../web/guard.ts";
import { networkError, readBody, withDeadline } from "../web/http.ts";
import { relayWebSocket } from "./relay-web-socket.ts";

type Request = { url: string; method: string; headers: Record<string, string>; postDataEntries?: { bytes?: string }[] };
type Reply = { responseCode: number; responseHeaders: { name: string; value: string }[]; body: string };

/** `isPage` means the tab's own document, not a frame inside it. */
export type FailedRequest = { method: string; isPage: boolean; error: ErrandError };
export type Traffic = {
  /** Requests under way, by whether they may change something. */
  pending: { reads: number; writes: number };
  lastActivity: number;
  failed: FailedRequest[];
};
export type RelayedPage = { page: Page; traffic: Traffic; close(): Promise<void> };

/** A reserved name that never resolves. Whatever is not relayed goes to this proxy, and so goes nowhere. */
const NO_PROXY_THERE = { server: "http://no-network.invalid", bypass: "<-loopback>" };
/** These describe the connection or the encoding, both of which end at the relay. */
const HOP_HEADERS =
  /^(connection|keep-alive|transfer-encoding|upgrade|content-(length|encoding)|accept-encoding|alt-svc)$/i;
const MAX_REQUESTS = 2000;

export const mayChange = (method: string): boolean => !["GET", "HEAD", "OPTIONS"].includes(method);

async function forward(network: NetworkSettings, agent: Agent, request: Request): Promise<Reply> {
  const url = permittedUrl(network, request.url);
  const parts = request.postDataEntries?.map(({ bytes = "" }) => Buffer.from(bytes, "base64"));
  return withDeadline({ host: url.host, ms: 30_000 }, async (signal) => {
    const response = await fetch(url, {
      method: request.method,
      headers: Object.entries(request.headers).filter(([name]) => !HOP_HEADERS.test(name)),
      body: parts && Buffer.concat(parts),
      redirect: "manual",
      dispatcher: agent,
      signal,
    });
    const headers = [...response.headers].filter(([name]) => !HOP_HEADERS.test(name));
    return {
      responseCode: response.status,
      responseHeaders: headers.map(([name, value]) => ({ name, value: Buffer.from(value, "latin1").toString() })),
      body: (await readBody(response.body, url.host)).toString("base64"),
    };
  });
}

/**
 * Opens a page in a fresh context whose every request is made from here, through the guard. Checking a URL and then
 * letting the browser fetch it would leave DNS to the browser, which may be on another network. Requests are caught
 * for the whole browser because Playwright's own routing lets redirects through unseen.
 */
export async function openRelayedPage(browser: Browser, network: NetworkSettings): Promise<RelayedPage> {
  const traffic: Traffic = { pending: { reads: 0, writes: 0 }, lastActivity: Date.now(), failed: [] };
  const agent = guardedAgent(network);
  const limit = pLimit(12);
  const devtools = await browser.newBrowserCDPSession();
  // A remote browser may be serving others. The user agent, which a page cannot change, marks this call's requests.
  const mark = `Errand/${randomUUID().slice(0, 8)}`;
  const userAgent = `${(await devtools.send("Browser.getVersion")).userAgent} ${mark}`;
  let count = 0;
  // A tab's main frame has the id of the tab.
  const isTab = (targetId: string): Promise<boolean> =>
    devtools.send("Target.getTargetInfo", { targetId }).then(
      ({ targetInfo }) => targetInfo.type === "page",
      () => false,
    );

  const relay = async (requestId: string, request: Request, documentOf?: string): Promise<unknown> => {
    if (!Object.values(request.headers).includes(userAgent))
      return devtools.send("Fetch.continueRequest", { requestId });
    const { url, method } = request;
    const kind = mayChange(method) ? "writes" : "reads";
    traffic.pending[kind]++;
    try {
      if (++count > MAX_REQUESTS) throw new ErrandError("too_large", `The page made over ${MAX_REQUESTS} requests.`);
      const reply = await limit(forward, network, agent, request);
      // A page that has moved on no longer wants the reply.
      return await devtools.send("Fetch.fulfillRequest", { requestId, ...reply }).catch(() => {});
    } catch (error) {
      const isPage = documentOf !== undefined && (await isTab(documentOf));
      traffic.failed.push({ method, isPage, error: networkError(error, new URL(url).host) });
      // Any other reason shows an error page, which Chromium reloads by itself.
      return await devtools.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    } finally {
      traffic.pending[kind]--;
      traffic.lastActivity = Date.now();
    }
  };
  devtools.on("Fetch.requestPaused", ({ requestId, request, resourceType, frameId }) => {
    relay(requestId, request, resourceType === "Document" ? frameId : undefined).catch(() => {});
  });
  await devtools.send("Fetch.enable");

  const context = await browser.newContext({
    userAgent,
    proxy: NO_PROXY_THERE,
    serviceWorkers: "block",
    acceptDownloads: false,
  });
  // WebRTC speaks UDP, which passes by a proxy.
  await context.addInitScript("delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection");
  await context.routeWebSocket(
    () => true,
    (socket) =>
      relayWebSocket(socket, context, network, agent, (error) => {
        traffic.failed.push({ method: "GET", isPage: false, error });
      }),
  );
  const close = async (): Promise<void> => void (await Promise.allSettled([context.close(), agent.destroy()]));
  return { page: await context.newPage(), traffic, close };
}
