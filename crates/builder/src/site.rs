//! A project's build folder.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    io::Write,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use futures::TryStreamExt;
use wadi_error::{Error, Result};
use wadi_files::{Entry, Mode, ObjectId, Project};
use wadi_sandbox::{Folder, Limits};

const LONGEST_LINK: u64 = 4095;

/// The files that decide what is installed.
const INSTALL_INPUTS: &[&str] =
    &["package.json", "bun.lock", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bunfig.toml", ".npmrc"];

/// Each of the folders is a mount of its own, so that no job can swap one for a link.
pub(crate) struct Site {
    path: PathBuf,
    pub project: Folder,
    /// What bun keeps between runs, for this project alone.
    pub cache: Folder,
    /// Where the bundler writes.
    pub out: Folder,
    /// Scripts and links that jobs can only read.
    pub tools: Folder,
    copies: HashMap<PathBuf, Copied>,
    install_inputs: Vec<(String, ObjectId)>,
    /// Whether `node_modules` holds a finished install of the project's own, made from `install_inputs`.
    pub has_own_install: bool,
}

struct Copied {
    id: ObjectId,
    mode: Mode,
    stamp: Option<[u64; 4]>,
}

impl Site {
    pub fn create(root: &Path) -> Result<Self> {
        let path = root.join(format!("{:032x}", rand::random::<u128>()));
        let site = Self {
            project: Folder::open(path.join("project"))?,
            cache: Folder::open(path.join("cache"))?,
            out: Folder::open(path.join("out"))?,
            tools: Folder::open(path.join("tools"))?,
            path,
            copies: HashMap::new(),
            install_inputs: Vec::new(),
            has_own_install: false,
        };
        crate::bun::add_tools(&site.tools)?;
        Ok(site)
    }

    /// Makes the folder hold the project's files and nothing else, but for an install that is still good. Copies only
    /// what the project or a job has changed since. Returns the files.
    pub async fn sync(&mut self, project: &Project) -> Result<Vec<Entry>> {
        let entries = project.list().await?;
        if entries.iter().map(|entry| entry.size).sum::<u64>() > Limits::default().disk {
            return Err(Error::limit(format!("a project of over {} GiB can't be built", Limits::default().disk >> 30)));
        }
        let inputs = entries.iter().filter(|entry| decides_install(&entry.path));
        let inputs: Vec<_> = inputs.map(|entry| (entry.path.clone(), entry.id)).collect();
        self.has_own_install &= inputs == self.install_inputs;
        self.install_inputs = inputs;

        let mut missing: HashMap<_, _> = entries.iter().map(|entry| (path_on_disk(entry), entry)).collect();
        self.prune(&mut missing)?;
        let missing: Vec<Entry> = missing.into_values().cloned().collect();
        let mut contents = project.blobs(&missing);
        while let Some((entry, mut content)) = contents.try_next().await? {
            let path = path_on_disk(&entry);
            if entry.mode != Mode::Symlink {
                let mut file = self.project.create(&path, entry.mode == Mode::Executable)?;
                while let Some(chunk) = content.try_next().await? {
                    file.write_all(&chunk)?;
                }
            } else if (1..=LONGEST_LINK).contains(&entry.size) {
                let target = content.map_ok(Vec::from).try_concat().await?;
                self.project.symlink(&path, OsStr::from_bytes(&target))?;
            } else {
                return Err(Error::invalid(format!("the link {} has no usable target", entry.path)));
            }
            let stamp = self.project.stamp(&path);
            self.copies.insert(path, Copied { id: entry.id, mode: entry.mode, stamp });
        }
        Ok(entries)
    }

    /// Removes what doesn't belong, and takes what is there and unchanged out of `missing`.
    fn prune(&mut self, missing: &mut HashMap<PathBuf, &Entry>) -> Result<()> {
        let folders: HashSet<_> =
            missing.keys().flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned).collect();
        let mut before = std::mem::take(&mut self.copies);
        self.project.walk("", |found| {
            if found.is_dir() && folders.contains(found.path) {
                return Ok(true);
            }
            let is_current = |copy: &Copied| {
                let wanted = missing.get(found.path).map(|entry| (entry.id, entry.mode));
                wanted == Some((copy.id, copy.mode)) && copy.stamp == Some(found.stamp())
            };
            if let Some(copy) = before.remove(found.path).filter(is_current) {
                missing.remove(found.path);
                self.copies.insert(found.path.into(), copy);
            } else if !(self.has_own_install && found.path.ends_with("node_modules")) {
                found.remove()?;
            }
            Ok(false)
        })
    }

    /// A job that ends between two looks at its disk must not get to add to it build after build.
    pub fn is_worth_keeping(&self) -> bool {
        let usage: Result<u64> = [&self.project, &self.cache, &self.out].into_iter().map(Folder::disk_usage).sum();
        !self.copies.is_empty() && usage.is_ok_and(|usage| usage < Limits::default().disk / 2)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        remove_soon(std::mem::take(&mut self.path));
    }
}

pub(crate) fn remove_soon(path: PathBuf) {
    std::thread::spawn(move || {
        let (Some(parent), Some(name)) = (path.parent().filter(|parent| parent.exists()), path.file_name()) else {
            return;
        };
        if let Err(error) = Folder::open(parent).and_then(|parent| parent.remove(name)) {
            tracing::warn!("can't remove {}: {error}", path.display());
        }
    });
}

fn decides_install(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    INSTALL_INPUTS.contains(&name) || name.ends_with(".patch") || name.ends_with(".tgz")
}

fn path_on_disk(entry: &Entry) -> PathBuf {
    OsStr::from_bytes(&wadi_files::path::to_bytes(&entry.path)).into()
}
