import { Command } from "../ui/Code";
import { Problem } from "../ui/Feedback";
import { useTitle } from "../ui/hooks";

const SPENT = { message: "That link was already used, or it has expired." };

export function SignedOut() {
  useTitle("Sign in");
  const { pathname, search, origin } = location;
  return (
    <main className="flex min-h-dvh bg-sunken p-5">
      <div className="m-auto flex w-full max-w-md flex-col gap-4 rounded-3xl border bg-page p-7 leading-relaxed shadow-card sm:p-9">
        <img src="/icon.svg" alt="" className="size-11" />
        <h1 className="text-2xl font-semibold tracking-tight">Sign in with your link</h1>
        <Problem error={new URLSearchParams(search).get("link") === "spent" ? SPENT : null} />
        <p className="text-soft">
          {pathname.startsWith("/open/") && "This app is private. "}
          When Wadi starts, it prints a sign-in link in its terminal. Open that link in this browser. It works once, and
          looks like this:
        </p>
        <p className="rounded-xl border bg-sunken px-4 py-3 font-mono text-[12.5px] text-accent wrap-anywhere">
          {origin}/signin?code=…
        </p>
        <p className="text-soft">For a new link, run this on the server:</p>
        <Command text="wadi link" />
      </div>
    </main>
  );
}
