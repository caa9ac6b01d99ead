//! The embedded web page, which `build.rs` builds from `web/`.

use axum::{
    Router,
    response::{IntoResponse, Response},
    routing::get,
};
use http::{
    HeaderMap, HeaderName, HeaderValue, StatusCode, Uri,
    header::{
        ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, VARY,
        X_CONTENT_TYPE_OPTIONS, X_DNS_PREFETCH_CONTROL,
    },
};
use include_dir::{Dir, include_dir};

static PAGE: Dir = include_dir!("$OUT_DIR/page");

/// The folder of files that have their content's hash in their name.
const HASHED: &str = "assets/";

/// A fallback that serves the page. `apps_origin`, such as `http://*.localhost:8787`, is all that it may frame.
pub fn router<S: Clone + Send + Sync + 'static>(apps_origin: &str) -> Router<S> {
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; \
         frame-src {apps_origin}; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'"
    );
    let guards = [
        (CONTENT_SECURITY_POLICY, HeaderValue::try_from(policy).expect("an origin is valid in a header")),
        (HeaderName::from_static("cross-origin-opener-policy"), HeaderValue::from_static("same-origin")),
        (REFERRER_POLICY, HeaderValue::from_static("same-origin")),
        (X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        // Otherwise a browser looks up the host of each link that a model writes.
        (X_DNS_PREFETCH_CONTROL, HeaderValue::from_static("off")),
    ];
    Router::new().fallback(get(async move |uri: Uri, headers: HeaderMap| (guards, file_at(uri.path(), &headers))))
}

fn file_at(path: &str, headers: &HeaderMap) -> Response {
    let path = path.trim_start_matches('/');
    let hashed = path.starts_with(HASHED);
    // Any other address is one of the page's own routes.
    let Some(file) = PAGE.get_file(path).or_else(|| PAGE.get_file("index.html").filter(|_| !hashed)) else {
        return (StatusCode::NOT_FOUND, "The page has no such file.\n").into_response();
    };
    let media_type = mime_guess::from_path(file.path()).first_or_octet_stream();
    let caching = if hashed { "public, max-age=31536000, immutable" } else { "no-cache" };
    let described = [(CONTENT_TYPE, media_type.as_ref()), (CACHE_CONTROL, caching), (VARY, "accept-encoding")];
    match PAGE.get_file(file.path().with_added_extension("gz")).filter(|_| accepts_gzip(headers)) {
        Some(packed) => (described, [(CONTENT_ENCODING, "gzip")], packed.contents()).into_response(),
        None => (described, file.contents()).into_response(),
    }
}

/// Browsers list their encodings without weights. Any other client gets the plain file.
fn accepts_gzip(headers: &HeaderMap) -> bool {
    let accepted = headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    accepted.split(',').any(|encoding| encoding.trim() == "gzip")
}
