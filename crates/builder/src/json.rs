//! Reads a project's settings files, with errors that name the file and the setting.

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use wadi_error::{Error, Result};
use wadi_sandbox::Folder;

const LARGEST: u64 = 32 << 20;

pub(crate) type Object = Map<String, Value>;

pub(crate) fn read_text(folder: &Folder, path: impl AsRef<Path>) -> Result<Option<String>> {
    let not_text = |_| Error::invalid(format!("{} is not UTF-8 text", path.as_ref().display()));
    let text = folder.read(&path, LARGEST)?.map(String::from_utf8).transpose().map_err(not_text)?;
    Ok(text.map(|text| text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text)))
}

pub(crate) fn read<T: DeserializeOwned>(folder: &Folder, path: impl AsRef<Path>) -> Result<Option<T>> {
    read_text(folder, &path)?.map(|text| parse(&text, path.as_ref())).transpose()
}

/// Allows comments and trailing commas.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let value = jsonc_parser::parse_to_serde_value(text, &ParseOptions::default());
    convert(value.map_err(|error| Error::invalid(format!("{}: {error}", path.display())))?, path)
}

pub(crate) fn convert<T: DeserializeOwned>(value: Value, path: &Path) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| Error::invalid(format!("{}: {error}", path.display())))
}
