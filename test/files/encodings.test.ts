import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { startErrand } from "../support/stack.ts";

test("a file in a Windows code page reads right, and a Western one even with a single mark", async () => {
  const { client } = await startErrand();
  const western = ["£1.50", "€5", "Tromsø", "Señor Muñoz", "10 m²", "½ pint", "Genève", "naïve", "¥500", "12°C"];
  const files = [
    ...western.map((value) => ["windows-1252", `item,price\nTea,${value}\nCake,3\n`]),
    ["windows-1252", "item,price\nTea,£1.50\nCake,£2.75\nPie,£12.00\n"],
    ["windows-1250", "miasto,n\nŁódź,1\nGdańsk,2\nWrocław,3\n"],
    ["windows-1250", "město,počet\nPlzeň,1\nPřerov,3\n"],
    ["windows-1254", "ad,soyad\nAyşe,Yılmaz\nÇağrı,Öztürk\n"],
    ["windows-1253", "πόλη,ποσό\nΑθήνα,1\n"],
  ];
  for (const [encoding, text] of files) {
    const { id } = await client.upload("t.csv", new Uint8Array(iconv.encode(text, encoding)));
    const task = await client.run({ plan: 'answer(read_file({ name: "t.csv" }).text)', files: [id] });
    expect(task).toMatchObject({ answer: text, notes: [expect.stringContaining("not UTF-8")] });
  }
});
