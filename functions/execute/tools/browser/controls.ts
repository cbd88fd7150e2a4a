import type { Frame, Locator, Page } from "playwright-core";
import { ErrandError } from "../../../../shared/util/errors.ts";
import type { Control } from "./index.ts";

type Found = Omit<Control, "target"> & { selector: string };
type Located = Found & { frame: Frame };

const MAX_FIELDS = 150;
const MAX_LINKS = 50;
const MAX_OPTIONS = 300;
/** CSS ignores the case of a tag's name, so it would take "Select" or "Details" for whichever such element there is. */
const WORDS = /^[A-Z][A-Za-z ]*$/;

/** Runs in the page. It is kept as text because bundlers add calls to their own helpers inside functions. */
const FIND_CONTROLS = `(() => {
  const tidy = (text) => (text ?? "").replace(/\\s+/g, " ").trim().slice(0, 100);
  const ownText = (label) => [...label.childNodes].filter((node) => !node.matches?.("select, textarea")).map((node) => node.textContent).join("");
  const selectorOf = (element) => {
    if (!element.parentElement) return "html";
    const name = element.getAttribute("name");
    const tries = [element.id && "#" + CSS.escape(element.id), name && element.localName + '[name="' + CSS.escape(name) + '"]'];
    const unique = tries.find((selector) => selector && document.querySelectorAll(selector).length === 1);
    const position = () => [...element.parentElement.children].indexOf(element) + 1;
    return unique || selectorOf(element.parentElement) + " > :nth-child(" + position() + ")";
  };
  const all = document.querySelectorAll("input, textarea, select, button, summary, a[href], [contenteditable=true], " +
    "[role=button], [role=link], [role=tab], [role=menuitem], [role=checkbox], [role=option]");
  return [...all].filter((element) => element.checkVisibility({ visibilityProperty: true })).slice(0, 2000).map((element) => {
    const tag = element.localName;
    const isButton = tag === "input" && ["submit", "button", "reset", "image"].includes(element.type);
    const isField = !isButton && ["input", "textarea", "select"].includes(tag);
    const isTick = isField && ["checkbox", "radio"].includes(element.type);
    const labels = [
      element.getAttribute("aria-label"),
      document.getElementById(element.getAttribute("aria-labelledby"))?.textContent,
      element.labels?.[0] && ownText(element.labels[0]),
      isButton ? element.value || element.alt || element.type : isField ? element.placeholder : element.innerText,
      element.title,
      element.getAttribute("name"),
    ];
    const value = tag === "select" ? element.selectedOptions[0]?.label : element.value;
    return {
      kind: isButton ? "button" : tag === "input" ? element.type : tag === "a" ? "link" : element.role || tag,
      selector: selectorOf(element),
      label: labels.map(tidy).find(Boolean),
      value: isField && element.type !== "password" && value ? value.replace(/(?<=^.{500}).+/s, "…") : undefined,
      checked: isTick ? element.checked : undefined,
      options: tag === "select" ? [...element.options].map((option) => option.label) : undefined,
      problem: element.validationMessage || undefined,
      url: tag === "a" ? String(element.href) : undefined,
    };
  });
})()`;

/** A frame that is loading or has just gone gives nothing. */
async function findControls(page: Page): Promise<Located[]> {
  const perFrame = loadedFrames(page).map(async (frame) => {
    const found = await frame.evaluate<Found[]>(FIND_CONTROLS).catch(() => []);
    return found.map((control) => ({ ...control, frame }));
  });
  return (await Promise.all(perFrame)).flat();
}

/** Evaluating in a frame whose page was refused would wait for ever. */
export const loadedFrames = (page: Page): Frame[] => page.frames().filter((frame) => frame.url());

/** A control's target is its label where that is unique, since a person approving the call can read it. */
export async function listControls(page: Page, warnings: string[] = []): Promise<Control[]> {
  const found = await findControls(page);
  const controls = found.map(({ frame, selector, label, ...rest }): Control => {
    const unique = label && found.every((other) => other.label !== label || other.selector === selector);
    return JSON.parse(JSON.stringify(unique ? { target: label, ...rest } : { target: selector, label, ...rest }));
  });
  const links = controls.filter(({ kind }) => kind === "link");
  const listed = [...controls.filter(({ kind }) => kind !== "link").slice(0, MAX_FIELDS), ...links.slice(0, MAX_LINKS)];
  if (listed.length < controls.length) warnings.push(`Only ${listed.length} of the page's controls are listed.`);
  for (const { target, options = [] } of listed) {
    if (options.splice(MAX_OPTIONS).length > 0) warnings.push(`Only ${MAX_OPTIONS} options of "${target}" are listed.`);
  }
  return listed;
}

async function matches(page: Page, target: string): Promise<Locator[]> {
  const named = (await findControls(page)).filter(({ label }) => label === target);
  if (named.length > 0) return named.map(({ frame, selector }) => frame.locator(`css=${selector}`));

  const perFrame = loadedFrames(page).map(async (frame) => {
    const all = (locator: Locator): Promise<Locator[]> =>
      locator
        .filter({ visible: true })
        .all()
        .catch(() => []);
    const selected = WORDS.test(target) ? [] : await all(frame.locator(`css=${target}`));
    return selected.length > 0 ? selected : all(frame.getByText(target, { exact: true }));
  });
  return (await Promise.all(perFrame)).flat();
}

/** Waits for the target to appear. Never picks one of several: the wrong "Delete" cannot be taken back. */
export async function locate(page: Page, target: string, waitMs: number): Promise<Locator> {
  const deadline = Date.now() + waitMs;
  do {
    const [first, ...others] = await matches(page, target);
    if (first && others.length === 0) return first;
    if (first)
      throw new ErrandError("bad_target", `${others.length + 1} elements match "${target}". Use a CSS selector.`);
    await page.waitForTimeout(200);
  } while (Date.now() < deadline);
  // The page may lie behind earlier clicks, where a call that only reads cannot see it.
  const controls = (await listControls(page)).slice(0, 25).map((control) => `${control.kind} "${control.target}"`);
  throw new ErrandError(
    "bad_target",
    `Nothing matches "${target}". The page has ${controls.join(", ") || "no controls"}.`,
  );
}
