//! Which file a path means, and whether the Worker gets the request first. These are Cloudflare's rules.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use wadi_builder::{HtmlHandling, NotFoundHandling, RunWorkerFirst};

use crate::manifest::{Asset, AssetTable};

/// What `encodeURIComponent` escapes, except for the slash.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

#[derive(Debug, PartialEq)]
pub enum Found<'a> {
    File(File<'a>),
    /// To this path, which is encoded.
    Redirect(String),
    /// The page for paths that have no file, with status 404.
    ErrorPage(File<'a>),
}

/// A file's path, which starts with a slash, and its content.
pub type File<'a> = (&'a String, &'a Asset);

impl AssetTable {
    /// Whether a request goes to the Worker, if there is one, and not to the files.
    pub fn yields_to_worker(&self, path: &str, is_navigation: bool) -> bool {
        let falls_back = match &self.run_worker_first {
            RunWorkerFirst::Always(true) => return true,
            RunWorkerFirst::Always(false) => is_navigation && self.navigation_prefers_assets,
            RunWorkerFirst::Paths(rules) => {
                if rules.iter().filter_map(|rule| rule.strip_prefix('!')).any(|rule| matches(rule, path)) {
                    return false;
                }
                if rules.iter().any(|rule| matches(rule, path)) {
                    return true;
                }
                true
            }
        };
        if falls_back { self.find(path).is_none() } else { self.find_page(path).is_none() }
    }

    /// What a request's path, still encoded, leads to.
    pub fn find(&self, path: &str) -> Option<Found<'_>> {
        self.find_page(path).or_else(|| self.fallback(&decode(path)))
    }

    /// Every file has one address. Other spellings are redirected to it, so none slips past a rule that names it.
    fn find_page(&self, encoded: &str) -> Option<Found<'_>> {
        let path = decode(encoded);
        let (file, address) = self.candidates(&path).find_map(|file| {
            let address = self.address(file.0);
            if address == path || self.served_at(&address) == Some(file.0) {
                Some((file, address))
            } else {
                // Another file has taken its address, so it keeps its own name.
                (*file.0 == path).then(|| (file, Cow::from(file.0)))
            }
        })?;
        let address = Cow::from(utf8_percent_encode(&address, ESCAPED));
        Some(if address == encoded { Found::File(file) } else { Found::Redirect(address.into_owned()) })
    }

    /// The files that a path could mean, best first.
    fn candidates(&self, path: &str) -> impl Iterator<Item = File<'_>> {
        let folder = ["/index.html", "/index", "/"].iter().find_map(|end| path.strip_suffix(end));
        let exact = self.files.get_key_value(path);
        let stem = folder.or(path.strip_suffix(".html")).unwrap_or(path).to_owned();
        let ends: &[&str] = match (self.html_handling, folder) {
            (HtmlHandling::None, _) => &[],
            (_, Some(_)) => &["/index.html", ".html"],
            (_, None) => &[".html", "/index.html"],
        };
        exact.into_iter().chain(ends.iter().filter_map(move |end| self.files.get_key_value(&format!("{stem}{end}"))))
    }

    /// The address that `html_handling` would give a file.
    fn address<'a>(&self, file: &'a str) -> Cow<'a, str> {
        use HtmlHandling::*;
        match (self.html_handling, file.strip_suffix("/index.html"), file.strip_suffix(".html")) {
            (None, ..) | (_, _, Option::None) => file.into(),
            (DropTrailingSlash, Some(folder), _) if !folder.is_empty() => folder.into(),
            (_, Some(stem), _) | (ForceTrailingSlash, _, Some(stem)) => format!("{stem}/").into(),
            (_, _, Some(stem)) => stem.into(),
        }
    }

    fn served_at(&self, address: &str) -> Option<&String> {
        self.candidates(address).map(|(file, _)| file).find(|file| *file == address || self.address(file) == address)
    }

    fn fallback(&self, path: &str) -> Option<Found<'_>> {
        match self.not_found_handling {
            NotFoundHandling::None => None,
            NotFoundHandling::SinglePageApplication => self.files.get_key_value("/index.html").map(Found::File),
            // Going through the files' side keeps the cost of a very deep path linear.
            NotFoundHandling::NotFoundPage => {
                let is_above = |(file, _): &File| {
                    file.strip_suffix("404.html")
                        .is_some_and(|folder| folder.ends_with('/') && path.starts_with(folder))
                };
                self.files.iter().filter(is_above).max_by_key(|(file, _)| file.len()).map(Found::ErrorPage)
            }
        }
    }
}

