//! Writes workerd's configuration, in Cap'n Proto's text format.

use std::fmt::{self, Display, Write};

use wadi_builder::ModuleKind;

use crate::{
    bindings::{ASSETS, CACHE, D1, SERVICE_HEADER},
    manifest::Program,
};

pub const BINDINGS_SOCKET: &str = "bindings.sock";

/// Runs before the app's code. The sandbox is what keeps the network out; this only says why a request fails.
const PRELUDE: &str = r#"globalThis.fetch = async function fetch() {
  throw new TypeError("fetch() is unavailable: an app on this server has no network access, only its bindings");
};"#;

/// The file beside the configuration that holds a module, by its position.
pub fn module_file(position: usize) -> String {
    format!("module-{position}")
}

pub fn render(program: &Program, memory_mib: u32) -> String {
    let main = serde_json::Value::from(format!("./{}", program.modules[0].name));
    let entry = format!("import './wadi-prelude.js'; export * from {main}; export {{ default }} from {main};");
    let mut modules = vec![
        format!(r#"(name = "wadi-entry.js", esModule = {})"#, Text(&entry)),
        format!(r#"(name = "wadi-prelude.js", esModule = {})"#, Text(PRELUDE)),
    ];
    modules.extend(program.modules.iter().enumerate().map(|(position, module)| {
        let kind = match module.kind {
            ModuleKind::EsModule => "esModule",
            ModuleKind::CommonJs => "commonJsModule",
            ModuleKind::Text => "text",
            ModuleKind::Data => "data",
            ModuleKind::Wasm => "wasm",
        };
        format!(r#"(name = {}, {kind} = embed "{}")"#, Text(&module.name), module_file(position))
    }));

    let mut services = vec![CACHE.to_owned()];
    let var = |(name, value): (&String, &serde_json::Value)| {
        format!("(name = {}, json = {})", Text(name), Text(&value.to_string()))
    };
    let mut bindings: Vec<String> = program.vars.iter().map(var).collect();
    if let Some(name) = &program.assets_binding {
        bindings.push(format!(r#"(name = {}, service = "{ASSETS}")"#, Text(name)));
        services.push(ASSETS.into());
    }
    for (position, database) in program.databases.iter().enumerate() {
        bindings.push(format!(
            r#"(name = {}, wrapped = (moduleName = "cloudflare-internal:d1-api",
                innerBindings = [(name = "fetcher", service = "{D1}{position}")]))"#,
            Text(&database.binding)
        ));
        services.push(format!("{D1}{position}"));
    }
    let host_service = |name| {
        format!(
            r#"(name = "{name}", external = (address = "unix:{BINDINGS_SOCKET}",
                http = (injectRequestHeaders = [(name = "{SERVICE_HEADER}", value = "{name}")])))"#
        )
    };

    format!(
        r#"using Workerd = import "/workerd/workerd.capnp";
        const config :Workerd.Config = (
            logging = (structuredLogging = true),
            sockets = [(name = "http", http = (), service = "app")],
            services = [
                (name = "app", worker = (
                    modules = [{modules}], bindings = [{bindings}], limits = (memoryMb = {memory_mib}),
                    compatibilityDate = {date}, compatibilityFlags = [{flags}], cacheApiOutbound = "{CACHE}")),
                (name = "internet", network = (allow = [])),
                {services}]);"#,
        modules = modules.join(", "),
        bindings = bindings.join(", "),
        date = Text(&program.compatibility_date),
        flags = program.compatibility_flags.iter().map(|flag| Text(flag).to_string()).collect::<Vec<_>>().join(", "),
        services = services.iter().map(host_service).collect::<Vec<_>>().join(", "),
    )
}

/// A string literal. Whatever the text holds, it stays text.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        write!(f, "{}", self.0.as_bytes().escape_ascii())?;
        f.write_char('"')
    }
}
