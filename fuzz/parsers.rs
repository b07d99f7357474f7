//! Fuzzes the parsing that we wrote ourselves. The first byte of an input chooses the parser.
//!
//! The sources are included by path, which keeps them private and Polars out of the build.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../src/container/mod.rs"]
mod container;
#[path = "../src/gate/rules/endpoints.rs"]
mod endpoints;
#[path = "../src/error.rs"]
mod error;
#[path = "../src/render/escape.rs"]
mod escape;
#[path = "../src/domain/figure.rs"]
mod figure;
#[path = "../src/publish/guard.rs"]
mod guard;
#[path = "../src/json/mod.rs"]
mod json;
#[path = "../src/limits.rs"]
mod limits;
#[path = "../src/publish/markers.rs"]
mod markers;
#[path = "../src/publish/markup.rs"]
mod markup;
#[path = "../src/gate/rules/mentions.rs"]
mod mentions;
#[path = "../src/gate/rules/names.rs"]
mod names;
#[path = "../src/publish/opening.rs"]
mod opening;
#[path = "../src/input/harness/inspect/outline.rs"]
mod outline;
#[path = "../src/input/pattern.rs"]
mod pattern;
#[path = "../src/publish/prose.rs"]
mod prose;
#[path = "../src/input/mapping/record/reply.rs"]
mod reply;
#[path = "../src/secret/mod.rs"]
mod secret;
#[path = "../src/domain/slice.rs"]
mod slice;
#[path = "../src/text/mod.rs"]
mod text;
#[path = "../src/publish/vocabulary.rs"]
mod vocabulary;
#[path = "../src/publish/wider.rs"]
mod wider;

/// All that a pattern needs of the config: here, every name is a field.
mod config {
    pub struct Target;

    impl Target {
        pub fn parse(_: &str) -> Result<Self, ()> {
            Ok(Self)
        }
    }
}

/// All that a marker needs of the domain, and of what fills it.
mod domain {
    pub use crate::figure::PrintedFigure;
    pub use crate::slice::{CATEGORY, Slice};
}
mod badges {
    pub fn name(_: &crate::render::value::Wanted, figure: &str) -> String {
        figure.to_owned()
    }
}
mod render {
    pub mod value {
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub struct Wanted {
            pub column: crate::domain::PrintedFigure,
            pub tool: Option<String>,
            pub model: Option<String>,
            pub slice: crate::domain::Slice,
        }
    }
}

use container::{Container, Decoded, Syntax};
use json::Json;
use json::jq::Jq;
use json::scalar::{self, Decimal};
use markup::Markup;

