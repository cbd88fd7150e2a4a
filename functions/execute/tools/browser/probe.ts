import type { Config } from "../../../../shared/config/config.ts";
import type { Reveal } from "../../../../shared/config/secret-text.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { openBrowser } from "./launch.ts";
import { openRelayedPage } from "./relay.ts";

/** Opens a blank page, which shows that the browser lets its requests be relayed. */
export async function probe({ browser: settings, network }: Config, reveal: Reveal): Promise<string> {
  if (!settings) throw new ErrandError("not_configured", "Add the `browser` setting to errand.config.ts.");
  const browser = await openBrowser(settings, reveal);
  try {
    await (await openRelayedPage(browser, network)).close();
    return `Chromium ${browser.version()} is ready.`;
  } finally {
    await browser.close();
  }
}
