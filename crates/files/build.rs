//! Embeds the repository's `templates/<name>/` folders, without what a local build leaves in them.

use std::{env, fmt::Write, fs, io, os::unix::fs::PermissionsExt, path::Path};

const BUILD_PRODUCTS: [&str; 5] = ["node_modules", "build", "dist", ".react-router", ".wrangler"];

fn list(folder: &Path, prefix: &str, code: &mut String) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, metadata) = (entry.file_name().display().to_string(), entry.metadata()?);
        if metadata.is_file() {
            let (path, executable) = (format!("{prefix}{name}"), metadata.permissions().mode() & 0o100 != 0);
            writeln!(code, "({path:?}, {executable}, include_bytes!({:?})),", entry.path())
                .map_err(io::Error::other)?;
        } else if !BUILD_PRODUCTS.contains(&&*name) {
            list(&entry.path(), &format!("{prefix}{name}/"), code)?;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../../templates");
    let mut code = String::new();
    let templates = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../templates");
    list(&templates, "", &mut code)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("templates.rs"), format!("&[{code}]"))?)
}
