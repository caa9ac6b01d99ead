//! Reads and writes history's tables, inside the project's actor.

use bytes::Bytes;
use gix_hash::ObjectId;
use gix_object::Kind;
use wadi_actor::{Batch, Statement, Storage, Value, sql};
use wadi_error::{Error, Result};

use super::{Form, Header, MAIN, Node, Reader, Ref, Stored, reader::Source};
use crate::{
    blobs::{self, Blobs},
    streams,
};

/// The most ids in one query or message.
pub(super) const PAGE_IDS: usize = 4096;
/// A page ends with the object that takes it past this.
pub(super) const PAGE_BYTES: usize = 4 << 20;
const PAGE_COMMITS: usize = 256;
const PAGE_PATHS: usize = 2000;

#[derive(Clone)]
pub(super) struct Store {
    pub db: Storage,
    pub blobs: Blobs,
}

pub(super) struct Row {
    pub header: Header,
    /// `None` when the content is among the project's own blobs.
    pub packed_bytes: Option<usize>,
    /// It came with the transfer that is still open.
    pub hidden: bool,
}

impl Store {
    pub fn reader(&self) -> Reader {
        Reader::new(Source::Inside(self.clone()))
    }

    pub async fn rows(&self, ids: &[ObjectId]) -> Result<Vec<Option<Row>>> {
        let mut rows: Vec<_> = ids.iter().map(|_| None).collect();
        for (ids, rows) in ids.chunks(PAGE_IDS).zip(rows.chunks_mut(PAGE_IDS)) {
            let query = sql!(
                "SELECT j.key, kind, size, length(packed), transfer >= (SELECT transfer FROM git_open)
                 FROM json_each(?) j CROSS JOIN git_objects o ON o.id = unhex(j.value)",
                id_list(ids)
            );
            for (place, kind, size, packed_bytes, hidden) in self.db.query::<(usize, String, _, _, _)>(query).await? {
                let kind = Kind::from_bytes(kind.as_bytes()).map_err(Error::internal)?;
                rows[place] = Some(Row { header: Header { kind, size }, packed_bytes, hidden });
            }
        }
        Ok(rows)
    }

    /// Numbers that rise with the order in which the objects were stored. At most [`PAGE_IDS`] of them.
    pub async fn arrivals(&self, ids: &[ObjectId]) -> Result<Vec<Option<i64>>> {
        let query =
            "SELECT o.rowid FROM json_each(?) j LEFT JOIN git_objects o ON o.id = unhex(j.value) ORDER BY j.key";
        self.db.query(sql!(query, id_list(ids))).await
    }

    /// As many of the objects as make a page, in order, and at least one. Uncommitted blobs are found too.
    pub async fn page(&self, ids: &[ObjectId]) -> Result<Vec<Stored>> {
        let ids = &ids[..ids.len().min(PAGE_IDS)];
        let (mut page, mut packed, mut plain, mut bytes) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (&id, row) in ids.iter().zip(self.rows(ids).await?) {
            if bytes > PAGE_BYTES {
                break;
            }
            let (header, packed_bytes) = match row {
                Some(row) => (row.header, row.packed_bytes),
                None => (self.uncommitted_blob(id).await?, None),
            };
            if let Some(packed_bytes) = packed_bytes {
                bytes += packed_bytes;
                packed.push(page.len());
            } else if !header.is_large() {
                bytes += header.size as usize;
                plain.push(page.len());
            }
            page.push(Stored { id, header, form: Form::Large });
        }

        let ids_at = |places: &[usize]| places.iter().map(|place| ids[*place]).collect::<Vec<_>>();
        if !packed.is_empty() {
            let query = sql!(
                "SELECT j.key, base, inflated, packed FROM json_each(?) j CROSS JOIN git_objects o ON o.id = unhex(j.value)",
                id_list(&ids_at(&packed))
            );
            for (key, base, inflated, data) in self.db.query::<(usize, Option<Bytes>, _, _)>(query).await? {
                page[packed[key]].form = Form::Packed { base: base.as_deref().map(id_of).transpose()?, inflated, data };
            }
        }
        if !plain.is_empty() {
            for (place, blob) in plain.iter().zip(self.blobs.get_many(&ids_at(&plain)).await?) {
                page[*place].form = Form::Plain(blob);
            }
        }
        Ok(page)
    }

    async fn uncommitted_blob(&self, id: ObjectId) -> Result<Header> {
        let size = self.blobs.sizes(&[id]).await?.pop().flatten();
        Ok(Header { kind: Kind::Blob, size: size.ok_or_else(|| blobs::missing(id))? })
    }

