import type { Locator, Page } from "playwright-core";
import type { BrowserSettings, NetworkSettings } from "../../../../shared/config/web.ts";
import { systemClock } from "../../../../shared/util/clock.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { clip } from "../../../../shared/util/text.ts";
import type { BuiltinContext } from "../builtin.ts";
import { permittedUrl } from "../web/allow-list.ts";
import { listControls, loadedFrames, locate } from "./controls.ts";
import type { Action, BrowserArgs, Visit } from "./index.ts";
import { firstLine, openBrowser } from "./launch.ts";
import { type FailedRequest, mayChange, openRelayedPage, type RelayedPage } from "./relay.ts";

type Session = RelayedPage & {
  context: BuiltinContext;
  /** Whether anything has been clicked, typed or selected yet. */
  acted: boolean;
  seen: Pick<Visit, "earlier" | "screenshots" | "warnings">;
};

const ACTION_MS = 5000;
/** Longer than any one request may take, so that the relay reports a slow site first. */
const STEP_MS = 35_000;
const QUIET_MS = 300;
const SETTLE_MS = 5000;
const MAX_TEXT_CHARACTERS = 200_000;
const MAX_WARNINGS = 10;
const SCREENSHOT = { x: 0, y: 0, width: 1280, height: 8000 };

/** A click may open a tab, which a person would then be looking at. */
const currentPage = ({ page }: Session): Page => page.context().pages().at(-1) ?? page;

/** Waits for quiet. Reads get a few seconds, as some pages never stop. A submission gets until its own deadline. */
async function settle(session: Session): Promise<void> {
  const { traffic, context, acted } = session;
  const start = Date.now();
  let since = start;
  while (!context.signal.aborted && Date.now() - start < STEP_MS) {
    const now = Date.now();
    if (acted && traffic.pending.writes > 0) since = now;
    const quiet = traffic.pending.reads === 0 && now - Math.max(since, traffic.lastActivity) >= QUIET_MS;
    if (quiet || now - since > SETTLE_MS) break;
    await systemClock.sleep(25);
  }
  await currentPage(session).waitForLoadState("domcontentloaded");
}

async function readPage(session: Session): Promise<Pick<Visit, "url" | "title" | "text" | "source">> {
  const page = currentPage(session);
  const texts = await Promise.all(
    loadedFrames(page).map((frame) => frame.evaluate<string>("document.body?.innerText ?? ''").catch(() => "")),
  );
  const whole = texts.join("\n\n").trim();
  if (whole.length > MAX_TEXT_CHARACTERS) {
    session.seen.warnings.push(`Only the first ${MAX_TEXT_CHARACTERS} characters of ${page.url()} are given.`);
  }
  const read = {
    url: page.url(),
    title: (await page.title()) || page.url(),
    text: whole.slice(0, MAX_TEXT_CHARACTERS),
  };
  return { ...read, source: session.context.source(read) };
}

/** For what bears on whether the actions did their job. A plan may never look at `warnings`, so the task says it too. */
function warnAndNote({ seen, context }: Session, text: string): void {
  seen.warnings.push(text);
  context.note(clip(text, 500));
}

async function type(session: Session, field: Locator, target: string, text: string): Promise<void> {
  const most = await field.evaluate((element) => (element as { maxLength?: number }).maxLength ?? -1);
  if (most >= 0 && text.length > most) {
    throw new ErrandError("action_failed", `"${target}" takes ${most} characters, and the text has ${text.length}.`);
  }
  await field.fill(text, { timeout: ACTION_MS });
  // An editable element that is no field has no value, and a field may be gone once it is filled.
  const held = await field.inputValue({ timeout: QUIET_MS }).catch(() => text);
  if (held !== text) warnAndNote(session, `The page changed the text that was typed into "${target}".`);
}

/** By the label that a person sees. Playwright would take an earlier option whose hidden value is the same text. */
async function select(list: Locator, option: string): Promise<void> {
  const labelled = await list
    .locator("option")
    .evaluateAll((all, wanted) => all.filter((each) => (each as { label?: string }).label === wanted).length, option);
  if (labelled > 1)
    throw new ErrandError("bad_target", `${labelled} options are called "${option}". Give the value of one.`);
  await list.selectOption(labelled === 1 ? { label: option } : option, { timeout: ACTION_MS });
}

async function perform(session: Session, step: Action): Promise<void> {
  const { seen, context } = session;
  const page = currentPage(session);
  if (step.action === "read") {
    const { title, ...read } = await readPage(session);
    seen.earlier.push(read);
  } else if (step.action === "screenshot") {
    const name = `screenshot-${seen.screenshots.length + 1}.png`;
    if ((await page.evaluate<number>("document.documentElement.scrollHeight")) > SCREENSHOT.height) {
      seen.warnings.push(`${name} shows only the top ${SCREENSHOT.height} pixels of the page.`);
    }
    seen.screenshots.push(await context.files.write(name, await page.screenshot({ fullPage: true, clip: SCREENSHOT })));
  } else {
    const element = await locate(page, step.target, ACTION_MS);
    session.acted = true;
    if (step.action === "type") await type(session, element, step.target, step.text);
    else if (step.action === "select") await select(element, step.option);
    else {
      // The trial fails quickly on what cannot be clicked. The real click also waits for the page that it opens.
      await element.click({ trial: true, timeout: ACTION_MS });
      await element.click();
    }
    await settle(session);
  }
}

