//! Pipeline caches.
//!
//! The data is Vulkan's header, whose UUID names this build, then the SHA-256 of the entries, then the
//! entries. Data that differs from that in any way gives an empty cache.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::executable::{Executable, Key};

type Entries = BTreeMap<Key, Arc<Executable>>;

pub struct Cache {
    header: Vec<u8>,
    entries: Mutex<Entries>,
}

impl Cache {
    pub fn new(device: &vk::PhysicalDeviceProperties, data: &[u8]) -> Self {
        let bytes = size_of::<vk::PipelineCacheHeaderVersionOne>() as u32;
        let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
        let words = [bytes, version, device.vendor_id, device.device_id].map(u32::to_le_bytes);
        let header = [words.as_flattened(), &device.pipeline_cache_uuid].concat();
        let entries = data.strip_prefix(&*header).and_then(decode).unwrap_or_default();
        Self { header, entries: entries.into() }
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Executable>> {
        self.entries.lock().get(key).cloned()
    }

    pub fn insert(&self, key: Key, executable: Arc<Executable>) {
        self.entries.lock().insert(key, executable);
    }

    pub fn entries(&self) -> Entries {
        self.entries.lock().clone()
    }

    pub fn merge(&self, other: &Self) {
        // Copied first, so that no two locks are held at once.
        let entries = other.entries();
        self.entries.lock().extend(entries);
    }

    /// Valid data of at most `limit` bytes, and whether it has every entry. It is
    /// empty if not even the header fits.
    pub fn data(&self, limit: usize) -> (Vec<u8>, bool) {
        let all = self.entries();
        let mut entries: Vec<(&Key, &Executable)> =
            all.iter().map(|(key, it)| (key, &**it)).collect();
        loop {
            let data = self.seal(&encode(&entries));
            if data.len() <= limit {
                return (data, entries.len() == all.len());
            } else if entries.is_empty() {
                return (
                    if self.header.len() <= limit { self.header.clone() } else { vec![] },
                    false,
                );
            }
            // Halving keeps the work linear.
            entries.truncate(entries.len() / 2);
        }
    }

    /// Puts the header and the checksum before encoded entries.
    pub fn seal(&self, body: &[u8]) -> Vec<u8> {
        [&self.header, &Sha256::digest(body)[..], body].concat()
    }
}

pub fn encode(entries: &[(&Key, &Executable)]) -> Vec<u8> {
    rmp_serde::to_vec(entries).expect("entries are plain data")
}

fn decode(data: &[u8]) -> Option<Entries> {
    let (digest, body) = data.split_at_checked(Sha256::output_size())?;
    let body = Some(body).filter(|body| Sha256::digest(body)[..] == *digest)?;
    let entries: Vec<(Key, Executable)> = rmp_serde::from_slice(body).ok()?;
    Some(entries.into_iter().map(|(key, executable)| (key, executable.into())).collect())
}
