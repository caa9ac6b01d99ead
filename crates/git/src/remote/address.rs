//! Another host's address with its credentials, which go to that origin and appear nowhere else.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::RequestBuilder;
use secrecy::{ExposeSecret, SecretString};
use url::{Host, Url};
use wadi_error::{Error, Result};

/// GitHub and GitLab take any user name beside a token.
const DEFAULT_USERNAME: &str = "git";

pub struct Address {
    /// Holds no credentials.
    url: Url,
    credentials: Option<(String, SecretString)>,
}

impl Address {
    /// Credentials may be in the URL, as people paste it. `username` and `token` win over those.
    pub fn new(url: &str, username: Option<String>, token: Option<String>) -> Result<Self> {
        // The URL is never quoted back, since it may hold a password.
        let wrong = || Error::invalid("`url` must be an HTTPS clone address, like https://github.com/owner/name.git");
        let mut url = Url::parse(url.trim()).map_err(|_| wrong())?;
        let loopback = match url.host().ok_or_else(wrong)? {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(ip) => ip.is_loopback(),
            Host::Ipv6(ip) => ip.is_loopback(),
        };
        if url.scheme() != "https" && !(url.scheme() == "http" && loopback) {
            return Err(wrong());
        }

        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let named = Some(decode(url.username())).filter(|name| !name.is_empty());
        let (named, secret) = match token.or(url.password().map(decode)) {
            // In https://TOKEN@host, the name is the secret.
            None => (None, named),
            secret => (named, secret),
        };
        let username = username.or(named).unwrap_or_else(|| DEFAULT_USERNAME.to_owned());
        url.set_username("").and_then(|()| url.set_password(None)).map_err(|()| wrong())?;
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self { url, credentials: secret.filter(|s| !s.is_empty()).map(|secret| (username, secret.into())) })
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn authorize(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.credentials {
            Some((username, secret)) => request.basic_auth(username, Some(secret.expose_secret())),
            None => request,
        }
    }

    /// Takes the secret out of text that the host had a say in.
    pub fn scrub(&self, text: &str) -> String {
        let Some((username, secret)) = &self.credentials else { return text.to_owned() };
        let secret = secret.expose_secret();
        let forms = [
            STANDARD_NO_PAD.encode(format!("{username}:{secret}")),
            STANDARD_NO_PAD.encode(secret),
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
            secret.to_owned(),
        ];
        forms.iter().fold(text.to_owned(), |text, form| text.replace(form, "[secret]"))
    }

    pub fn scrub_error(&self, error: Error) -> Error {
        Error::new(error.kind, self.scrub(&error.message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_and_loopback_http_are_taken() {
        for url in ["https://host.test/a.git", "http://127.0.0.1:1/a", "http://localhost/a", "http://[::1]/a"] {
            assert!(Address::new(url, None, None).is_ok(), "{url}");
        }
        for url in ["http://me:hunter2@host.test/a", "ssh://host.test/a", "git@host.test:a", "file:///a", "hunter2"] {
            let error = Address::new(url, None, None).err().expect(url);
            assert!(error.message.contains("HTTPS") && !error.message.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn credentials_leave_the_url_and_are_scrubbed_in_every_form() {
        let address = Address::new("https://me:p%40ss@host.test/a.git?x#y", None, None).unwrap();
        assert_eq!(address.url().as_str(), "https://host.test/a.git");
        assert_eq!(address.scrub("p@ss p%40ss bWU6cEBzcw== cEBzcw"), "[secret] [secret] [secret]== [secret]");
        assert_eq!(Address::new("https://tok3n@host.test/a", None, None).unwrap().scrub("tok3n"), "[secret]");
    }
}
