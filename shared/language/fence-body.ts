/** What opened the piece of JavaScript being read. "{" is code, and "[" a class in a regular expression. */
type Opener = "{" | "'" | '"' | "`" | "/" | "[" | "//" | "/*";

const BEFORE_REGEX = /(?:^|[(,=:[!&|?{;>+*%-]|\breturn)$/;
const INNER_FENCE = "```";

/**
 * Finds where a fence of JavaScript closes, as it streams. A parser cannot do this job: the text may be wrong, and
 * models leave the fences of a report's Markdown unescaped inside a template literal. Those are escaped here.
 */
export class FenceBody {
  closed = false;
  private readonly marker: string;
  private readonly open: Opener[] = [];
  private held = "";
  private startsLine = true;
  /** The last few characters of code, which tell a regular expression from a division. */
  private recent = "";

  constructor(marker: string) {
    this.marker = marker;
  }

  read(chunk: string, ended: boolean): string {
    const text = this.held + chunk;
    let body = "";
    let at = 0;
    while (at < text.length) {
      const ahead = text.slice(at, at + this.marker.length + 2);
      const token = this.next(ahead, ended || ahead.length === this.marker.length + 2);
      if (!token) break;
      body += token === INNER_FENCE ? "\\`\\`\\`" : token;
      at += token.length;
      this.startsLine = token === "\n" || (this.startsLine && /\s/.test(token));
    }
    this.held = text.slice(at);
    return body;
  }

  /** The next token, or nothing if the fence has closed or more text is needed to tell. */
  private next(ahead: string, enough: boolean): string | undefined {
    const inside = this.open.at(-1) ?? "{";
    if (inside === "{") return this.nextInCode(ahead, enough);
    const char = ahead.charAt(0);
    const leave = (token: string): string => {
      this.open.pop();
      return token;
    };
    if (inside === "//") return char === "\n" ? leave(char) : char;
    if (inside === "/*") {
      if (ahead === "*" && !enough) return undefined;
      return ahead.startsWith("*/") ? leave("*/") : char;
    }
    if (char === "\\") return ahead.length > 1 || enough ? ahead.slice(0, 2) : undefined;
    if (inside === "`") {
      if (ahead.startsWith(INNER_FENCE)) return INNER_FENCE;
      if (!enough && (ahead === "$" || INNER_FENCE.startsWith(ahead))) return undefined;
      if (ahead.startsWith("${")) return this.enter("{", "${");
    }
    if (inside === "/" && char === "[") return this.enter("[");
    if (inside === "[" && char === "\n") this.open.pop();
    return char === (inside === "[" ? "]" : inside) || (char === "\n" && inside !== "`") ? leave(char) : char;
  }

  private nextInCode(ahead: string, enough: boolean): string | undefined {
    const char = ahead.charAt(0);
    if (ahead.startsWith(this.marker)) {
      // After other code, four backticks and a tag are a template that begins with a fence.
      if (!this.startsLine && !enough) return undefined;
      this.closed = this.startsLine || !/^````\w/.test(ahead);
      if (this.closed) return undefined;
    }
    if (!enough && (ahead === "/" || this.marker.startsWith(ahead))) return undefined;
    if (ahead.startsWith("//")) return this.enter("//");
    if (ahead.startsWith("/*")) return this.enter("/*");
    const startsRegex = char === "/" && BEFORE_REGEX.test(this.recent);
    if (/\S/.test(char)) this.recent = (this.recent + char).slice(-7);
    if (startsRegex || "'\"`{".includes(char)) return this.enter(char as Opener);
    if (char === "}") this.open.pop();
    return char;
  }

  private enter(opener: Opener, token: string = opener): string {
    this.open.push(opener);
    return token;
  }
}
