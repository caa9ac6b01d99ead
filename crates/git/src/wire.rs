//! Git's framing: length-prefixed lines, and the numbered channels that carry a pack beside messages.

use std::io::{self, BufRead};

use gix_hash::ObjectId;
use gix_packetline::{
    Channel, PacketLineRef,
    blocking_io::encode,
    decode::{PacketLineOrWantedSize, hex_prefix},
};
use wadi_error::{Error, Result};

pub const NO_OBJECT: ObjectId = ObjectId::null(gix_hash::Kind::Sha1);
pub const AGENT: &str = concat!("agent=wadi/", env!("CARGO_PKG_VERSION"));
/// A line's 65,520 bytes, less its length and channel.
const CHANNEL_BYTES: usize = 65_515;

/// Reads lines without reading ahead, because a pack may follow them.
pub struct Lines<R>(pub R);

impl<R: BufRead> Lines<R> {
    /// The next line of this section. `None` is a flush, a delimiter or the end of the input.
    pub fn bytes(&mut self) -> Result<Option<Vec<u8>>> {
        if self.at_end()? {
            return Ok(None);
        }
        let mut prefix = [0; 4];
        self.0.read_exact(&mut prefix).map_err(malformed)?;
        match hex_prefix(&prefix).map_err(malformed)? {
            PacketLineOrWantedSize::Line(PacketLineRef::Data(data)) => Ok(Some(data.to_vec())),
            PacketLineOrWantedSize::Line(_) => Ok(None),
            PacketLineOrWantedSize::Wanted(length) => {
                let mut line = vec![0; length.into()];
                self.0.read_exact(&mut line).map_err(malformed)?;
                Ok(Some(line))
            }
        }
    }

    pub fn text(&mut self) -> Result<Option<String>> {
        let Some(mut line) = self.bytes()? else { return Ok(None) };
        line.pop_if(|last| *last == b'\n');
        String::from_utf8(line).map(Some).map_err(|_| Error::invalid("branch and tag names must be UTF-8"))
    }

    pub fn at_end(&mut self) -> Result<bool> {
        Ok(self.0.fill_buf()?.is_empty())
    }
}

pub fn malformed(detail: impl std::fmt::Display) -> Error {
    Error::invalid(format!("this is not git's protocol: {detail}"))
}

pub fn object_id(hex: &str) -> Result<ObjectId> {
    match ObjectId::from_hex(hex.as_bytes()) {
        Ok(id) if id.kind() == gix_hash::Kind::Sha1 => Ok(id),
        _ => Err(Error::invalid(format!("{hex:.64} is not a SHA-1 object id, and no other kind is supported"))),
    }
}

/// Lines on their way out.
#[derive(Default)]
pub struct Message(pub Vec<u8>);

impl Message {
    pub fn line(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        encode::text_to_write(text.as_ref().as_bytes(), &mut self.0).map(drop)
    }

    pub fn line_without_newline(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        encode::data_to_write(text.as_ref().as_bytes(), &mut self.0).map(drop)
    }

    pub fn channel(&mut self, channel: Channel, data: &[u8]) -> io::Result<()> {
        data.chunks(CHANNEL_BYTES).try_for_each(|chunk| encode::band_to_write(channel, chunk, &mut self.0).map(drop))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        encode::flush_to_write(&mut self.0).map(drop)
    }

    pub fn delimiter(&mut self) -> io::Result<()> {
        encode::delim_to_write(&mut self.0).map(drop)
    }
}
