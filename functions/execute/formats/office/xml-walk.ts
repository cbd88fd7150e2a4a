import { Parser } from "htmlparser2";

export type Attributes = Record<string, string | undefined>;
export type Visitor = {
  open?(name: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
};

const MAX_DEPTH = 500;

function decoded(bytes: Buffer): string {
  const declared = /^<\?xml[^>]*encoding=["'](?!utf)([\w-]+)/i.exec(bytes.toString("latin1", 0, 100))?.[1];
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : declared;
  return (encoding ? new TextDecoder(encoding).decode(bytes) : bytes.toString()).replace(/\r\n?/g, "\n");
}

/** Each program picks its own namespace prefixes. */
export function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

export function withoutPrefixes(attributes: Attributes): Attributes {
  const local: Attributes = {};
  for (const name in attributes) local[localName(name)] = attributes[name];
  return local;
}

export function isTrue(flag: string | undefined): boolean {
  return flag !== undefined && /^\s*(1|true|on)\s*$/i.test(flag);
}

/** Visits elements by local name. It builds no tree, which for a large sheet would cost gigabytes. */
export function walk(xml: Buffer | undefined, { open, text, close }: Visitor): void {
  if (!xml) return;
  let depth = 0;
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        if (++depth > MAX_DEPTH) throw new Error("its XML is nested too deeply");
        open?.(localName(name), attributes);
      },
      ontext: text,
      onclosetag(name) {
        depth--;
        close?.(localName(name));
      },
    },
    { xmlMode: true },
  );
  parser.write(decoded(xml));
  if (depth > 0) throw new Error("its XML ends early");
}
