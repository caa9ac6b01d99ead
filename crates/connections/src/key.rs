//! The key that secrets are encrypted with.

use std::{fs, io::ErrorKind, path::Path};

use bytes::Bytes;
use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305, XNonce,
    aead::{Aead, Payload},
};
use secrecy::{ExposeSecret, SecretString};
use wadi_actor::{random_hex, write_private_file};
use wadi_error::{Context, Error, Result};

const NONCE_BYTES: usize = 24;

pub(crate) struct Key(XChaCha20Poly1305);

impl Key {
    /// Reads the key file, which the first start creates.
    pub fn load_or_create(path: &Path) -> Result<Self> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let text = random_hex(32);
                write_private_file(path, &text).map(|()| text)
            }
            read => read,
        };
        let text = text.context(format!("can't open the vault's key {}", path.display()))?;
        let cipher = hex::decode(text.trim()).ok().and_then(|key| XChaCha20Poly1305::new_from_slice(&key).ok());
        cipher.map(Self).ok_or_else(|| Error::invalid(format!("{} must hold 64 hexadecimal digits", path.display())))
    }

    /// The nonce, then the ciphertext. It opens only for the same `place`, so a row can't be moved to another.
    pub fn seal(&self, place: &str, secret: &SecretString) -> Result<Bytes> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload { msg: secret.expose_secret().as_bytes(), aad: place.as_bytes() };
        let sealed = self.0.encrypt(&XNonce::from(nonce), payload).map_err(Error::internal)?;
        Ok([&nonce[..], &sealed].concat().into())
    }

    pub fn open(&self, place: &str, sealed: &[u8]) -> Option<SecretString> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        let plain = self.0.decrypt(&XNonce::from(*nonce), Payload { msg, aad: place.as_bytes() }).ok()?;
        String::from_utf8(plain).ok().map(SecretString::from)
    }
}
