import type { ReactNode } from "react";
import { parse, type ParseOptions, type TokenType } from "sugar-high/core";
import * as css from "sugar-high/lang/css";
import * as html from "sugar-high/lang/html";
import * as json from "sugar-high/lang/json";
import * as python from "sugar-high/lang/python";
import * as shell from "sugar-high/lang/shell";
import * as sql from "sugar-high/lang/sql";
import * as typescript from "sugar-high/lang/typescript";

/** Longer code, and minified code, is shown plain: colouring it would make the page slow. */
const MAX_LENGTH = 50_000;
const LONG_LINE = /^.{2000}/m;

const GRAMMARS: [ParseOptions, string[]][] = [
  [typescript, ["js", "jsx", "mjs", "cjs", "ts", "tsx", "javascript", "typescript"]],
  [css, ["css"]],
  [html as ParseOptions, ["html", "svg", "xml"]],
  [json, ["json", "jsonc"]],
  [python, ["py", "python"]],
  [shell, ["sh", "bash", "shell"]],
  [sql, ["sql"]],
];

const COLOURS: Partial<Record<TokenType, string>> = {
  keyword: "text-keyword",
  string: "text-good",
  class: "text-warn",
  property: "text-name",
  entity: "text-accent",
  sign: "text-soft",
  comment: "text-soft italic",
};

export function highlight(code: string, language: string): ReactNode {
  const grammar = GRAMMARS.find(([, names]) => names.includes(language.toLowerCase()))?.[0];
  if (!grammar || code.length > MAX_LENGTH || LONG_LINE.test(code)) return code;
  return parse(code, grammar).lines.map((line) => (
    <span key={line.index}>
      {line.index > 0 && "\n"}
      {line.tokens.map(({ type, value }, index) =>
        COLOURS[type] ? (
          <span key={index} className={COLOURS[type]}>
            {value}
          </span>
        ) : (
          value
        ),
      )}
    </span>
  ));
}
