const LINE_STYLES: Record<string, string> = {
  "+": "bg-good-wash",
  "-": "bg-bad-wash",
  "@": "my-1 bg-wash text-soft first:mt-0",
  "\\": "text-soft",
};

/** The lines of one file's unified diff, from its first hunk on. */
export function hunkLines(diff: string): string[] {
  const start = diff.search(/^@@ /m);
  return start < 0 ? [] : diff.slice(start).replace(/\n$/, "").split("\n");
}

export function DiffCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="shrink-0 font-mono text-xs">
      <span className="text-good">+{added}</span> <span className="text-bad">−{removed}</span>
    </span>
  );
}

export function countChanges(lines: string[]): { added: number; removed: number } {
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return { added: count("+"), removed: count("-") };
}

export function Diff({ lines, className = "" }: { lines: string[]; className?: string }) {
  return (
    <pre tabIndex={0} className={`overflow-auto text-[12.5px]/5 -outline-offset-2 ${className}`}>
      <code className="block w-max min-w-full">
        {lines.map((line, index) => {
          const sign = line.charAt(0);
          const Line = sign === "+" ? "ins" : sign === "-" ? "del" : "span";
          return (
            <Line key={index} className={`block min-h-5 px-3.5 no-underline ${LINE_STYLES[sign] ?? ""}`}>
              {line}
            </Line>
          );
        })}
      </code>
    </pre>
  );
}
