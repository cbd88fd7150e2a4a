import { ErrandError } from "../util/errors.ts";
import { LIMITS } from "../util/limits.ts";
import { countLines, type ParsedStatement, parseStatement, readStatement, syntaxError } from "./syntax.ts";
import type { Statement } from "./types.ts";

const REST_OF_LINE = /^[ \t]*(?:\/\/.*|\/\*(?:(?!\*\/).)*\*\/[ \t]*)?\r?\n/;
/** Nothing can continue these, as `else` can an `if`, so they need not wait for the next line's first token. */
const CLOSED_BY_SEMICOLON = new Set(["ExpressionStatement", "VariableDeclaration"]);
const ALWAYS_REPARSE_CHARS = 1024;

/** Cuts a plan into statements as it streams in. The cuts do not depend on how the text is chunked. */
export class StatementSplitter {
  private tail = "";
  private line = 1;
  private bytes = 0;
  private reparseAt = 0;

  push(chunk: string): Statement[] {
    // A chunk may end between the halves of a surrogate pair, which count two bytes each.
    this.bytes += Buffer.byteLength(chunk.replace(/[\ud800-\udfff]/g, "  "));
    if (this.bytes > LIMITS.planBytes) {
      throw new ErrandError(
        "plan_too_large",
        `The plan is longer than ${LIMITS.planBytes / 1024} KB. Pass large data in params or in a file.`,
      );
    }
    this.tail += chunk;
    if (this.tail.length < this.reparseAt) return [];
    const statements = this.take(false);
    // Reparsing a long statement only when it has grown by a fraction keeps the total work linear.
    this.reparseAt = this.tail.length > ALWAYS_REPARSE_CHARS ? this.tail.length * 1.02 : 0;
    return statements;
  }

  end(): Statement[] {
    return this.take(true);
  }

  private take(ended: boolean): Statement[] {
    const statements: Statement[] = [];
    for (let length = this.finalLength(ended); length > 0; length = this.finalLength(ended)) {
      const text = this.tail.slice(0, length);
      statements.push({ text, line: this.line });
      this.line += countLines(text);
      this.tail = this.tail.slice(length);
    }
    return statements;
  }

  /** The length of the tail's first statement, or 0 while more text could change it. */
  private finalLength(ended: boolean): number {
    try {
      const { node, nextTokenEnd } = readStatement(this.tail);
      if (!node) return ended ? this.tail.length : 0;
      const restOfLine = REST_OF_LINE.exec(this.tail.slice(node.end))?.[0].length ?? 0;
      const isClosed = restOfLine > 0 && CLOSED_BY_SEMICOLON.has(node.type) && this.tail[node.end - 1] === ";";
      if (!isClosed && nextTokenEnd === undefined) return ended ? this.tail.length : 0;
      if (!isClosed && !ended && nextTokenEnd === this.tail.length) return 0;
      return node.end + restOfLine;
    } catch (error) {
      if (ended) throw syntaxError(error, { text: this.tail, line: this.line });
      return 0;
    }
  }
}

export function splitPlan(text: string): Statement[] {
  const splitter = new StatementSplitter();
  return [...splitter.push(text), ...splitter.end()];
}

export function parsePlan(text: string): ParsedStatement[] {
  return splitPlan(text).flatMap((statement) => parseStatement(statement) ?? []);
}