/// Each record's line and value, up to the first failure.
fn records(bytes: &[u8], syntax: Syntax, chunk_bytes: usize) -> Vec<(u64, Option<String>)> {
    let Ok(input) = Decoded::new(Box::new(std::io::Cursor::new(bytes.to_vec())), bytes.len() as u64) else {
        return Vec::new();
    };
    let (mut container, mut all) = (Container::new(input, Some(syntax)), Vec::new());
    container.chunk_bytes = chunk_bytes;
    for chunk in container.map_while(Result::ok) {
        all.extend(chunk.parse().map(|record| (record.line, record.value.ok().map(|json| json.to_text()))));
    }
    all
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choice, bytes)) = data.split_first() else { return };
    let text = String::from_utf8_lossy(bytes);
    match choice % 16 {
        0 => {
            // Repair must not change what is valid, and the splitter must find a valid object whole.
            let parsed = Json::parse(&text);
            if serde_json::from_str::<serde_json::Value>(&text).is_ok_and(|value| value.is_object()) {
                assert_eq!(records(text.as_bytes(), Syntax::Json, 7).pop().unwrap().1, Some(parsed.unwrap().to_text()));
            }
        }
        1 => assert_eq!(records(bytes, Syntax::Json, 3), records(bytes, Syntax::Json, 1 << 16)),
        2 => assert_eq!(records(bytes, Syntax::Csv, 1), records(bytes, Syntax::Csv, 1 << 16)),
        3 => {
            // Only brackets can be an answer, and an object that is the whole reply is the only one.
            let found = reply::find(&text).unwrap_or_default();
            assert!(found.iter().all(|placed| placed.text.starts_with(['{', '['])));
            if reply::whole(&text).is_some_and(|value| !value.entries().is_empty()) {
                assert!(matches!(&found[..], [only] if only.may_answer && only.value.is_some()), "{text}");
            }
            // Whatever came before, a reply that ends in a cut-off object gives nothing.
            assert!(reply::find(&format!("{text} {{\"score\": ")).is_none(), "{text}");
        }
        4 => {
            let blocks = markers::parse(&text).blocks;
            assert!(blocks.iter().all(|block| text.get(block.body.clone()).is_some()));
            assert!(blocks.windows(2).all(|pair| pair[0].body.end <= pair[1].body.start));
        }
        5 => {
            let (glob, path) = text.split_once('\n').unwrap_or((&text, ""));
            let captures = pattern::Pattern::new(glob).ok().and_then(|pattern| pattern.captures(path));
            assert!(captures.into_iter().flatten().all(|(_, value)| path.contains(value.as_str().unwrap())));
        }
        6 => {
            let found: Vec<_> = secret::find(&text).map(|(_, range)| range).collect();
            assert!(found.windows(2).all(|pair| pair[0].end <= pair[1].start));
            assert_eq!(found.is_empty(), matches!(secret::mask(&text), std::borrow::Cow::Borrowed(_)));
        }
        7 => {
            // The size of a buffer changes nothing, and a valid log has the samples that a parser finds.
            let samples = |size| {
                let log = outline::outline(std::io::BufReader::with_capacity(size, text.as_bytes()), &["eval"]).ok()?;
                Some(Vec::from_iter(
                    log.samples.iter().map(|span| (span.line, &text[span.start as usize..][..span.bytes])),
                ))
            };
            assert_eq!(samples(1), samples(1 << 16));
            if let Ok(serde_json::Value::Object(log)) = serde_json::from_str(&text) {
                let found = samples(3).unwrap().into_iter().rev().map(|(_, it)| serde_json::from_str(it).unwrap());
                // Of two keys alike, serde keeps the last.
                let mut due = log.get("samples").and_then(|it| it.as_array()).into_iter().flatten().rev();
                let mut found = Vec::<serde_json::Value>::from_iter(found).into_iter();
                assert!(due.all(|sample| found.next().as_ref() == Some(sample)));
            }
        }
        8 => {
            // The guard cites only places that are in the document.
            let mut vocabulary = vocabulary::Vocabulary::default();
            vocabulary.add_tool(0, "wren");
            vocabulary.add_tool(1, "no-tool");
            let kind = [Markup::Markdown, Markup::Html, Markup::Rst, Markup::Text][usize::from(choice / 16 % 4)];
            let hits = guard::search(&kind.read(&text, &[]), &vocabulary.widened(), &|_| false);
            assert!(hits.iter().all(|hit| hit.at.start <= hit.at.end && hit.at.end <= text.len()));
            assert!(kind.allowed_lines(&text).iter().all(|&line| line as usize <= text.lines().count()));
        }
        9 => {
            let (endpoint, called) = text.split_once('\n').unwrap_or((&text, &text));
            let _ =
                (endpoints::is_under(endpoint, called), endpoints::among(called), names::is_spelt(endpoint, called));
            assert!(names::matches(&format!("*{called}*"), &text));
            assert!(secret::links::find(&text).all(|link| text.contains(link)));
            let _ = (secret::links::page(&text), secret::private_details(&text).count());
        }
        10 => {
            // Whether an item was fetched does not depend on the other items.
            let (arguments, keys) = text.split_once('\n').unwrap_or((&text, "1"));
            let found = mentions::mentioned(keys.split('\n'), [arguments]);
            let alone = |key| mentions::mentioned([key], [arguments]).contains(key);
            assert!(keys.split('\n').all(|key| found.contains(key) == alone(key)));
        }
        11 => {
            let _ = (text.parse::<figure::Figure>(), figure::PrintedFigure::digits(&text));
            let (a, b) = text.split_once('\n').unwrap_or((&text, ""));
            assert_eq!(text::natural_cmp(a, b), text::natural_cmp(b, a).reverse());
        }
        12 => {
            // A filter is only compiled, since it may ask for any amount of memory. A regular expression is run.
            let _ = Jq::compile(&text);
        }
        13 => {
            static MATCH: std::sync::LazyLock<Jq> = std::sync::LazyLock::new(|| {
                Jq::compile(r#". as [$pattern, $flags, $text] | $text | match($pattern; $flags)"#).unwrap()
            });
            let _ = MATCH.run(&Json::List(text.splitn(3, '\n').map(Json::from).collect()), false, ("", 1), &mut |_| {});
        }
        14 => {
            // Users' text stays text.
            assert!(!escape::markup(&text).contains(['<', '"']) && !escape::line(&text).contains(['\n', '\x1b']));
            let _ = (escape::markdown(&text, true), escape::url(&text), escape::latex(&text), escape::label(&text));
        }
        _ => {
            // A plain number means the same in a file of any dialect, or is refused.
            let plain = scalar::number(&text, Decimal::Point, false);
            assert!(scalar::number(&text, Decimal::Unsure, false).is_ok_and(|n| !n.is_nan()) <= plain.is_ok());
            let cell = Json::from(&*text);
            let _ = (json::time::parse(&cell), scalar::boolean(&cell), scalar::id(&cell), scalar::label(&cell));
            let _ = (scalar::shows_decimal_comma(&text), scalar::typed(cell));
        }
    }
});
