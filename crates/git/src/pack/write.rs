//! Writes a pack in pieces. Objects that arrived in a pack leave as they are stored, deltas included.

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use futures::TryStreamExt;
use gix_object::Kind;
use gix_pack::data::{Version, entry::Header, header};
use wadi_error::{Error, Result};
use wadi_files::history::{Form, Reader, Repository, Stored};

use super::Selection;

const PIECE_BYTES: usize = 256 << 10;

pub async fn write(
    repository: &Repository,
    reader: &mut Reader,
    selection: &Selection,
    mut send: impl AsyncFnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let count = u32::try_from(selection.objects.len()).map_err(Error::internal)?;
    let mut checksum = gix_hash::hasher(gix_hash::Kind::Sha1);
    let mut drain = async |piece: &mut Vec<u8>, at_least: usize| {
        if piece.len() >= at_least {
            checksum.update(piece);
            send(piece).await?;
            piece.clear();
        }
        Ok::<_, Error>(())
    };

    let mut piece = header::encode(Version::V2, count).to_vec();
    // Git refuses a thin pack in which a delta comes before a base that git happens to have already.
    let objects = repository.in_stored_order(&selection.objects).await?;
    let mut rest = objects.as_slice();
    while !rest.is_empty() {
        let page = repository.page(rest).await?;
        rest = &rest[page.len()..];
        for Stored { id, header, form } in page {
            let whole = match header.kind {
                Kind::Commit => Header::Commit,
                Kind::Tree => Header::Tree,
                Kind::Blob => Header::Blob,
                Kind::Tag => Header::Tag,
            };
            match form {
                Form::Packed { base, inflated, data } if base.is_none_or(|base| selection.bases.contains(&base)) => {
                    base.map_or(whole, |base_id| Header::RefDelta { base_id }).write_to(inflated, &mut piece)?;
                    piece.extend_from_slice(&data);
                }
                Form::Packed { .. } => append(whole, &reader.read(id).await?, &mut piece)?,
                Form::Plain(content) => append(whole, &content, &mut piece)?,
                Form::Large => {
                    whole.write_to(header.size, &mut piece)?;
                    let mut encoder = ZlibEncoder::new(&mut piece, Compression::fast());
                    let mut chunks = repository.large_blob(id, header.size).await?;
                    while let Some(chunk) = chunks.try_next().await? {
                        encoder.write_all(&chunk)?;
                        drain(encoder.get_mut(), PIECE_BYTES).await?;
                    }
                    encoder.finish()?;
                }
            }
            drain(&mut piece, PIECE_BYTES).await?;
        }
    }
    drain(&mut piece, 1).await?;
    send(checksum.try_finalize().map_err(Error::internal)?.as_slice()).await
}

fn append(header: Header, content: &[u8], piece: &mut Vec<u8>) -> Result<()> {
    header.write_to(content.len() as u64, piece)?;
    let mut encoder = ZlibEncoder::new(piece, Compression::new(2));
    encoder.write_all(content)?;
    encoder.finish()?;
    Ok(())
}
