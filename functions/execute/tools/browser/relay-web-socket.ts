import type { BrowserContext, WebSocketRoute } from "playwright-core";
import { type Agent, WebSocket } from "undici";
import type { NetworkSettings } from "../../../../shared/config/web.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { permittedUrl } from "../web/allow-list.ts";
import { networkError } from "../web/http.ts";

/** Joins a page's WebSocket to one opened from here, through the guard. */
export async function relayWebSocket(
  inner: WebSocketRoute,
  context: BrowserContext,
  network: NetworkSettings,
  dispatcher: Agent,
  onFailure: (error: ErrandError) => void,
): Promise<void> {
  const { host } = new URL(inner.url());
  const close = (): void => void inner.close().catch(() => {});
  try {
    const url = permittedUrl(network, inner.url().replace(/^ws/, "http"));
    const cookie = (await context.cookies(url.href)).map(({ name, value }) => `${name}=${value}`).join("; ");
    const origin = new URL(context.pages().at(-1)?.url() ?? url).origin;
    const headers = { origin, ...(cookie && { cookie }) };
    const outer = new WebSocket(url, { dispatcher, headers, protocols: inner.protocols() });
    outer.binaryType = "arraybuffer";
    outer.onmessage = ({ data }) => inner.send(typeof data === "string" ? data : Buffer.from(data));
    outer.onclose = close;
    const opened = new Promise((resolve, reject) => {
      outer.onopen = resolve;
      outer.onerror = () => reject(new ErrandError("unreachable", `A WebSocket to ${host} was refused or failed.`));
    });
    inner.onMessage((message) => void opened.then(() => outer.send(message), close));
    inner.onClose(() => outer.close());
    await opened;
  } catch (error) {
    onFailure(networkError(error, host));
    close();
  }
}
