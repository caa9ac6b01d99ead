//! Bundles the Worker, by running `bundle.ts` in the sandbox.

use std::{collections::HashSet, path::Path};

use serde::Deserialize;
use serde_json::json;
use wadi_error::{Error, Result};

use crate::{Module, ModuleKind, Work, json, output::Staging, wrangler::Wrangler};

const MOST_MODULES: usize = 2000;
const MOST_BYTES: u64 = 64 << 20;
/// From this date on, workerd has Node.js's modules without being asked.
const NODE_BY_DEFAULT: &str = "2026-08-04";

/// One line of the bundler's list. Its content is in the file that is named by its position.
#[derive(Deserialize)]
struct Listed {
    name: String,
    kind: ModuleKind,
}

impl Work<'_> {
    pub async fn bundle(
        &self,
        wrangler: &Wrangler,
        main: &str,
        tree: Option<&Path>,
        staging: &mut Staging,
    ) -> Result<Vec<Module>> {
        self.call.progress("Bundling the Worker");
        let out = &self.site.out;
        out.walk("", |found| found.remove().map(|()| false))?;
        out.write("options.json", options(wrangler, main).as_bytes())?;
        let job = self.job("bun", tree).await?.writable(out.path(), "/out").env("NODE_ENV", "production");
        self.run("bundling the Worker", job.args(["--no-install", "--no-env-file", "/tools/bundle.ts"])).await?;

        let damaged = || Error::invalid("the bundler's output is damaged");
        let too_much =
            || Error::limit(format!("a Worker can have {MOST_MODULES} modules, of {} MiB in all", MOST_BYTES >> 20));
        let listed: Vec<Listed> = json::read(out, "modules.json")?.ok_or_else(damaged)?;
        if listed.len() > MOST_MODULES {
            return Err(too_much());
        }
        if listed.is_empty() || listed.iter().map(|module| &module.name).collect::<HashSet<_>>().len() != listed.len() {
            return Err(damaged());
        }
        let mut room = MOST_BYTES;
        let keep = |(position, Listed { name, kind }): (usize, Listed)| {
            let file = out.open_file(position.to_string())?.ok_or_else(damaged)?;
            let (file, size) = staging.keep(file, &mut room)?.ok_or_else(too_much)?;
            Ok(Module { name, kind, file, size })
        };
        listed.into_iter().enumerate().map(keep).collect()
    }
}

/// The `Options` of `bundle.ts`.
fn options(wrangler: &Wrangler, main: &str) -> String {
    let flag = |name: &str| wrangler.compatibility_flags.iter().any(|flag| flag == name);
    let node_by_default = *wrangler.compatibility_date() >= *NODE_BY_DEFAULT && !flag("no_nodejs_compat");
    json!({
        "config": Path::new("/project").join(&wrangler.path),
        "main": main,
        "bundle": !wrangler.no_bundle,
        "findModules": wrangler.find_additional_modules.unwrap_or(wrangler.no_bundle),
        "baseDir": wrangler.base_dir,
        "rules": wrangler.rules,
        "node": node_by_default || flag("nodejs_compat") || flag("nodejs_compat_v2"),
        "asyncHooks": flag("nodejs_als"),
        "define": wrangler.define,
        "alias": wrangler.alias,
        "tsconfig": wrangler.tsconfig,
        "jsxFactory": wrangler.jsx_factory,
        "jsxFragment": wrangler.jsx_fragment,
        "minify": wrangler.minify,
        "keepNames": wrangler.keep_names.unwrap_or(true),
    })
    .to_string()
}
