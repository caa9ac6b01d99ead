import { memo, type ReactNode } from "react";
import { highlightLines } from "./highlight";

/** Code with its syntax coloured. `language` is a name or a file extension. */
export const Code = memo(function Code({ code, language = "" }: { code: string; language?: string }) {
  return (
    <pre tabIndex={0} className="max-h-96 overflow-auto px-3.5 py-3 text-[12.5px]/5 -outline-offset-2">
      <code>{highlightLines(code, language).flatMap((line, index) => (index > 0 ? ["\n", line] : [line]))}</code>
    </pre>
  );
});

/** Plain output, wrapped. */
export function Output({ children, className = "" }: { children: ReactNode; className?: string }) {
  return (
    <pre
      tabIndex={0}
      className={`max-h-72 overflow-auto px-3.5 py-3 text-[12.5px]/5 whitespace-pre-wrap -outline-offset-2 wrap-anywhere ${className}`}
    >
      {children}
    </pre>
  );
}
