import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { MODEL_KEY, ScriptedModel } from "./model";
import { Wadi } from "./server";

interface Fixtures {
  /** Whether the server starts with the scripted model in its environment. */
  withModel: boolean;
  model: ScriptedModel;
  wadi: Wadi;
  /** The page, signed in and at its first screen. */
  ui: Console;
}

export class Console {
  readonly box: Locator;
  readonly log: Locator;
  readonly chats: Locator;
  readonly panel: Locator;
  readonly dialog: Locator;

  constructor(readonly page: Page) {
    this.box = page.getByRole("textbox", { name: "Message" });
    this.log = page.getByRole("log");
    this.chats = page.getByRole("navigation", { name: "Chats" }).getByRole("link");
    this.panel = page.getByRole("region", { name: "Beside the chat" });
    this.dialog = page.getByRole("dialog");
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** The messages of one side of the conversation. */
  from(who: "You" | "Wadi"): Locator {
    return this.log.getByRole("article", { name: who });
  }

  step(text: string): Locator {
    return this.log.locator("details").filter({ has: this.page.locator("summary", { hasText: text }) });
  }

  async send(text: string): Promise<void> {
    await this.box.fill(text);
    await this.box.press("Enter");
  }

  /** Sends a message, and waits for the turn to end with `answer`. */
  async ask(text: string, answer: string): Promise<void> {
    await this.send(text);
    await expect(this.from("Wadi").last()).toContainText(answer);
    await this.idle();
  }

  async idle(): Promise<void> {
    await expect(this.page.locator("[role=log]")).toHaveAttribute("aria-busy", "false");
  }

  async chooseFromMenu(menu: string, item: string): Promise<void> {
    await this.button(menu).click();
    await this.page.getByRole("menuitem", { name: item }).click();
  }

  /** Presses a dialog's button, and waits for the dialog to close. */
  async confirm(action: string): Promise<void> {
    await this.dialog.getByRole("button", { name: action, exact: true }).click();
    await expect(this.dialog).toBeHidden();
  }
}

export const test = base.extend<Fixtures>({
  withModel: [true, { option: true }],

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async model({}, use) {
    const model = await ScriptedModel.start();
    await use(model);
    model.close();
  },

  async wadi({ model, withModel }, use) {
    const settings = {
      WADI_MODEL: "openai-compatible/scripted",
      OPENAI_BASE_URL: model.url,
      OPENAI_API_KEY: MODEL_KEY,
    };
    const wadi = new Wadi(withModel ? settings : {});
    await wadi.start();
    await use(wadi);
    await wadi.remove();
  },

  async ui({ page, wadi }, use) {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
    });
    await page.goto(wadi.signInLink);
    await use(new Console(page));
    expect(faults).toEqual([]);
  },
});

export { expect };
