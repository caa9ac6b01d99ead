// Writes expected.json: what Node makes of cases.js.
import { readFileSync, writeFileSync } from "node:fs";

process.env.TZ = "UTC";
const source = readFileSync(new URL("cases.js", import.meta.url), "utf8");
const results = await (0, eval)(source);
const lines = Object.entries(results).map(([name, value]) => `${JSON.stringify(name)}: ${JSON.stringify(value)}`);
writeFileSync(new URL("expected.json", import.meta.url), `{\n${lines.join(",\n")}\n}\n`);
