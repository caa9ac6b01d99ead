// Runs in the sandbox. Reads /out/options.json, and writes the Worker's modules to /out/0, /out/1, ... and their
// names and kinds to /out/modules.json.

import type { BunPlugin } from "bun";
import { builtinModules } from "node:module";
import { basename, dirname, relative, resolve } from "node:path";

type Kind = "ESModule" | "CommonJS" | "CompiledWasm" | "Text" | "Data";

interface Options {
  config: string;
  main: string;
  bundle: boolean;
  findModules: boolean;
  baseDir: string | null;
  rules: { type: Kind; globs: string[] }[];
  node: boolean;
  asyncHooks: boolean;
  define: Record<string, string>;
  alias: Record<string, string>;
  tsconfig: string | null;
  jsxFactory: string | null;
  jsxFragment: string | null;
  minify: boolean;
  keepNames: boolean;
}

const DEFAULT_RULES: Options["rules"] = [
  { type: "Text", globs: ["**/*.txt", "**/*.html", "**/*.sql"] },
  { type: "Data", globs: ["**/*.bin"] },
  { type: "CompiledWasm", globs: ["**/*.wasm"] },
];

// CommonJS packages reach Node.js's modules through `require`, which an ES module lacks.
const REQUIRE =
  'import { createRequire as __createRequire } from "node:module"; const require = __createRequire("/");\n';

const options: Options = await Bun.file("/out/options.json").json();
const locate = (path: string): string => resolve(dirname(options.config), path);
const main = locate(options.main);
const rules = [...options.rules, ...DEFAULT_RULES].flatMap(({ type, globs }) =>
  globs.map((glob) => ({ type, glob: new Bun.Glob(glob) })),
);
const kindOf = (path: string): Kind | undefined => rules.find(({ glob }) => glob.match(path))?.type;
const anyOf = (names: string[]): RegExp => new RegExp(`^(${names.map((name) => RegExp.escape(name)).join("|")})$`);

/** The modules other than the main one, by name. */
const others = new Map<string, { kind: Kind; content: Blob }>();
let needsRequire = false;

const worker: BunPlugin = {
  name: "worker",
  setup(build) {
    for (const [name, target] of Object.entries(options.alias)) {
      build.onResolve({ filter: anyOf([name]) }, () => ({ path: Bun.resolveSync(target, dirname(options.config)) }));
    }
    build.onResolve({ filter: /^(cloudflare|workerd):/ }, ({ path }) => ({ path, external: true }));

    build.onResolve({ filter: /^node:/ }, ({ path, kind, importer }) => {
      if (!options.node && !(options.asyncHooks && path === "node:async_hooks") && kind === "import-statement") {
        throw new Error(`${importer} imports ${path}, which needs "compatibility_flags": ["nodejs_compat"]`);
      }
      needsRequire ||= options.node && kind === "require-call";
      return { path, external: true };
    });
    if (options.node) {
      // bun lists the packages that it has built in, too.
      const bare = builtinModules.filter((name) => !/^(bun|ws$|undici$|node:)/.test(name));
      build.onResolve({ filter: anyOf(bare) }, ({ path, kind }) => {
        needsRequire ||= kind === "require-call";
        return { path: `node:${path}`, external: true };
      });
    }

    build.onResolve({ filter: /\.(?![cm]?[jt]sx?$)\w+(\?module)?$/ }, ({ path, importer }) => {
      const specifier = path.replace(/\?module$/, "");
      const kind = kindOf(specifier.replace(/^(\.{0,2}\/)+/, ""));
      if (!kind || kind === "ESModule" || kind === "CommonJS") return undefined;
      const file = Bun.resolveSync(specifier, dirname(importer));
      const name = `${Bun.hash(file).toString(16)}-${basename(file)}`;
      others.set(name, { kind, content: Bun.file(file) });
      return { path: `./${name}`, external: true };
    });
  },
};

async function bundle(): Promise<Blob> {
  const { success, logs, outputs } = await Bun.build({
    entrypoints: [main],
    target: "browser",
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    define: {
      "process.env.NODE_ENV": '"production"',
      "navigator.userAgent": '"Cloudflare-Workers"',
      global: "globalThis",
      ...options.define,
    },
    minify: options.minify && { whitespace: true, syntax: true, identifiers: true, keepNames: options.keepNames },
    ...(options.tsconfig && { tsconfig: locate(options.tsconfig) }),
    ...(options.jsxFactory && {
      jsx: { runtime: "classic", factory: options.jsxFactory, fragment: options.jsxFragment ?? "React.Fragment" },
    }),
    plugins: [worker],
    throw: false,
  });
  const entry = outputs.find(({ kind }) => kind === "entry-point");
  if (!success || !entry)
    fail(
      logs
        .filter(({ level }) => level === "error")
        .map(describe)
        .join("\n"),
    );
  return new Blob([needsRequire ? REQUIRE : "", entry]);
}

function describe({ message, position }: BuildMessage | ResolveMessage): string {
  const hint = message.replace('Maybe you need to "bun install"?', "If it is a package, add it with add_dependency.");
  if (!position?.file) return hint;
  const { file, line, column, lineText } = position;
  if (line < 1) return `${file}: ${hint}`;
  return `${file}:${line}:${column}: ${hint}\n    ${lineText.slice(Math.max(0, column - 80), column + 80).trim()}`;
}

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

if (!(await Bun.file(main).exists())) fail(`${options.config}: main is ${options.main}, and there is no such file`);

const base = options.baseDir ? locate(options.baseDir) : dirname(main);
if (options.findModules) {
  for (const name of new Bun.Glob("**").scanSync({ cwd: base })) {
    const kind = kindOf(name);
    const file = resolve(base, name);
    if (kind && file !== main && !name.startsWith("node_modules/")) others.set(name, { kind, content: Bun.file(file) });
  }
}
const entry = options.bundle
  ? { name: basename(main).replace(/\.\w+$/, ".js"), content: await bundle() }
  : { name: relative(base, main), content: Bun.file(main) };
others.delete(entry.name);

const modules = [
  { ...entry, kind: "ESModule" },
  ...[...others].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, module]) => ({ name, ...module })),
];
await Promise.all(modules.map(({ content }, position) => Bun.write(`/out/${position}`, content)));
await Bun.write("/out/modules.json", JSON.stringify(modules.map(({ name, kind }) => ({ name, kind }))));
