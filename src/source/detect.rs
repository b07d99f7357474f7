//! Tells results that can be read with no config.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;

pub use super::docs_mcp::is_run_directory;
use crate::config::{Config, Format};
use crate::format::Input;

/// The harness that wrote `path`, if it is one we know and no other wrote there too.
pub fn recognise(path: &Path) -> Option<Format> {
    if is_run_directory(path) {
        return Some(Format::DocsMcp);
    }
    let config = Config::for_results(path, Format::Auto);
    let files = super::find(&config, &config.sources[0]).ok()?;
    let mut formats = files.iter().filter_map(|file| harness_of(&file.path));
    let first = formats.next()?;
    formats.all(|format| format == first).then_some(first)
}

/// The harness that wrote a file, going by how it starts.
pub fn harness_of(path: &Path) -> Option<Format> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("eval")) {
        return Some(Format::Inspect);
    }
    let head = head(path)?;
    let holds = |text: &str| memmem::find(&head, text.as_bytes()).is_some();
    if head.starts_with(b"PK") {
        return (holds("_journal/") || holds("_epoch_")).then_some(Format::Inspect);
    }
    let keys = top_keys(&head);
    let has = |key: &str| keys.iter().any(|(name, _)| *name == key.as_bytes());
    let opens = |key: &str, bracket: u8| keys.contains(&(key.as_bytes(), bracket));
    if has("prompt_id") || has("tool") {
        None
    } else if opens("eval", b'{') && holds("\"dataset\"") && (has("version") || holds("\"created\"")) {
        Some(Format::Inspect)
    } else if (has("results") || has("config"))
        && (has("evalId") || holds("\"testPassCount\"") || (holds("\"namedScores\"") && holds("\"provider\"")))
    {
        Some(Format::Promptfoo)
    } else if (opens("results", b'{') && (has("n-samples") || holds("_stderr,") || holds("\"alias\"")))
        || (opens("configs", b'{') && holds("\"doc_to_text\""))
        || is_lm_eval_samples(path)
    {
        Some(Format::LmEval)
    } else {
        None
    }
}

/// By the name, `samples_TASK_TIME.jsonl`, which is all that ties such a file to its results.
pub fn is_lm_eval_samples(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"samples_"))
        && head(path).is_some_and(|head| {
            let keys = top_keys(&head);
            ["doc_id", "doc"].iter().all(|key| keys.iter().any(|(name, _)| *name == key.as_bytes()))
        })
}

/// Whether the file starts with a JSON object, alone or in a list.
pub fn starts_with_a_record(path: &Path) -> bool {
    head(path).is_some_and(|head| {
        let text = head.trim_ascii_start();
        !top_keys(text.strip_prefix(b"[").unwrap_or(text)).is_empty()
    })
}

pub fn is_zip(path: &Path) -> bool {
    head(path).is_some_and(|head| head.starts_with(b"PK"))
}

fn head(path: &Path) -> Option<Vec<u8>> {
    const HEAD: usize = 32 << 10;
    path.is_file().then_some(())?;
    let mut head = Vec::with_capacity(HEAD);
    File::open(path).ok()?.take(HEAD as u64).read_to_end(&mut head).ok()?;
    match head[..] {
        [0x1F | 0xEF | 0xFE | 0xFF | 0, ..] | [_, 0, ..] => Input::open(path).ok().map(|input| input.head),
        _ => Some(head),
    }
}

/// The keys of the object that starts `head`, each with the first byte of its value.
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
