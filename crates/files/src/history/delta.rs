//! Applies git's deltas. gix keeps its own version private, and needs both sides in memory.

use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};

use wadi_error::{Error, Result};

/// Instructions that make an object from pieces of another and from new bytes.
pub struct Delta<R> {
    instructions: R,
    size: u64,
}

impl<R: BufRead> Delta<R> {
    pub fn open(instructions: R, base_size: u64) -> Result<Self> {
        let mut delta = Self { instructions, size: 0 };
        if delta.number()? != base_size {
            return Err(damaged());
        }
        delta.size = delta.number()?;
        Ok(delta)
    }

    /// The size of the result. [`Delta::apply`] never writes more.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn apply(mut self, base: &mut (impl Read + Seek), out: &mut (impl Write + ?Sized)) -> Result<()> {
        let mut left = self.size;
        let mut copy = |from: &mut dyn Read, length: u64| {
            left = left.checked_sub(length).ok_or_else(damaged)?;
            if io::copy(&mut from.take(length), out)? == length { Ok(()) } else { Err(damaged()) }
        };
        while !self.instructions.fill_buf()?.is_empty() {
            match self.byte()? {
                0 => return Err(damaged()),
                length @ 1..0x80 => copy(&mut self.instructions, length.into())?,
                flags => {
                    base.seek(SeekFrom::Start(self.sparse_number(flags & 0xf)?))?;
                    let length = self.sparse_number((flags >> 4) & 0x7)?;
                    copy(base, if length == 0 { 0x10000 } else { length })?;
                }
            }
        }
        if left == 0 { Ok(()) } else { Err(damaged()) }
    }

    fn byte(&mut self) -> Result<u8> {
        let mut byte = [0];
        self.instructions.read_exact(&mut byte).map_err(|_| damaged())?;
        Ok(byte[0])
    }

    /// Seven bits a byte, lowest first.
    fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..63).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(damaged())
    }

    /// Each bit of `present` says whether that byte of the number is written, or is zero.
    fn sparse_number(&mut self, present: u8) -> Result<u64> {
        let mut places = (0..4).filter(|place| present & (1 << place) != 0);
        places.try_fold(0, |number, place| Ok(number | u64::from(self.byte()?) << (8 * place)))
    }
}

fn damaged() -> Error {
    Error::invalid("a delta is damaged")
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn apply(base: &[u8], delta: &[u8]) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        Delta::open(delta, base.len() as u64)?.apply(&mut io::Cursor::new(base), &mut out)?;
        Ok(out)
    }

    #[test]
    fn copies_and_inserts() {
        assert_eq!(apply(b"hello world", b"\x0b\x08\x91\x06\x05\x01,\x90\x02").unwrap(), b"world,he");
        let base = vec![7; 0x10000];
        assert_eq!(apply(&base, b"\x80\x80\x04\x80\x80\x04\x80").unwrap(), base, "a length of zero means 64 KiB");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_instructions_give_the_stated_size_or_an_error(size in 0..12u8, instructions in vec(any::<u8>(), 0..8)) {
            match apply(b"0123456789", &[&[10, size], &instructions[..]].concat()) {
                Ok(out) => prop_assert_eq!(out.len(), usize::from(size)),
                Err(error) => prop_assert_eq!(error, damaged()),
            }
        }
    }
}
