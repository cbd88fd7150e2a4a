import { en, type Words } from "../words/en.ts";
import { zh } from "../words/zh.ts";
import { savedStore } from "./store.ts";

export const language = savedStore<"en" | "zh">("language", navigator.language.startsWith("zh") ? "zh" : "en");
export const theme = savedStore<"system" | "light" | "dark">("theme", "system");

/** The console's own words, in the chosen language. */
export let t: Words = en;

export function usePreferences(): void {
  t = language.use() === "zh" ? zh : en;
  document.documentElement.lang = t.locale;
  document.documentElement.dataset.theme = theme.use();
}
