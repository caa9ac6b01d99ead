// Each call makes one entry in the log. Values are shown whole, on one line.

function inspect(value: unknown, ancestors: object[] = []): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function" || value === tools) return String(hooks.simplify(value));
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (ancestors.includes(value)) return "[Circular]";
  const path = [...ancestors, value];
  const show = (item: unknown) => inspect(item, path);
  const wrap = (open: string, items: string[], close: string) =>
    items.length > 0 ? `${open} ${items.join(", ")} ${close}` : open + close;
  const fields = () =>
    Object.entries(value).map(([key, item]) => `${/^[A-Za-z_$][\w$]*$/.test(key) ? key : show(key)}: ${show(item)}`);
  if (Array.isArray(value)) return wrap("[", Array.from(value, show), "]");
  const name = className(value);
  if (name === "Object") return wrap("{", fields(), "}");
  if (value instanceof Error) {
    const details = [...fields(), ...(Object.hasOwn(value, "cause") ? [`cause: ${show(value.cause)}`] : [])];
    const [line] = linesOf(value);
    return `${value}${line ? ` (line ${line})` : ""}${details.length > 0 ? wrap(" {", details, "}") : ""}`;
  }
  if (value instanceof Map) {
    return wrap(
      `Map(${value.size}) {`,
      Array.from(value, ([key, item]) => `${show(key)} => ${show(item)}`),
      "}",
    );
  }
  if (value instanceof Set) return wrap(`Set(${value.size}) {`, Array.from(value, show), "}");
  // Looking inside an iterator would use it up.
  if (value instanceof Iterator) return `[${name}]`;
  const simple = hooks.simplify(value);
  if (typeof simple === "string") return simple;
  return `${name} ${Array.isArray(simple) || typeof simple !== "object" ? show(simple) : wrap("{", fields(), "}")}`;
}

function logText(values: unknown[]): string {
  const plain = (value: unknown) => (typeof value === "string" ? value : inspect(value));
  const [first] = values;
  let used = 1;
  if (typeof first === "string" && values.length > 1) {
    values[0] = first.replace(/%[sdifoOjc%]/g, (code) => {
      if (code === "%%") return "%";
      if (used === values.length) return code;
      const value = values[used++];
      if (code === "%c") return "";
      if (code === "%j") return JSON.stringify(value);
      if (code === "%i") return String(parseInt(String(value)));
      if (code === "%d" || code === "%f") return inspect(typeof value === "bigint" ? value : Number(value));
      return code === "%s" ? plain(value) : inspect(value);
    });
  }
  values.splice(1, used - 1);
  return values.map(plain).join(" ");
}

{
  let indent = "";
  const counts = new Map<string, number>();
  const starts = new Map<string, number>();
  const writer =
    (prefix: string) =>
    (...values: unknown[]) =>
      host.log(indent + prefix + logText(values));
  const [log, warn, error] = [writer(""), writer("[warn] "), writer("[error] ")];
  const group = (...label: unknown[]) => {
    if (label.length > 0) log(...label);
    indent += "  ";
  };
  const timeLog = (label = "default") => {
    const start = starts.get(label);
    if (start === undefined) warn(`No timer is called ${label}`);
    else log(`${label}: ${(host.elapsed() - start).toFixed(3)}ms`);
  };
  provide(globalThis, {
    console: {
      log,
      warn,
      error,
      group,
      timeLog,
      info: log,
      debug: log,
      trace: log,
      groupCollapsed: group,
      groupEnd: () => void (indent = indent.slice(2)),
      dir: (value: unknown) => log(inspect(value)),
      table: (rows: unknown) => (Array.isArray(rows) ? rows : [rows]).forEach((row) => log(row)),
      assert: (holds: unknown, ...values: unknown[]) => void (holds || error("Assertion failed", ...values)),
      count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
      countReset: (label = "default") => void counts.delete(label),
      time: (label = "default") => void starts.set(label, host.elapsed()),
      timeEnd: (label = "default") => void (timeLog(label), starts.delete(label)),
      clear: () => {},
    },
  });
}