/** A request that left and got no answer may have been acted on. So may a link: sites do change things on GET. */
function isInDoubt({ method, isPage, error }: FailedRequest): boolean {
  const { syscall } = (error.cause ?? {}) as { syscall?: string };
  const neverLeft = error.code === "url_refused" || syscall === "connect" || syscall === "getaddrinfo";
  return !neverLeft && (isPage || mayChange(method));
}

async function act(session: Session, step: Action, number: number): Promise<void> {
  const { traffic, page } = session;
  const before = traffic.failed.length;
  const thrown = await perform(session, step).catch((error: unknown) => error);
  const failed = traffic.failed.slice(before);
  const doubt = session.acted && failed.find(isInDoubt);
  const problem = doubt ? doubt.error : (thrown ?? failed.find(({ isPage }) => isPage)?.error);
  if (!problem) return;

  const done = number > 1 ? ` The actions before it were done, and led to ${currentPage(session).url()}.` : "";
  const reason = problem instanceof ErrandError ? problem.message : firstLine(problem);
  const message = `Action ${number} (${step.action}) failed: ${reason}${done}`;
  if (doubt || (session.acted && page.isClosed())) {
    throw new ErrandError("connection_lost", `${message} The site may have acted on it.`);
  }
  throw new ErrandError(problem instanceof ErrandError ? problem.code : "action_failed", message, { cause: problem });
}

async function open({ page, traffic }: Session, url: URL): Promise<void> {
  await page.goto(url.href, { waitUntil: "domcontentloaded" }).catch((cause: unknown) => {
    const error = traffic.failed.findLast(({ isPage }) => isPage)?.error;
    if (error?.retryable) throw new ErrandError("not_sent", error.message, { retryable: true, cause });
    throw error ?? new ErrandError("unreachable", `${url.href} did not open: ${firstLine(cause)}`, { cause });
  });
}

/** Nobody is there to answer a dialog. The approved click that raised it stands for "OK". */
function watch(session: Session): void {
  const { warnings } = session.seen;
  const browsing = session.page.context();
  browsing.setDefaultTimeout(STEP_MS);
  browsing.on("dialog", (dialog) => {
    if (session.acted) warnAndNote(session, `The page showed a dialog, which was accepted: ${dialog.message()}`);
    else warnings.push(`The page showed a dialog, which was dismissed: ${dialog.message()}`);
    (session.acted ? dialog.accept() : dialog.dismiss()).catch(() => {});
  });
  browsing.on("response", (response) => {
    const request = response.request();
    if (response.headers()["content-disposition"]?.startsWith("attachment") && request.isNavigationRequest()) {
      warnings.push(`${response.url()} is a download, which was not saved. fetch_url may be able to read it.`);
    }
    if (response.status() < 400 || !(request.isNavigationRequest() || mayChange(request.method()))) return;
    const failure = `${request.method()} ${response.url()} was answered with ${response.status()}.`;
    if (session.acted) warnAndNote(session, failure);
    else warnings.push(failure);
  });
}

async function runActions(session: Session, url: URL, actions: Action[]): Promise<Visit> {
  watch(session);
  await open(session, url);
  await settle(session);
  // The last page is read in any case.
  const steps = actions.at(-1)?.action === "read" ? actions.slice(0, -1) : actions;
  for (const [at, step] of steps.entries()) await act(session, step, at + 1);

  const last = {
    ...(await readPage(session)),
    controls: await listControls(currentPage(session), session.seen.warnings),
  };
  const refusals = session.traffic.failed.map(({ error }) => `A request by the page failed: ${error.message}`);
  const warnings = [...new Set([...session.seen.warnings, ...refusals])];
  const more = warnings.splice(MAX_WARNINGS).length;
  if (more > 0) warnings.push(`And ${more} more.`);
  return { ...last, ...session.seen, warnings: warnings.map((warning) => clip(warning, 500)) };
}

export async function visit(
  settings: BrowserSettings,
  network: NetworkSettings,
  { url, actions = [] }: BrowserArgs,
  context: BuiltinContext,
): Promise<Visit> {
  const start = permittedUrl(network, url);
  const browser = await openBrowser(settings, context.reveal);
  const abort = (): void => void browser.close().catch(() => {});
  context.signal.addEventListener("abort", abort);
  let session: Session | undefined;
  try {
    context.signal.throwIfAborted();
    const seen = { earlier: [], screenshots: [], warnings: [] };
    session = { ...(await openRelayedPage(browser, network)), context, acted: false, seen };
    return await runActions(session, start, actions);
  } catch (cause) {
    if (cause instanceof ErrandError) throw cause;
    const code = session?.acted ? "connection_lost" : "not_sent";
    throw new ErrandError(code, `The browser stopped: ${firstLine(cause)}`, { retryable: !session?.acted, cause });
  } finally {
    context.signal.removeEventListener("abort", abort);
    await session?.close();
    await browser.close().catch(() => {});
  }
}
