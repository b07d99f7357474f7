//! Slips that a filter's text shows where it only copies a field, which `fields` would be checked for too.

use std::sync::LazyLock;

use regex::Regex;

use crate::config::Source;
use crate::domain::Unit;
use crate::finding::{Code, Notice, Part, Severity};
use crate::secret::excerpt;
use crate::text::has_words;

/// One of our figures, set to a field as it is.
static COPY: LazyLock<Regex> = LazyLock::new(|| {
    let figure = r#"\b(score|latency_ms|tokens|cost_usd)"? *(?::|=|//=) *\.([\w.]+)"#;
    Regex::new(&format!(r"{figure}\s*(?:$|[,}}#]|\|\s*(?:\.|del|select))")).expect("a fixed pattern")
});
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let figure = r#"(?:^|[^\w\])".])\.(score|latency_ms|tokens|cost_usd)\b"#;
    Regex::new(&format!(r"{figure}(?:\s*((?:[-+*/|]|//)?=)[^=])?")).expect("a fixed pattern")
});
/// An object with none inside it.
static OBJECT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{[^{}]*\}(?:\s*\+\s*\{[^{}]*\})?").expect("a fixed pattern"));
static TOOL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\btool"? *: *"([^"\\]+)""#).expect("a fixed pattern"));

/// Each figure's name, and the path that it is copied from.
fn copies(text: &str) -> impl Iterator<Item = (&str, &str)> {
    COPY.captures_iter(text).map(|found| found.extract()).map(|(_, [figure, path])| (figure, path))
}

/// Each mention of one of our figures at the top of the record, with the operator that sets it, if any.
fn mentions(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    MENTION.captures_iter(text).filter_map(|found| Some((found.get(1)?.as_str(), found.get(2).map(|it| it.as_str()))))
}

/// The copies whose figure is not set again, as by adding to it.
pub fn final_copies(text: &str) -> impl Iterator<Item = (&str, &str)> {
    COPY.captures_iter(text).filter_map(|found| {
        let (figure, path) = (found.get(1)?.as_str(), found.get(2)?);
        let is_set_again = mentions(&text[path.end()..]).any(|(name, operator)| name == figure && operator.is_some());
        (!is_set_again).then_some((figure, path.as_str()))
    })
}

/// A figure that the filter works out, and that `fields` then reads from elsewhere.
pub fn overridden(source: &Source) -> Option<Notice<'static>> {
    let all = Vec::from_iter(mentions(source.jq.as_ref()?.text()));
    // One that the filter goes on to read is a step on its way. `|=` only converts, and may be within an object.
    let mut set = all
        .iter()
        .enumerate()
        .filter(|&(at, it)| it.1.is_some_and(|it| it != "|=") && !all[at..].contains(&(it.0, None)));
    let (figure, path) = set.find_map(|(_, &(figure, _))| {
        let is_read = |path: &str| path.split(" + ").any(|part| part.split('.').next() == Some(figure));
        let (_, path) =
            source.fields.iter().find(|(to, _)| to.metric.is_none() && to.field.stored_as().name() == figure)?;
        source.fields.iter().all(|(_, path)| !is_read(path)).then_some((figure, path))
    })?;
    let cause = format!("the source's `jq` filter sets `{figure}`, but `fields` reads it from `{path}` instead");
    let notice = Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning);
    Some(Notice { part: Part::parse(figure), ..notice }.remedy("Take it out of the one that is wrong."))
}

/// A latency in seconds, in a filter that converts nothing.
pub fn in_seconds(source: &Source) -> Option<Notice<'static>> {
    let filter = source.jq.as_ref()?.text();
    let is_unconverted = !filter.split(|c: char| !c.is_alphanumeric()).any(|word| ["1000", "1e3"].contains(&word));
    let (_, path) = copies(filter).find(|&(figure, path)| {
        figure == "latency_ms" && is_unconverted && Unit::of_name(path) == Some(Unit::Seconds)
    })?;
    let cause = format!("the source's `jq` filter copies `{}` to `latency_ms`, in another unit", excerpt(path, 50));
    let remedy = "Multiply it by 1000 there. If the name is wrong, write it as `(.NAME * 1)`.";
    Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning).part(Part::LATENCY))
}

/// With an object for each tool: one that takes a figure from a column that is named for another.
pub fn from_another_tool(source: &Source) -> Option<Notice<'static>> {
    let objects = OBJECT.find_iter(source.jq.as_ref()?.text()).map(|it| it.as_str());
    let arms = Vec::from_iter(objects.filter_map(|it| Some((TOOL.captures(it)?.get(1)?.as_str(), it))).take(100));
    // The longest name counts, since `no_rag` has `rag` in it.
    let named =
        |path: &str| arms.iter().map(|(tool, _)| *tool).filter(|tool| has_words(path, tool)).max_by_key(|it| it.len());
    let mut all = arms.iter().flat_map(|&(tool, object)| copies(object).map(move |copy| (tool, copy)));
    all.find_map(|(own, (figure, path))| {
        // A baseline's column may be named against a tool, as `without_rag` is.
        let is_negated = |name: &str| ["no", "without", "non"].iter().any(|word| has_words(name, word));
        let other = named(path).filter(|other| *other != own && is_negated(path) == is_negated(other))?;
        // If that one has another column of its name, this one is no copy of it.
        let mut theirs = arms.iter().filter(|(tool, _)| *tool == other).flat_map(|(_, object)| copies(object));
        if theirs.any(|it| it.0 == figure && it.1 != path && named(it.1) == Some(other)) {
            return None;
        }
        let [own, path] = [own, path].map(|it| excerpt(it, 50));
        let cause =
            format!("the source's `jq` filter gives {own} the `{figure}` in `{path}`, which is named for another tool");
        let remedy = "Correct the filter. If it is right, write it as `(.NAME)`.";
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
    })
}
