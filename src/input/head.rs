//! The start of a file, which tells what wrote it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::container::Decoded;
use crate::text::loose;

const BYTES: usize = 32 << 10;

pub struct Head<'p> {
    pub path: &'p Path,
    /// Empty for a folder, or a file that cannot be read.
    bytes: Vec<u8>,
    /// The keys of the object that starts the file, each with the first byte of its value.
    keys: Vec<(Vec<u8>, u8)>,
}

impl<'p> Head<'p> {
    pub fn of(path: &'p Path) -> Self {
        let bytes = read(path).unwrap_or_default();
        let keys = top_keys(&bytes).into_iter().map(|(key, first)| (key.to_vec(), first)).collect();
        Self { path, bytes, keys }
    }

    pub fn holds(&self, text: &str) -> bool {
        memchr::memmem::find(&self.bytes, text.as_bytes()).is_some()
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.keys.iter().any(|(name, _)| name == key.as_bytes())
    }

    pub fn has_object(&self, key: &str) -> bool {
        self.keys.iter().any(|(name, first)| name == key.as_bytes() && *first == b'{')
    }

    pub fn is_zip(&self) -> bool {
        self.bytes.starts_with(b"PK")
    }

    /// Whether the file starts with a JSON object, alone or in a list.
    pub fn starts_with_a_record(&self) -> bool {
        !self.record_keys().is_empty()
    }

    /// The names in its first JSON record, its YAML keys or its header row, without case or punctuation.
    pub fn fields(&self) -> BTreeSet<String> {
        let text = String::from_utf8_lossy(&self.bytes);
        let mut names: BTreeSet<String> = if self.starts_with_a_record() {
            self.record_keys().iter().map(|(key, _)| loose(&String::from_utf8_lossy(key))).collect()
        } else if self.path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
            text.lines().filter_map(|line| Some(loose(line.split_once(':')?.0))).collect()
        } else {
            text.lines().take(1).flat_map(|header| header.split([',', ';', '\t', '|'])).map(loose).collect()
        };
        names.remove("");
        names
    }

    fn record_keys(&self) -> Vec<(&[u8], u8)> {
        let text = self.bytes.trim_ascii_start();
        top_keys(text.strip_prefix(b"[").unwrap_or(text))
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return None;
    }
    // What is not text, such as a zip archive, is looked at as it is.
    Decoded::open(path).map(|file| file.head[..file.head.len().min(BYTES)].to_vec()).ok().or_else(|| {
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(BYTES as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
    })
}

fn top_keys(head: &[u8]) -> Vec<(&[u8], u8)> {
    let head = head.trim_ascii_start();
    let (mut keys, mut depth, mut at) = (Vec::new(), 0, 0);
    while let (Some(b'{'), Some(byte)) = (head.first(), head.get(at)) {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => break,
            b'}' | b']' => depth -= 1,
            b'"' => {
                let start = at + 1;
                at = start;
                while head.get(at).is_some_and(|&byte| byte != b'"') {
                    at += 1 + usize::from(head[at] == b'\\');
                }
                if let (1, Some([b':', value @ ..])) = (depth, head.get(at + 1..).map(<[u8]>::trim_ascii_start)) {
                    keys.push((&head[start..at], value.trim_ascii_start().first().copied().unwrap_or(0)));
                }
            }
            _ => {}
        }
        at += 1;
    }
    keys
}
