//! LLVM's object code on disk, under a hash of everything that it was made from.
//!
//! An entry is a checksum and an object. It is written under another name and then renamed, so a
//! reader sees all of it or none. Whatever goes wrong with the folder only costs a compilation.

use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;

use keelback_ir::low::Module;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::{Code, Error, llvm};

const EXTENSION: &str = "keelback";
/// What a small file takes on disk.
const LEAST_ENTRY_BYTES: u64 = 4096;

#[derive(Clone)]
pub struct Cache {
    pub folder: PathBuf,
    /// Past this size, the entries that were used longest ago are removed.
    pub most_bytes: u64,
}

impl Cache {
    /// The path and the metadata of each entry, unfinished ones included.
    pub fn entries(&self) -> Vec<(PathBuf, Metadata)> {
        let listed = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        listed
            .filter_map(|entry| Some((entry.path(), entry.metadata().ok().filter(is_private)?)))
            .filter(|(path, _)| path.extension().is_some_and(|it| it == EXTENSION))
            .collect()
    }

    pub(crate) fn find(&self, module: &Module) -> Option<Code> {
        let key = key(module).ok()?;
        // Opening a pipe would wait for a writer.
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let mut file = File::options().read(true).custom_flags(flags).open(self.path(&key)).ok()?;
        file.metadata().ok().filter(|it| is_private(it) && it.len() <= self.most_bytes)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (_, object) =
            bytes.split_first_chunk().filter(|(sum, object)| **sum == checksum(&key, object))?;
        _ = file.set_modified(SystemTime::now());
        Code::load(&llvm::link(object, module).ok()?, module).ok()
    }

    /// Compiles with LLVM, and stores the result if it can.
    pub(crate) fn compile(&self, module: &Module) -> Result<Code, Error> {
        let object = llvm::object(module)?;
        if self.store(&key(module)?, &object).is_ok() {
            self.trim();
        }
        Code::load(&llvm::link(&object, module)?, module)
    }

    fn store(&self, key: &str, object: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let draft =
            self.path(&format!("{key}.{:x}", RandomState::new().hash_one(std::process::id())));
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
        file.write_all(&[&checksum(key, object), object].concat())
            .and_then(|()| fs::rename(&draft, self.path(key)))
            .inspect_err(|_| _ = fs::remove_file(&draft))
    }

    fn trim(&self) {
        let (mut entries, mut total) = (self.entries(), 0);
        entries.sort_by_key(|(_, data)| data.modified().ok());
        for (path, data) in entries.iter().rev() {
            total += data.len().max(LEAST_ENTRY_BYTES);
            if total > self.most_bytes {
                _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.{EXTENSION}"))
    }
}

fn key(module: &Module) -> Result<String, Error> {
    Ok(format!("{:032x}", xxh3_128(llvm::recipe(module)?.as_bytes())))
}

/// It covers the key too, so an entry is no use under another's name.
fn checksum(key: &str, object: &[u8]) -> [u8; 16] {
    let mut hasher = Xxh3::new();
    hasher.update(key.as_bytes());
    hasher.update(object);
    hasher.digest128().to_le_bytes()
}

/// Whether it is a file that nobody else can have written.
fn is_private(data: &Metadata) -> bool {
    // SAFETY: it has no conditions.
    data.is_file() && data.uid() == unsafe { libc::geteuid() } && data.mode() & 0o022 == 0
}
