import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { globContaining } from "../src/api/glob";
import { call } from "./support/model";
import { expect, test } from "./support/test";

const run = promisify(execFile);

test("beside the chat, an open file follows the agent's changes", async ({ ui, page, model, wadi }) => {
  await wadi.createProject("another", {});
  await wadi.createProject("shop", {});
  const write = (content: string) => [call("write", { project: "shop", path: "src/a #1?.ts", content })];
  model.script(write("const price = 1;"), ["One."], write("const price = 2;"), ["Two."]);
  await ui.ask("Write", "One.");

  await ui.button("Show the preview and files").click();
  await page.getByRole("tab", { name: "Preview" }).press("ArrowRight");
  await ui.button("src").click();
  await ui.button("a #1?.ts").click();
  await expect(ui.panel.locator("pre code")).toHaveText("const price = 1;");
  await ui.ask("Change it", "Two.");
  await expect(ui.panel.locator("pre code")).toHaveText("const price = 2;");
});

test("search finds names and lines, and takes what is typed literally", async ({ ui, page, wadi }) => {
  const long = `${"filler\n".repeat(300)}const all = Pages[ID].*;\n`;
  await wadi.createProject("shop", { "routes/[id].tsx": "", "routes/i.tsx": "id", "long.js": long });
  await page.getByRole("link", { name: "Projects" }).click();

  await page.getByRole("searchbox", { name: "Search names and text" }).fill("[Id].");
  const found = page.getByRole("navigation", { name: "Files" }).getByRole("button");
  await expect(found).toHaveText(["routes/[id].tsx", "long.js", "301: const all = Pages[ID].*;"]);
  await ui.button(/^301:/).click();
  await expect(page.locator("pre code").getByText("Pages")).toBeInViewport();
});

test("any text finds just the names that hold it", async ({ wadi }) => {
  const characters = [..."aAbé *?[]{},!#^-\\.😀"];
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  const word = (length: number) => Array.from({ length }, () => characters[below(characters.length)]).join("");
  const names = [...new Set(Array.from({ length: 60 }, () => word(8)))];
  await wadi.createProject("names", Object.fromEntries(names.map((name) => [name, ""])));

  for (const text of [...characters, ...Array.from({ length: 100 }, () => word(2))]) {
    const { paths } = await wadi.call<{ paths: string[] }>("find", { project: "names", pattern: globContaining(text) });
    expect(paths.sort(), text).toEqual(names.filter((name) => name.toLowerCase().includes(text.toLowerCase())).sort());
  }
});

test("the viewer shows text and pictures inertly, and says what it can't show", async ({ ui, page, wadi }) => {
  const script = `<script>localStorage.ran = "yes"</script>`;
  await wadi.createProject("shop", {
    "page.html": `${script}\n\n<p>é</p>`,
    "logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">${script}</svg>`,
    "data.bin": "a\0b",
    "large.txt": "x".repeat(1_000_001),
  });
  await page.goto(`${wadi.origin}/projects/shop`);

  await ui.button("page.html").click();
  await expect(page.locator("pre code")).toHaveJSProperty("textContent", `${script}\n\n<p>é</p>`);
  await ui.button("logo.svg").click();
  await expect(page.getByRole("img", { name: "logo.svg" })).toHaveJSProperty("naturalWidth", 40);
  await ui.button("data.bin").click();
  await expect(page.getByText("This file isn't text")).toBeVisible();
  await ui.button("large.txt").click();
  await expect(page.getByText("too large to show")).toBeVisible();
  expect(await page.evaluate(() => localStorage.getItem("ran"))).toBeNull();
});

test("an archive is imported, with a report, and exported again", async ({ ui, page }, info) => {
  for (const path of ["site/index.html", "site/node_modules/left/out.js"]) {
    mkdirSync(dirname(info.outputPath(path)), { recursive: true });
    writeFileSync(info.outputPath(path), "<h1>Hi</h1>");
  }
  await run("tar", ["czf", "site.tar.gz", "site"], { cwd: info.outputDir });
  await page.getByRole("link", { name: "Projects" }).click();
  await ui.chooseFromMenu("Project actions", "Import an archive");
  await ui.dialog.getByLabel("The project's name").fill("site");

  const archive = ui.dialog.getByLabel("A zip or tar.gz file");
  await archive.setInputFiles(info.outputPath("site/index.html"));
  await ui.button("Import").click();
  await expect(ui.dialog.getByRole("alert")).toContainText("zip");
  await archive.setInputFiles(info.outputPath("site.tar.gz"));
  await ui.button("Import").click();
  await expect(ui.dialog).toContainText("Imported 1 file.");
  await expect(ui.dialog).toContainText("node_modules");
  await ui.confirm("Done");
  await expect(page.getByRole("navigation", { name: "Files" }).getByRole("button")).toHaveText(["index.html"]);

  const download = page.waitForEvent("download");
  await ui.chooseFromMenu("Project actions", "Export as tar.gz");
  expect((await run("tar", ["xzOf", await (await download).path()])).stdout).toBe("<h1>Hi</h1>");
});

test("history shows diffs, reverts, and gives an address that git can clone", async ({ ui, page, wadi }, info) => {
  await wadi.createProject("shop", {});
  for (const colour of ["red", "blue", "green"]) {
    await wadi.call("write", { project: "shop", path: "colour.txt", content: `${colour}\n` });
    if (colour !== "green") await wadi.call("commit", { project: "shop", message: `Paint it ${colour}` });
  }
  await page.goto(`${wadi.origin}/projects/shop`);
  await page.getByRole("tab", { name: "History" }).click();
  const changed = page.locator("del, ins");
  await expect(changed).toHaveText(["-blue", "+green"]);
  await ui.button(/^Paint it blue/).click();
  await expect(changed).toHaveText(["-red", "+blue"]);

  await ui.button(/^Paint it red/).click();
  await ui.button("Revert to this").click();
  await ui.confirm("Revert");
  await expect(changed).toHaveText(["-green", "+red"]);

  await ui.chooseFromMenu("Project actions", "Clone with git");
  const address = new URL((await ui.dialog.getByText("git clone").innerText()).replace("git clone ", ""));
  address.username = "anyone";
  address.password = wadi.token;
  const clone = info.outputPath("clone");
  await run("git", ["-c", "credential.helper=", "clone", address.href, clone]);
  expect(readFileSync(join(clone, "colour.txt"), "utf8")).toBe("red\n");
});
