//! Reads what an opening marker asks for.

use std::collections::BTreeMap;

use crate::domain::{CATEGORY, PrintedFigure, Slice};
use crate::error::{Fatal, Result};
use crate::render::value::Wanted;
use crate::secret::excerpt;
use crate::text::suggest;

pub const PREFIX: &str = "bench-report:";
/// Each kind, with an example of what follows it.
const KINDS: [(&str, &str); 8] = [
    ("summary", ""),
    ("claim", " ID"),
    ("chart", " NAME"),
    ("category", " NAME"),
    ("table", " ID"),
    ("value", " figure=\"score\" tool=\"TOOL\" model=\"MODEL\""),
    ("badge", " tool=\"TOOL\" model=\"MODEL\""),
    ("judges", ""),
];
/// The keys of a value and of a badge. Other markers have only the first.
const KEYS: [&str; 8] = ["name", "figure", "tool", "model", CATEGORY, "where", "label", "digits"];
const PERCENT: &str = "percent";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Summary,
    /// One or more, for one sentence.
    Claim(Vec<String>),
    Chart(String),
    Category(String),
    Table(String),
    Value(Wanted),
    /// With the name of its file.
    Badge(Wanted, String),
    Judges,
}

/// The content, and the benchmark that the marker names.
pub fn read(kind: &str, arguments: &str) -> Result<(Content, Option<String>)> {
    let Some((_, example)) = KINDS.iter().find(|(known, _)| *known == kind) else {
        let cause = format!("`{}` is not a kind of block", excerpt(kind, 40));
        return Err(Fatal::new(cause, suggest(kind, KINDS.map(|(kind, _)| kind))));
    };
    let malformed = || {
        let remedy = format!("Write `<!-- {PREFIX}{kind}{example} -->`, optionally with `name=\"BENCHMARK\"`.");
        Fatal::new("this marker cannot be read", remedy + " Put a name with spaces in quotes.")
    };
    let keys = if matches!(kind, "value" | "badge") { &KEYS[..] } else { &KEYS[..1] };
    let (mut rest, mut words, mut given) = (arguments.trim_start(), Vec::new(), BTreeMap::new());
    while !rest.is_empty() {
        let keyed = rest.split_once('=').filter(|(key, _)| keys.contains(key));
        let value = keyed.map_or(rest, |(_, value)| value);
        let (word, after) = match value.chars().next() {
            Some(quote @ ('"' | '\'')) => value[1..].split_once(quote).ok_or_else(malformed)?,
            _ => value.split_once(char::is_whitespace).unwrap_or((value, "")),
        };
        let is_repeated = keyed.map_or(words.contains(&word), |(key, _)| given.insert(key, word).is_some());
        if word.is_empty() || is_repeated {
            return Err(malformed());
        }
        words.extend(keyed.is_none().then_some(word));
        rest = after.trim_start();
    }
    let figure = given.get("figure").copied().unwrap_or("score");
    let content = match (kind, &words[..]) {
        ("summary", []) => Content::Summary,
        ("judges", []) => Content::Judges,
        ("claim", ids @ [_, ..]) => Content::Claim(ids.iter().copied().map(String::from).collect()),
        ("chart", &[chart]) => Content::Chart(chart.to_owned()),
        ("category", &[category]) => Content::Category(category.to_owned()),
        ("table", &[id]) => Content::Table(id.to_owned()),
        ("value", _) => Content::Value(wanted(figure, &given, &words)?),
        ("badge", _) => {
            let wanted = wanted(figure, &given, &words)?;
            let file = super::badges::name(&wanted, figure);
            Content::Badge(wanted, file)
        }
        _ => return Err(malformed()),
    };
    Ok((content, given.get("name").copied().map(String::from)))
}

fn wanted(figure: &str, given: &BTreeMap<&str, &str>, flags: &[&str]) -> Result<Wanted> {
    if let Some(word) = flags.iter().find(|word| **word != PERCENT) {
        let key = word.split_once('=').map_or(*word, |(key, _)| key);
        let remedy = match KEYS.contains(&key) || key == PERCENT {
            true => format!("Write a key as in `tool=\"TOOL\"`, with no space around `=`, and `{PERCENT}` alone."),
            false => suggest(key, KEYS.into_iter().chain([PERCENT])),
        };
        return Err(Fatal::new(format!("this marker cannot take `{}`", excerpt(word, 40)), remedy));
    }
    let text = |key: &str| given.get(key).copied().map(String::from);
    let slice = match (given.get(CATEGORY), given.get("where").map(|pair| pair.split_once('='))) {
        (None, None) => Slice::All,
        (Some(category), None) => Slice::category(category),
        (None, Some(Some((tag, value)))) => Slice::Tagged { tag: tag.trim().into(), value: value.trim().into() },
        _ => {
            let remedy = "Give either `category=\"NAME\"` or `where=\"TAG=VALUE\"`.";
            return Err(Fatal::new("this marker does not name one value of one tag", remedy));
        }
    };
    let digits = given.get("digits").copied().map(PrintedFigure::digits).transpose()?;
    let column =
        PrintedFigure { label: text("label"), digits, ..PrintedFigure::of(figure.parse()?, !flags.is_empty()) };
    Ok(Wanted { column, tool: text("tool"), model: text("model"), slice })
}
