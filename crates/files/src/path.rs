//! Paths inside a project: relative, separated by `/`, and free of `.` and `..`.
//!
//! A file name may be any bytes, but JSON carries only text. So a byte that isn't UTF-8 is spelled as the private-use
//! character `U+EF00 + byte`, and a name that holds such a character itself has that character's bytes spelled out.

use std::borrow::Cow;

use gix_object::tree::EntryKind;
use wadi_error::{Error, Result};

use crate::history;

const MAX_PATH_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 255;
const ESCAPE_BASE: u32 = 0xEF00;

fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPE_BASE)?).ok().filter(|byte| !byte.is_ascii())
}

fn has_escapes(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|character| escaped_byte(character).is_some())
}

/// The spelling of a name that came from a disk, an archive or git.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !has_escapes(text)
    {
        return text.into();
    }
    let escape = |byte: u8| char::from_u32(ESCAPE_BASE + u32::from(byte));
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => text.extend(character.encode_utf8(&mut [0; 4]).bytes().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(escape));
    }
    text.into()
}

/// The inverse of [`from_bytes`].
pub fn to_bytes(path: &str) -> Cow<'_, [u8]> {
    if !has_escapes(path) {
        return path.as_bytes().into();
    }
    let mut bytes = Vec::new();
    for character in path.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

/// The one spelling of a path. The root is the empty string.
pub fn normalize(path: &str) -> Result<String> {
    let bytes = to_bytes(path);
    if bytes.len() > MAX_PATH_BYTES {
        return Err(Error::limit(format!("a path can't be longer than {MAX_PATH_BYTES} bytes")));
    }
    if path.starts_with('/') && path != "/" {
        return Err(Error::invalid(format!("{path:?} is absolute; paths are relative to the project's root")));
    }
    let mut names = Vec::new();
    for name in bytes.split(|byte| *byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop().ok_or_else(|| Error::invalid(format!("{path:?} leaves the project")))?,
            _ if name.contains(&0) => return Err(Error::invalid(format!("{path:?} holds a NUL character"))),
            _ if name.len() > MAX_NAME_BYTES => {
                return Err(Error::limit(format!("a name in {path:?} is longer than {MAX_NAME_BYTES} bytes")));
            }
            _ if is_git_folder(name) => return Err(Error::invalid(format!("{path:?}: git reserves the name .git"))),
            _ => names.push(name),
        }
    }
    Ok(from_bytes(&names.join(&b'/')).into_owned())
}

/// Like [`normalize`], for a path that can't be the root.
pub fn normalize_file(path: &str) -> Result<String> {
    let normal = normalize(path)?;
    if normal.is_empty() {
        return Err(Error::invalid(format!("{path:?} is the project's root; name a path inside it")));
    }
    Ok(normal)
}

/// Whether some file system would take this name for `.git`. `git fsck` rejects trees that hold one.
pub(crate) fn is_git_folder(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && history::check_name(name.into(), EntryKind::Blob).is_err()
}

pub(crate) fn join(folder: &str, rest: &str) -> String {
    if folder.is_empty() || rest.is_empty() { [folder, rest].concat() } else { format!("{folder}/{rest}") }
}

/// What follows `folder` in `path`, if the path is that folder or lies in it.
pub(crate) fn relative<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Where a path ends up when the file or folder `from` becomes `to`.
pub(crate) fn rebase(path: &str, from: &str, to: &str) -> Result<String> {
    normalize_file(&join(to, relative(path, from).unwrap_or(path)))
}

/// The folder and the name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders that hold a path, outermost first, without the root.
pub(crate) fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_path_agree() {
        for spelling in ["a/b", "./a//b/", "a/c/../b"] {
            assert_eq!(normalize(spelling).unwrap(), "a/b");
        }
        for literal in ["[id].tsx", "*", "100%_", "a\\b", " x ", "new\nline", ".github", "..."] {
            assert_eq!(normalize(literal).unwrap(), literal);
        }
    }

    #[test]
    fn paths_outside_the_project_or_inside_git_are_refused() {
        for path in ["..", "a/../../b", "/a", "a\0", ".git/config", "a/.GIT", "git~1/x", "a\\.git", &"n".repeat(256)] {
            assert!(normalize(path).is_err(), "{path:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn any_name_survives(bytes in prop::collection::vec(prop::sample::select(&b"a\xEE\xBE\x80\xBF\xC3\xA9\xFF"[..]), 1..12)) {
            let text = from_bytes(&bytes);
            prop_assert_eq!(&*to_bytes(&text), &bytes[..]);
            prop_assert_eq!(normalize(&text).unwrap(), text);
        }
    }
}
