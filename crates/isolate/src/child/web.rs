//! The parts of `URL`, `TextEncoder`, `TextDecoder` and `crypto.subtle` that libraries do.

use std::cell::RefCell;

use encoding_rs::{DecoderResult, Encoding};
use ring::{digest, hmac};
use rquickjs::TypedArray;
use rquickjs::convert::List;
use url::{Url, form_urlencoded, quirks};

use super::{Ctx, Function, JsResult, JsString, Object, define, range_error, type_error, well_formed};

type Bytes = TypedArray<'static, u8>;
type Pair = List<(String, String)>;

pub fn install(host: &Object) -> JsResult<()> {
    define(host, "parseUrl", parse_url)?;
    define(host, "changeUrl", change_url)?;
    define(host, "parseQuery", |query: String| -> Vec<Pair> {
        form_urlencoded::parse(query.as_bytes()).into_owned().map(List).collect()
    })?;
    define(host, "formatQuery", |pairs: Vec<Pair>| {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs.into_iter().map(|pair| pair.0)).finish()
    })?;
    define(host, "encode", |ctx: Ctx, text: JsString| Bytes::new_copy(ctx, well_formed(text)?))?;
    define(host, "encodingName", |ctx: Ctx, label: String| Ok::<_, rquickjs::Error>(encoding(&ctx, &label)?.name()))?;
    define(host, "decoder", decoder)?;
    define(host, "digest", |ctx: Ctx, hash: String, data: Bytes| {
        let algorithm = hash_named(&ctx, &hash)?.digest_algorithm();
        Bytes::new_copy(ctx, with_bytes(&data, |data| digest::digest(algorithm, data)))
    })?;
    define(host, "hmac", |ctx: Ctx, hash: String, key: Bytes, data: Bytes| {
        let algorithm = hash_named(&ctx, &hash)?;
        let key = with_bytes(&key, |key| hmac::Key::new(algorithm, key));
        Bytes::new_copy(ctx, with_bytes(&data, |data| hmac::sign(&key, data)))
    })
}

fn with_bytes<T>(array: &Bytes, read: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: no caller runs JavaScript in `read`, so nothing can change or detach the buffer meanwhile.
    read(unsafe { array.as_bytes() }.unwrap_or_default())
}

fn parse_url(ctx: Ctx, text: String, base: Option<String>) -> JsResult<Option<Object>> {
    let url = match base {
        Some(base) => Url::parse(&base).and_then(|base| base.join(&text)),
        None => Url::parse(&text),
    };
    url.ok().map(|url| url_parts(ctx, &url)).transpose()
}

fn change_url(ctx: Ctx, href: String, part: String, value: String) -> JsResult<Object> {
    let mut url = Url::parse(&href).map_err(|error| type_error(&ctx, error))?;
    // The standard says to ignore a value that doesn't fit.
    match part.as_str() {
        "protocol" => _ = quirks::set_protocol(&mut url, &value),
        "username" => _ = quirks::set_username(&mut url, &value),
        "password" => _ = quirks::set_password(&mut url, &value),
        "host" => _ = quirks::set_host(&mut url, &value),
        "hostname" => _ = quirks::set_hostname(&mut url, &value),
        "port" => _ = quirks::set_port(&mut url, &value),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => {}
    }
    url_parts(ctx, &url)
}

fn url_parts(ctx: Ctx, url: &Url) -> JsResult<Object> {
    let parts = Object::new(ctx)?;
    for (name, part) in [
        ("href", quirks::href(url)),
        ("origin", &quirks::origin(url)),
        ("protocol", quirks::protocol(url)),
        ("username", quirks::username(url)),
        ("password", quirks::password(url)),
        ("host", quirks::host(url)),
        ("hostname", quirks::hostname(url)),
        ("port", quirks::port(url)),
        ("pathname", quirks::pathname(url)),
        ("search", quirks::search(url)),
        ("hash", quirks::hash(url)),
    ] {
        parts.set(name, part)?;
    }
    Ok(parts)
}

fn encoding(ctx: &Ctx, label: &str) -> JsResult<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| range_error(ctx, format!("The \"{label}\" encoding is not supported")))
}

/// A function that decodes the chunks of one stream, until it is told that a chunk is the last.
fn decoder(ctx: Ctx, label: String, fatal: bool, keep_bom: bool) -> JsResult<Function> {
    let encoding = encoding(&ctx, &label)?;
    let decoder = RefCell::new(match keep_bom {
        true => encoding.new_decoder_without_bom_handling(),
        false => encoding.new_decoder_with_bom_removal(),
    });
    Function::new(ctx, move |ctx: Ctx, chunk: Bytes, last: bool| {
        let mut decoder = decoder.borrow_mut();
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
        let is_valid = with_bytes(&chunk, |chunk| {
            if fatal {
                decoder.decode_to_string_without_replacement(chunk, &mut text, last).0 == DecoderResult::InputEmpty
            } else {
                _ = decoder.decode_to_string(chunk, &mut text, last);
                true
            }
        });
        if is_valid { Ok(text) } else { Err(type_error(&ctx, format!("The data is not valid {}", encoding.name()))) }
    })
}

fn hash_named(ctx: &Ctx, name: &str) -> JsResult<hmac::Algorithm> {
    match name.to_ascii_uppercase().as_str() {
        "SHA-1" => Ok(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY),
        "SHA-256" => Ok(hmac::HMAC_SHA256),
        "SHA-384" => Ok(hmac::HMAC_SHA384),
        "SHA-512" => Ok(hmac::HMAC_SHA512),
        _ => Err(type_error(ctx, format!("{name} is not supported: use SHA-1, SHA-256, SHA-384 or SHA-512"))),
    }
}
