import { existsSync } from "node:fs";
import { type Browser, chromium } from "playwright-core";
import type { Reveal } from "../../../../shared/config/secret-text.ts";
import type { BrowserSettings } from "../../../../shared/config/web.ts";
import { ErrandError, messageOf } from "../../../../shared/util/errors.ts";

const USUAL_PATHS = [
  "/usr/bin/chromium",
  "/usr/bin/chromium-browser",
  "/usr/bin/google-chrome",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
];
/** Errand makes the page's requests, so the browser needs no network of its own. */
const NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND", "--webrtc-ip-handling-policy=disable_non_proxied_udp"];
/** The rest of the environment holds credentials. */
const INHERITED = /^(PATH|HOME|LANG|TZ|TMPDIR|TEMP|SYSTEMROOT|LOCALAPPDATA|LD_LIBRARY_PATH|FONTCONFIG_\w+)$/i;

/** Playwright's messages go on with a long log. */
export function firstLine(error: unknown): string {
  return messageOf(error).replace(/^[\w.]+: (Error: )?|\n.*/gs, "");
}

async function connect(endpoint: string): Promise<Browser> {
  return chromium.connectOverCDP(endpoint, { timeout: 20_000 }).catch((error: unknown) => {
    const reason = firstLine(error).replaceAll(endpoint, "the endpoint");
    const message = `The browser in the browser.endpoint setting could not be reached: ${reason}`;
    throw new ErrandError("not_sent", message, { retryable: true });
  });
}

export async function openBrowser(settings: BrowserSettings, reveal: Reveal): Promise<Browser> {
  if (settings.endpoint) return connect(await reveal(settings.endpoint));
  const executablePath = settings.executablePath ?? USUAL_PATHS.find(existsSync);
  const advice = "Set browser.executablePath to a Chromium, or on AWS set browser.endpoint to a remote one.";
  if (!executablePath) throw new ErrandError("not_configured", `No browser was found. ${advice}`);
  return chromium
    .launch({
      executablePath,
      args: NO_NETWORK,
      chromiumSandbox: settings.sandbox ?? process.getuid?.() !== 0,
      env: Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
      timeout: 30_000,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    })
    .catch((cause: unknown) => {
      const unsandboxed = /sandboxing failed|No usable sandbox/i.test(messageOf(cause));
      const fix = unsandboxed ? "This system gives Chromium no sandbox; see the browser.sandbox setting." : advice;
      throw new ErrandError("not_configured", `The browser did not start: ${firstLine(cause)}. ${fix}`, { cause });
    });
}
