import { serveOnLoopback } from "./support/loopback";
import { call } from "./support/model";
import { expect, test } from "./support/test";

const PAYLOAD = "document.title='ran'";

test("hostile Markdown runs nothing and loads nothing", async ({ ui, page, model, wadi }) => {
  const reached: unknown[] = [];
  const outside = await serveOnLoopback((request, response) => {
    reached.push(request.url);
    response.end();
  });
  const away = outside.origin;
  const hostile = [
    `![pixel](${away}/inline.png) ![by reference][ref] [![nested](${away}/nested.png)](${away}/link)`,
    `[ref]: ${away}/reference.png`,
    `<img src="${away}/tag.png" onerror="${PAYLOAD}"> <script>${PAYLOAD}</script>`,
    `<iframe src="${away}/frame"></iframe><link rel="stylesheet" href="${away}/sheet.css">`,
    `<style>body { background: url(${away}/style.png) }</style><meta http-equiv="refresh" content="0;url=${away}/go">`,
    `[script](javascript:${PAYLOAD}) [spelled](JaVa&#x53;cript:${PAYLOAD}) [data](data:text/html,x)`,
    `[relative](/api/v1/session) [console](${wadi.origin}/signin?code=x)`,
    `\`\`\`html"><img src=${away}/fence.png>\n<img src="${away}/code.png">\n\`\`\``,
    "The end.",
  ].join("\n\n");
  model.script([call("js_exec", { code: `return ${JSON.stringify(hostile)}` })], [hostile]);
  await ui.ask(hostile, "The end.");
  await ui.log.locator("summary").click();

  await expect(ui.from("Wadi")).toContainText(`<script>${PAYLOAD}</script>`);
  await expect(ui.log.locator("img, script, iframe, link, style, meta")).toHaveCount(0);
  const links = await ui.log.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  expect(links).toEqual(["/inline.png", "/reference.png", "/link", "/nested.png"].map((path) => away + path));
  await expect(page).not.toHaveTitle("ran");
  expect(reached).toEqual([]);
  outside.close();
});

test("Markdown that would freeze the parser is shown as plain text", async ({ ui, model }) => {
  const answers = [`${"- ".repeat(40_000)}deep`, `${"*a **a ".repeat(6000)}crowded${" a** a*".repeat(6000)}`];
  for (const answer of answers) {
    model.script([answer]);
    await ui.ask("Say it", answer);
  }
});

test("a file that the model wrote can't run in the console's origin", async ({ ui, model, wadi, context }) => {
  const path = "outputs/page.html";
  const content = `<script>localStorage.ran = "yes"</script>`;
  model.script([call("write", { project: "workspace", path, content })], ["Written."]);
  await ui.ask("Write it", "Written.");

  const tab = await context.newPage();
  await tab.goto(`${wadi.origin}/api/v1/projects/workspace/files/${path}`).catch((error: Error) => {
    expect(error.message).toContain("Download is starting");
  });
  expect(await ui.page.evaluate(() => localStorage.getItem("ran"))).toBeNull();
});

test("a link to an output downloads it, and can't lead elsewhere", async ({ ui, page, model }) => {
  const links = "[totals](<outputs/all totals.csv>) [up](outputs/../../../../session) [coded](outputs/%2e%2e/a)";
  model.script([call("write", { project: "workspace", path: "outputs/all totals.csv", content: "a,b" })], [links]);
  await ui.ask("Add it up", "totals up coded");

  const link = ui.from("Wadi").last().getByRole("link");
  await expect(link).toHaveText(["totals"]);
  const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
  expect([download.suggestedFilename(), await download.failure()]).toEqual(["all totals.csv", null]);
});
