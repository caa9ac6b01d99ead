// POST /exec             {code} -> {result, error?, logs}. No Durable Object is involved, which is the fastest way.
// POST /workspace/exec   The same, in the Workspace's Durable Object, with `state.readFile` and the rest.
// PUT, GET /files/PATH   Writes or reads a text file of that Workspace.
// POST /objects/NAME     Creates a Durable Object, and stores the body in it. GET reads it back.
import { DynamicWorkerExecutor, resolveProvider } from "@cloudflare/codemode";
import { Workspace } from "@cloudflare/shell";
import { stateTools } from "@cloudflare/shell/workers";
import { DurableObject } from "cloudflare:workers";

async function exec(request, env, providers) {
  const { code } = await request.json();
  return Response.json(await new DynamicWorkerExecutor({ loader: env.LOADER }).execute(code, providers));
}

export class Project extends DurableObject {
  workspace = new Workspace({ sql: this.ctx.storage.sql });
  providers = [resolveProvider(stateTools(this.workspace))];

  async fetch(request) {
    const { pathname } = new URL(request.url);
    if (pathname === "/workspace/exec") return exec(request, this.env, this.providers);
    const path = pathname.slice("/files".length);
    if (request.method === "PUT") return new Response(await this.workspace.writeFile(path, await request.text()));
    const content = await this.workspace.readFile(path);
    return new Response(content, { status: content === null ? 404 : 200 });
  }
}

export class Note extends DurableObject {
  async fetch(request) {
    const { sql } = this.ctx.storage;
    if (request.method === "GET") return new Response(sql.exec("SELECT text FROM notes").one().text);
    sql.exec("CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES (?)", await request.text());
    return new Response();
  }
}

export default {
  fetch(request, env) {
    const { pathname } = new URL(request.url);
    if (pathname === "/exec") return exec(request, env, []);
    const object = pathname.startsWith("/objects/") ? env.NOTES.getByName(pathname) : env.PROJECTS.getByName("one");
    return object.fetch(request);
  },
};
