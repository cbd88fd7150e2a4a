import type { Theme } from "../../../../../shared/config/theme.ts";
import { ErrandError } from "../../../../../shared/util/errors.ts";
import type { Language } from "../document/language.ts";

type Logo = { uri: string; bytes: Buffer; type: "png" | "jpg"; ratio: number };

/** Colours are six hex digits, with no "#". */
export type Style = {
  /** Dark enough for text on white, and for white text on it. */
  accent: string;
  tint: string;
  palette: string[];
  font: string;
  eastAsianFont: string;
  /** For Office, which picks fonts and checks spelling by it. */
  locale: string;
  logo?: Logo;
};

export const INK = "1F2933";
export const MUTED = "5F6B7A";
export const RULE = "D9DEE5";
export const GRID = "E8EBEF";
export const PANEL = "F4F6F8";
export const CODE_FONT = "Courier New";

const PALETTE = ["1F5A96", "E08A2E", "2E9482", "C2504B", "7B66B0", "6BAED6", "8A9A3B", "7A8594"];
const EAST_ASIAN: Partial<Record<Language, [font: string, locale: string]>> = {
  zh: ["Microsoft YaHei", "zh-CN"],
  "zh-Hant": ["Microsoft JhengHei", "zh-TW"],
  ja: ["Yu Gothic", "ja-JP"],
  ko: ["Malgun Gothic", "ko-KR"],
};
const LOCALES: Partial<Record<Language, string>> = { ru: "ru-RU", de: "de-DE", es: "es-ES", fr: "fr-FR", pt: "pt-BR" };

function channelsOf(color: string): number[] {
  return [...Buffer.from(color, "hex")];
}

function mix(color: string, grey: number, share: number): string {
  const channels = channelsOf(color).map((channel) => Math.round(channel + (grey - channel) * share));
  return Buffer.from(channels).toString("hex").toUpperCase();
}

function differs(color: string, other: string): boolean {
  const channels = channelsOf(other);
  return Math.hypot(...channelsOf(color).map((channel, at) => channel - (channels[at] ?? 0))) > 70;
}

/** Darkened until it has a contrast of about 4.5 to 1 with white. */
function readable(color: string): string {
  const [red = 0, green = 0, blue = 0] = channelsOf(color).map((channel) => (channel / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? readable(mix(color, 0, 0.1)) : color;
}

async function logoOf(uri: string): Promise<Logo> {
  const { imageSize } = await import("image-size");
  const bytes = Buffer.from(uri.slice(uri.indexOf(",") + 1), "base64");
  try {
    const { width, height } = imageSize(bytes);
    if (!(width > 0 && height > 0)) throw new Error("The image has no size");
    return { uri, bytes, type: uri.startsWith("data:image/png") ? "png" : "jpg", ratio: width / height };
  } catch (cause) {
    throw new ErrandError("bad_config", "theme.logo is a damaged image. Encode the whole file again.", { cause });
  }
}

export function fitLogo({ ratio }: Logo, width: number, height: number): { width: number; height: number } {
  return ratio > width / height ? { width, height: width / ratio } : { width: height * ratio, height };
}

export async function styleOf({ logo, colors = [], font }: Theme, language: Language): Promise<Style> {
  const own = colors.map((color) => (color.length === 4 ? color.replace(/\w/g, "$&$&") : color).slice(1).toUpperCase());
  const base = [...own, ...PALETTE.filter((color) => own.every((other) => differs(color, other)))];
  const accent = readable(base[0] ?? INK);
  const [eastAsianFont = "Microsoft YaHei", locale = LOCALES[language] ?? "en-US"] = EAST_ASIAN[language] ?? [];
  const coversEastAsian =
    font && /\P{ASCII}|CJK|Han |Hei|Song|Sun|Kai|PingFang|Mincho|Meiryo|\b(?:SC|TC|JP|KR)$/u.test(font);
  return {
    accent,
    tint: mix(accent, 255, 0.93),
    palette: [...base, ...base.map((color) => mix(color, 255, 0.5)), ...base.map((color) => mix(color, 0, 0.4))],
    font: font ?? "Arial",
    eastAsianFont: coversEastAsian ? font : eastAsianFont,
    locale,
    logo: logo ? await logoOf(logo) : undefined,
  };
}
