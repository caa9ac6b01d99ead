//! The files that a new project starts with.

use bstr::ByteSlice;
use wadi_error::{Error, Result};

use crate::{Blob, Mode};

pub(crate) const BLANK: &str = "blank";

/// Each file's path below `templates/`, whether it is executable, and its content. Sorted by template.
const FILES: &[(&str, bool, &[u8])] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

pub(crate) fn check(template: &str) -> Result<()> {
    let mut names = vec![BLANK];
    names.extend(FILES.iter().filter_map(|file| Some(file.0.split_once('/')?.0)));
    names.dedup();
    if !names.contains(&template) {
        return Err(Error::invalid(format!("there is no template {template:?}; choose from {}", names.join(", "))));
    }
    Ok(())
}

/// A template's files, with the project's name in place of `{{name}}`.
pub(crate) fn files(template: &str, project: &str) -> Result<Vec<(String, Mode, Blob)>> {
    let ours = FILES.iter().filter_map(|(path, executable, content)| {
        let path = path.strip_prefix(template)?.strip_prefix('/')?;
        let mode = if *executable { Mode::Executable } else { Mode::File };
        Some(Blob::new(content.replace("{{name}}", project)).map(|blob| (path.to_owned(), mode, blob)))
    });
    ours.collect()
}