    /// A commit, with those just below it in the graph: a walk asks for them next.
    pub async fn nodes_near(&self, id: ObjectId) -> Result<Vec<Node>> {
        let query = sql!(
            "SELECT id, generation, time, tree, parents FROM git_commits WHERE id = ?1 UNION ALL SELECT * FROM (
                SELECT id, generation, time, tree, parents FROM git_commits
                WHERE generation < (SELECT generation FROM git_commits WHERE id = ?1)
                ORDER BY generation DESC LIMIT ?2)",
            id.as_slice(),
            PAGE_COMMITS
        );
        self.db.query(query).await?.into_iter().map(node_of).collect()
    }

    /// The commit that main points to.
    pub async fn head(&self) -> Result<Option<Node>> {
        let query = sql!(
            "SELECT c.id, generation, time, tree, parents FROM git_refs r JOIN git_commits c ON c.id = r.id WHERE name = ?",
            MAIN
        );
        self.db.first(query).await?.map(node_of).transpose()
    }

    pub async fn refs(&self) -> Result<Vec<Ref>> {
        let query = sql!("SELECT name, id, peeled FROM git_refs ORDER BY name");
        let rows = self.db.query::<(String, Bytes, Option<Bytes>)>(query).await?.into_iter();
        rows.map(|(name, id, peeled)| {
            Ok(Ref { name, id: id_of(&id)?, peeled: peeled.as_deref().map(id_of).transpose()? })
        })
        .collect()
    }

    /// Every path of `changed` or `git_ignored`, in order.
    pub async fn paths(&self, table: &str) -> Result<Vec<String>> {
        let mut paths: Vec<String> = Vec::new();
        loop {
            let query = format!("SELECT path FROM {table} WHERE path > ? ORDER BY path LIMIT ?");
            let page = self.db.query(sql!(query, paths.last().map_or("", String::as_str), PAGE_PATHS)).await?;
            let is_last = page.len() < PAGE_PATHS;
            paths.extend(page);
            if is_last {
                return Ok(paths);
            }
        }
    }

    /// Stages any number of statements in several batches. Returns the last few unstaged, for the caller to finish.
    pub async fn stage_most(&self, statements: Vec<Statement>) -> Result<Vec<Statement>> {
        let mut pages = streams::pages(statements, PAGE_BYTES, Statement::size);
        let last = pages.pop().unwrap_or_default();
        for page in pages {
            self.db.stage(Batch::from_iter(page)).await?;
        }
        Ok(last)
    }
}

/// Adds an object, for the given transfer or, with 0, for good. A copy that can be seen already is kept.
pub(super) fn insert_object(Stored { id, header, form }: Stored, transfer: u64) -> Statement {
    let (base, inflated, packed) = match form {
        Form::Packed { base, inflated, data } => (base.map(|id| id.as_slice().to_vec()), Some(inflated), Some(data)),
        Form::Plain(_) | Form::Large => (None, None, None),
    };
    sql!(
        "INSERT INTO git_objects VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE
         SET transfer = 0, base = ?5, inflated = ?6, packed = ?7
         WHERE ?2 = 0 AND transfer >= (SELECT transfer FROM git_open)",
        id.as_slice(),
        transfer,
        header.kind.to_string(),
        header.size,
        base,
        inflated,
        packed
    )
}

/// Keeps blobs of the project's files for good.
pub(super) fn pin_blobs(blobs: &[(ObjectId, u64)]) -> Statement {
    let pairs: Vec<_> = blobs.iter().map(|(id, size)| format!("[\"{id}\",{size}]")).collect();
    sql!(
        "INSERT INTO git_objects (id, transfer, kind, size)
         SELECT unhex(value ->> 0), 0, 'blob', value ->> 1 FROM json_each(?) WHERE true ON CONFLICT (id) DO UPDATE
         SET transfer = 0, base = NULL, inflated = NULL, packed = NULL
         WHERE transfer >= (SELECT transfer FROM git_open)",
        format!("[{}]", pairs.join(","))
    )
}

pub(super) fn insert_node(node: &Node) -> Statement {
    let parents: Vec<u8> = node.parents.iter().flat_map(|id| id.as_slice()).copied().collect();
    let (id, tree) = (node.id.as_slice(), node.tree.as_slice());
    sql!("INSERT OR IGNORE INTO git_commits VALUES (?, ?, ?, ?, ?)", id, node.generation, node.time, tree, parents)
}

pub(super) fn set_ref(Ref { name, id, peeled }: &Ref) -> Statement {
    sql!(
        "INSERT OR REPLACE INTO git_refs VALUES (?, ?, ?)",
        name,
        id.as_slice(),
        peeled.as_ref().map(|id| id.as_slice())
    )
}

fn id_list(ids: &[ObjectId]) -> Value {
    format!("[{}]", ids.iter().map(|id| format!("\"{id}\"")).collect::<Vec<_>>().join(",")).into()
}

pub(super) fn id_of(bytes: &[u8]) -> Result<ObjectId> {
    ObjectId::try_from(bytes).map_err(Error::internal)
}

fn node_of((id, generation, time, tree, parents): (Bytes, u32, i64, Bytes, Bytes)) -> Result<Node> {
    let parents = parents.chunks(id.len()).map(id_of).collect::<Result<_>>()?;
    Ok(Node { id: id_of(&id)?, generation, time, tree: id_of(&tree)?, parents })
}