/// Also joins runs of slashes, so that no redirect starts with `//` and leaves the site.
fn decode(path: &str) -> String {
    let mut bytes: Vec<u8> = percent_decode_str(path).collect();
    bytes.dedup_by(|a, b| (*a, *b) == (b'/', b'/'));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// In a rule, `*` stands for any text, slashes included.
fn matches(rule: &str, path: &str) -> bool {
    let Some((first, rest)) = rule.split_once('*') else { return rule == path };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = path.strip_prefix(first).and_then(|path| path.strip_suffix(last));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;
    use crate::blobs::Hash;

    const MODES: [HtmlHandling; 4] = [
        HtmlHandling::AutoTrailingSlash,
        HtmlHandling::ForceTrailingSlash,
        HtmlHandling::DropTrailingSlash,
        HtmlHandling::None,
    ];

    fn table<S: ToString>(files: &[S], html_handling: HtmlHandling) -> AssetTable {
        let asset = || Asset { hash: Hash(String::new()), size: 0 };
        AssetTable {
            files: files.iter().map(|file| (file.to_string(), asset())).collect(),
            html_handling,
            not_found_handling: NotFoundHandling::None,
            run_worker_first: RunWorkerFirst::Always(false),
            navigation_prefers_assets: true,
        }
    }

    fn outcome(table: &AssetTable, path: &str) -> String {
        match table.find(path) {
            Some(Found::File((file, _))) => file.clone(),
            Some(Found::Redirect(to)) => format!("307 {to}"),
            Some(Found::ErrorPage((file, _))) => format!("404 {file}"),
            None => "404".into(),
        }
    }

    #[test]
    fn html_handling_gives_each_page_one_address() {
        let (file, folder) = ("/file.html", "/folder/index.html");
        for (path, expected) in [
            ("/", ["/index.html", "/index.html", "/index.html", "404"]),
            ("/index.html", ["307 /", "307 /", "307 /", "/index.html"]),
            ("/file", [file, "307 /file/", file, "404"]),
            ("/file.html", ["307 /file", "307 /file/", "307 /file", file]),
            ("/file/", ["307 /file", file, "307 /file", "404"]),
            ("/file/index", ["307 /file", "307 /file/", "307 /file", "404"]),
            ("/folder", ["307 /folder/", "307 /folder/", folder, "404"]),
            ("/folder.html", ["307 /folder/", "307 /folder/", "307 /folder", "404"]),
            ("/folder/", [folder, folder, "307 /folder", "404"]),
            ("/folder/index.html", ["307 /folder/", "307 /folder/", "307 /folder", folder]),
        ] {
            let outcomes = MODES.map(|mode| outcome(&table(&["/index.html", file, folder], mode), path));
            assert_eq!(outcomes, expected, "{path}");
        }
    }

    #[test]
    fn other_spellings_redirect_within_the_site() {
        let table = table(&["/admin/a b.txt"], HtmlHandling::AutoTrailingSlash);
        assert_eq!(outcome(&table, "/admin/a%20b.txt"), "/admin/a b.txt");
        for path in ["//admin/a%20b.txt", "/%61dmin/a%20b.txt", "/admin%2Fa%20b.txt"] {
            assert_eq!(outcome(&table, path), "307 /admin/a%20b.txt");
        }
    }

    #[test]
    fn the_nearest_error_page_is_used() {
        let mut table = table(&["/404.html", "/docs/404.html", "/x404.html"], HtmlHandling::AutoTrailingSlash);
        table.not_found_handling = NotFoundHandling::NotFoundPage;
        assert_eq!(outcome(&table, "/docs/a/b"), "404 /docs/404.html");
        assert_eq!(outcome(&table, "/docsx"), "404 /404.html");
        assert_eq!(outcome(&table, "/xyz"), "404 /404.html");
    }

    #[test]
    fn the_worker_gets_what_the_files_do_not_answer() {
        let mut table = table(&["/index.html", "/api/docs/a.txt", "/api/b.txt"], HtmlHandling::AutoTrailingSlash);
        assert!(!table.yields_to_worker("/", false));
        assert!(table.yields_to_worker("/cart", true));

        table.not_found_handling = NotFoundHandling::SinglePageApplication;
        assert!(!table.yields_to_worker("/cart", true));
        assert!(table.yields_to_worker("/cart", false));

        table.run_worker_first = RunWorkerFirst::Paths(vec!["/api/*".into(), "!/api/*/*.txt".into()]);
        assert!(table.yields_to_worker("/api/b.txt", true));
        assert!(!table.yields_to_worker("/api/docs/a.txt", false));
        assert!(!table.yields_to_worker("/cart", false));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_file_is_served_after_at_most_one_redirect(
            files in prop::collection::vec("(/(a|é|index)){1,2}(|\\.html|/index\\.html|\\.html\\.html)", 1..8),
            mode in select(&MODES[..]),
        ) {
            let table = table(&files, mode);
            for file in &files {
                let first = outcome(&table, &utf8_percent_encode(file, ESCAPED).to_string());
                let last = first.strip_prefix("307 ").map_or(first.clone(), |to| outcome(&table, to));
                prop_assert_eq!(&last, file);
            }
        }
    }
}
