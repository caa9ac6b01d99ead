// What a failed script says.

/** The errors of failed calls, each with its method and kind, which a script can't forge or change. */
const failedCalls = new WeakMap<object, { method: string; kind: string }>();

const USE_TOOLS = 'Call methods through `tools`; `await tools.search("words")` finds them';
const NO_NETWORK = `Scripts have no network. ${USE_TOOLS}`;
const NO_MODULES = `Scripts can't load modules. ${USE_TOOLS}`;
const NO_SYSTEM = `Scripts have no shell, environment or file system. ${USE_TOOLS}`;
const WRONG_SHAPE =
  'If that value came from `tools`, check that the call was awaited; `await tools.describe("name")` shows its fields';

// These stay undefined, so that `typeof fetch` tells the truth.
const ABSENT = new Map([
  ...["fetch", "XMLHttpRequest", "WebSocket"].map((name): Pair => [name, NO_NETWORK]),
  ...["require", "module", "exports"].map((name): Pair => [name, NO_MODULES]),
  ...["process", "Deno", "Bun", "fs", "__dirname", "__filename"].map((name): Pair => [name, NO_SYSTEM]),
  ...["window", "document", "localStorage"].map((name): Pair => [name, `Scripts don't run in a page. ${USE_TOOLS}`]),
  ...["read", "write", "edit", "ls", "grep", "find"].map((name): Pair => [name, `Write \`tools.${name}\``]),
  ["Buffer", "Use Uint8Array, TextEncoder, TextDecoder, atob and btoa"],
]);

function hintFor(error: Error): string | undefined {
  if (error instanceof TypeError && methods.size > 0 && /^not a function$| of undefined$/.test(error.message)) {
    return WRONG_SHAPE;
  }
  if (!(error instanceof ReferenceError)) return undefined;
  if (error.message.startsWith("could not load module")) return NO_MODULES;
  return ABSENT.get(error.message.replace(/ is not defined$/, ""));
}

/** The script's own lines in an error's stack, innermost first. */
function linesOf(error: Error): number[] {
  return Array.from(String(error.stack).matchAll(/[ (]script:(\d+)/g), (match) => Number(match[1]));
}

function headline(thrown: unknown, depth: number): string {
  if (!(thrown instanceof Error)) return logText([thrown]);
  const call = failedCalls.get(thrown);
  const own = [call ? `tools.${call.method}: ${thrown.message}` : String(thrown), hintFor(thrown)].filter(Boolean);
  const causes = thrown instanceof AggregateError ? thrown.errors : thrown.cause === undefined ? [] : [thrown.cause];
  return [own.join(". "), ...(depth < 3 ? causes.map((cause) => headline(cause, depth + 1)) : [])].join("\nCaused by ");
}

hooks.describe = (thrown) =>
  thrown instanceof Error
    ? [failedCalls.get(thrown)?.kind ?? "script", headline(thrown, 0), linesOf(thrown)]
    : ["script", `The script threw: ${headline(thrown, 0)}`, []];

hooks.mapLines = (original) => {
  Error.prepareStackTrace = (_, frames) =>
    frames
      .map((frame) => {
        const line = frame.getFileName() === "script" && original(frame.getLineNumber(), frame.getColumnNumber());
        return line ? `    at ${frame.getFunctionName() || "<anonymous>"} (script:${line})\n` : "";
      })
      .join("");
};
