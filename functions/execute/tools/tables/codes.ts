import { quoted } from "../../formats/file/wording.ts";
import type { Digits } from "./precision.ts";
import type { Body, Survey } from "./survey.ts";
import { PLAIN_NUMBER, type ValueFormat } from "./value-formats.ts";

// A name alone decides nothing. It settles which way to go once the values show that a number would lose something.
const CODE_NAME =
  /(?:^| )(?:versions?|ver|release|build|revision|rev|firmware|sections?|clause|chapter|paragraph|article|wbs|id|code|sku|ref|zip|postcode|ip|icd\d*)(?: (?:no|nr|number))?$|(?:版本|编号|编码|代码|章节|条款)号?$/;
const PHONE_NAME = /(?:^| )(?:(?:tele)?phone|tel|telefon|mobile|fax|account|no|nr|number)$|电话|手机/;
const AMOUNT_NAME =
  /(?:^| )(?:price|amount|cost|total|sum|sales|revenue|profit|balance|debit|credit|charge|discount|expense|hour|paid|pay|payment|fee|tax|net|gross|salary|budget|spend|income|rate|weight|score|value|qty|quantity|population|usd|eur|gbp|preis|betrag|umsatz|prix|montant|precio|importe)s?(?: |$)|[价额费]/;
const OCTET = "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)";
const IP_ADDRESS = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);

function wordsOf(name: string): string {
  return name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/[^\p{L}\d]+/gu, " ")
    .trim()
    .toLowerCase();
}

/** Two values such as 1.1 and 1.10, which a number cannot tell apart. */
async function findTwins({ db, rows, isLong }: Body, { index, sample }: Survey): Promise<string | undefined> {
  if (!isLong && !sample.some((text) => /\.\d+0$/.test(text))) return undefined;
  const cell = `c${index}`;
  const [twins] = await db.rows<[string, string]>(`
    SELECT min(${cell}), max(${cell}) FROM ${rows} AND contains(${cell}, '.') AND NOT ${cell} LIKE '%.0'
    GROUP BY rtrim(${cell}, '0') HAVING min(${cell}) <> max(${cell}) ORDER BY 1 LIMIT 1`);
  return twins && `${twins.map(quoted).join(" and ")} are the same number`;
}

/** Whether cells that could be read as numbers are versions, addresses or the like. Nothing, if there is no doubt. */
export async function whyCode(
  body: Body,
  column: Survey,
  reading: ValueFormat,
  { scale, scales }: Digits,
): Promise<{ isCode: boolean; reason: string } | undefined> {
  const { sample } = column;
  const name = wordsOf(column.name);
  const code = (text = "", what = "a code") => ({ isCode: true, reason: `${quoted(text)} looks like ${what}` });
  const all = (pattern: RegExp): boolean => sample.every((text) => pattern.test(text));
  const isAmount = AMOUNT_NAME.test(name) && !CODE_NAME.test(name);

  if (!isAmount && all(IP_ADDRESS)) return code(sample[0], "an IP address");
  if (!isAmount && scale === 0 && all(/^\d{3}([ .])\d{3}\1\d{3}$|^\dE\d+$/)) return code(sample[0]);
  // The dot of a rank, as in "1.", is no loss.
  const changed = sample.find((text) => String(Number(text)) !== text.replace(/\.$/, ""));
  const isPhone = scale === 0 && !isAmount && PHONE_NAME.test(name) && /^\+|\d[ .]\d/.test(changed ?? "");
  // Programs write a column of whole ids as 1.0, 2.0 once one is missing.
  const isWholeId = /(^| )id$/.test(name) && all(/^\d+\.0$/);
  if (changed && !isWholeId && (CODE_NAME.test(name) || isPhone)) return code(changed);

  // No version is negative or has a part like 05, and amounts with a fixed number of decimals lose nothing.
  const lengths = [...scales].filter(Boolean);
  if (reading !== PLAIN_NUMBER || lengths.length < 2 || !all(/^\d+(?:\.(?:0|[1-9]\d{0,2}))?$/)) return undefined;
  const twins = await findTwins(body, column);
  if (twins) return { isCode: !isAmount, reason: twins };
  const tenth = sample.find((text, at) => text.endsWith(".10") && sample[at - 1] === text.replace(/10$/, "9"));
  return tenth && !isAmount ? code(tenth, "a version or a section number") : undefined;
}
