//! Writes the packets and their key, replacing only files that are ours.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Format, Handout, Lines, Packets, sheet};
use crate::domain::PacketKey;
use crate::error::{Fatal, IoContext, Result};
use crate::render::SIGNATURE;

/// Each named judge has a folder of its own, so that writing for one leaves the others' packets alone.
pub fn folder(out: &Path, judge: Option<&str>) -> PathBuf {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    let Some(judge) = judge else { return out.join("packets") };
    let name = utf8_percent_encode(judge, UNSAFE).to_string();
    out.join("packets").join(if name.starts_with('.') || name.ends_with('.') { name.replace('.', "%2E") } else { name })
}

/// Writes each handout into its folder below `out`, and adds to the key at `key_path`.
pub fn write(packets: &Packets<'_>, format: Format, out: &Path, key_path: &Path) -> Result<()> {
    let mut files: Vec<(PathBuf, Vec<&Lines>)> = Vec::new();
    for Handout { judge, runs, pairs } in &packets.handouts {
        let named = match format {
            Format::Packets => vec![("runs.jsonl", vec![runs]), ("pairs.jsonl", vec![pairs])],
            Format::Prompts => vec![("prompts.jsonl", vec![runs, pairs])],
            Format::Csv => vec![("runs.csv", vec![runs]), ("pairs.csv", vec![pairs])],
        };
        files.extend(named.into_iter().map(|(name, lines)| (folder(out, *judge).join(name), lines)));
    }
    for (path, _) in files.iter().filter(|(path, _)| path.exists()) {
        if format == Format::Csv && !sheet::is_untouched(path) {
            let cause = "this sheet has been filled in, or was not written by `blind`, so it is not replaced";
            return Err(Fatal::new(cause, "Move it to where a source reads it.").at(path.display(), None));
        } else if format != Format::Csv && !holds_packets(path) {
            return Err(not_ours(path));
        }
    }
    // Earlier entries stay, so that replies to earlier packets can still be told for what they are.
    let mut key = match key_path.exists() {
        true => serde_json::from_slice::<PacketKey>(&fs::read(key_path).doing("read", key_path)?)
            .map_err(|_| not_ours(key_path))?,
        false => PacketKey { generator: SIGNATURE.to_owned(), format_version: 1, ..PacketKey::default() },
    };
    for (id, target) in &packets.key {
        key.packets.entry(id.clone()).or_insert_with(|| target.clone());
    }
    // Once an answer is replaced, the replies about it no longer count.
    let is_revealing = |hash: &String| hash.split('-').next().is_some_and(|it| packets.revealing.contains(it));
    key.packets.values_mut().for_each(|target| target.revealed = target.answers.iter().any(is_revealing));
    // The key goes first: a packet without one could never be read back.
    replace(key_path, &(serde_json::to_string_pretty(&key).unwrap_or_default() + "\n"))?;
    for (path, parts) in &files {
        let text: String =
            parts.iter().flat_map(|it| [&it.header].into_iter().chain(it.by_id.values())).map(String::as_str).collect();
        // A sheet with no row has no header either.
        if format != Format::Csv || !text.is_empty() {
            replace(path, &text)?;
        } else if path.exists() {
            fs::remove_file(path).doing("remove", path)?;
        }
    }
    Ok(())
}

fn holds_packets(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = path.is_file() && fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut head)).is_ok();
    read && (head.is_empty()
        || (head.starts_with(b"{\"packet_id\":") && memchr::memmem::find(&head, b",\"kind\":").is_some()))
}

fn not_ours(path: &Path) -> Fatal {
    Fatal::new("this file was not written by `blind`, so it is not replaced", "Move it, or choose another place.")
        .at(path.display(), None)
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let folder = Path::new(".").join(path.with_file_name(""));
    fs::create_dir_all(&folder).doing("create", &folder)?;
    let draft = path.with_extension("bench-report-draft");
    let written =
        fs::File::create(&draft).and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft)).doing("write", path)
}
