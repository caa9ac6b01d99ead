//! The ways in which models write a script.

use serde_json::json;

use crate::support::Scripts;

#[tokio::test]
async fn every_usual_form_runs() {
    let scripts = Scripts::new();
    for code in [
        "return 6 * 7",
        "6 * 7 // the answer",
        "const n = 6\nn * 7;\n\n",
        "await Promise.resolve(42);;",
        "undeclared = 42",
        "#!/usr/bin/env node\n42",
        "```js\nreturn 42\n```",
        "\n````typescript\r\nconst text: string = '```'; 42\r\n````\n",
        "```42```",
        "async () => { return 42 }",
        "(async () => 42);",
        "(async () => { return 42 })()",
        "const n = 42;\nasync () => n",
        "async function () { return 42 }",
        "async function answer() { return 42 }",
        "const N = 21\nfunction twice(n) { return 2 * n }\nasync function main() { return twice(N) }",
        "const main = async () => 42",
        "async function main() { return 42 }\nmain()",
        "half() * 2\nfunction half() { return 21 }",
        "export default async function () { return 42 }",
        "export default function count(n = 42) { return n && 1 + count(n - 1) }",
        "export default async () => answer;\nexport const answer = 42",
        "export default 42",
        "export async function run() { return 42 }\nexport {}",
        "if (false) 1; else if (true) { 42 } else 3",
        "if (true)\n{\n  42\n}",
        "try { await Promise.reject(42) } catch (error) { error } finally { 0 }",
        "try { Promise.reject(42) } catch (error) { error }",
        "const n: number = 6;\nn * 7",
        "import type { T } from 'x'\ninterface A { n: number }\ntype B = A\n;({ n: 42 } as B satisfies A).n!",
        "enum E { A = 41, B }\nE.B",
        "namespace N { export const n = 42 }\nN.n",
        "class A { constructor(private n: number) {} get<T>() { return this.n } }\nnew A(42).get()",
        "new Set<number>([1, 2]).size + 40",
        "export default async (): Promise<number> => 42",
        "'\0'.charCodeAt(0) + 42",
    ] {
        assert_eq!(scripts.value(code).await, 42, "{code}");
    }
}

#[tokio::test]
async fn a_closing_literal_is_a_value() {
    let scripts = Scripts::new();
    for code in [
        "{ a: 1 }",
        "const a = 1\n{ a }",
        "const b = Math.abs(1);\n{\n  a: b,\n};",
        "const a = Math.abs(1)\n{ a }",
        "({ a: 1 })",
    ] {
        assert_eq!(scripts.value(code).await, json!({"a": 1}), "{code}");
    }
    assert_eq!(scripts.value("'just text'").await, "just text");
    assert_eq!(scripts.value("return `\n{`+`}`").await, "\n{}");
    for code in ["", "// nothing", "const a = 1", "for (const a of [1]) a"] {
        assert_eq!(scripts.value(code).await, json!(null), "{code}");
    }
}

#[tokio::test]
async fn a_function_that_the_script_calls_is_not_called_again() {
    let scripts = Scripts::new();
    scripts.value("async function main() { await tools.echo({ value: 1 }) }\nconst done = await main()").await;
    scripts.value("export default async function main() { await tools.echo({ value: 2 }) }\nawait main()").await;
    assert_eq!(*scripts.seen.lock(), [json!(1), json!(2)]);
}
