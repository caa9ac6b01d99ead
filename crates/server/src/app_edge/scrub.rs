//! Keeps Wadi's credentials away from apps, and leaves the apps' own alone.

use http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{AUTHORIZATION, COOKIE, SET_COOKIE},
};
use wadi_accounts::is_credential;

use super::VISIT_COOKIE;
use crate::auth::{SESSION_COOKIE, token_in};

pub(super) fn request(headers: &mut HeaderMap) {
    rewrite(headers, AUTHORIZATION, |value| {
        token_in(value).is_none_or(|token| !is_credential(&token)).then(|| value.clone())
    });
    rewrite(headers, COOKIE, |line| {
        let theirs: Vec<&[u8]> = line.as_bytes().split(|&byte| byte == b';').filter(|pair| !is_ours(pair)).collect();
        HeaderValue::from_bytes(theirs.join(&b';').trim_ascii()).ok().filter(|line| !line.is_empty())
    });
}

pub(super) fn response(headers: &mut HeaderMap) {
    rewrite(headers, SET_COOKIE, |cookie| (!is_ours(cookie.as_bytes())).then(|| cookie.clone()));
}

fn is_ours(cookie: &[u8]) -> bool {
    [VISIT_COOKIE, SESSION_COOKIE].iter().any(|name| cookie.trim_ascii_start().starts_with(name.as_bytes()))
}

fn rewrite(headers: &mut HeaderMap, name: HeaderName, keep: impl Fn(&HeaderValue) -> Option<HeaderValue>) {
    let kept: Vec<HeaderValue> = headers.get_all(&name).iter().filter_map(keep).collect();
    headers.remove(&name);
    for value in kept {
        headers.append(&name, value);
    }
}
