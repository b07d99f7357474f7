//! What a source's `fields` would lose in silence, or read otherwise than another source's.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::config::{Combined, Source, Target};
use crate::domain::{Benchmark, Better, Field, ValueKind, may_be_a_harm};
use crate::finding::{Code, Notice, Part, Severity};
use crate::json::{Json, scalar};
use crate::secret::excerpt;
use crate::text::{loose, words_of_name};

/// Two metrics that `fields` reads from one path, as after a line was copied.
pub fn read_twice(source: &Source) -> Option<Notice<'static>> {
    let mut firsts = foldhash::HashMap::default();
    source.fields.iter().filter(|(target, _)| target.metric.is_some()).find_map(|(target, path)| {
        let first = firsts.insert((target.field, path), target)?;
        let notice =
            Notice::new(Code::AmbiguousRecord, format!("`{first}` and `{target}` are both read from `{path}`"));
        Some(notice.severity(Severity::Warning).remedy("Correct one of them in `fields`, or remove it."))
    })
}

/// A source whose path names the tool or model that another sets, and not its own, as after a block was copied.
pub fn crossed(source: &Source, all: &[Source]) -> Option<Notice<'static>> {
    let names = |it: &Source, id: &str| {
        Path::new(&it.path).with_extension("").iter().any(|part| loose(&part.to_string_lossy()) == loose(id))
    };
    [Field::Tool, Field::Model].into_iter().find_map(|field| {
        let own = set_id(source, field).filter(|own| !loose(&source.path).contains(&loose(own)))?;
        let other = all
            .iter()
            .filter_map(|it| set_id(it, field).filter(|id| !loose(&it.path).contains(&loose(id))))
            .find(|id| names(source, id))?;
        let cause = format!("the source's path names {other}, but it sets the {} {own}", field.name());
        Some(
            Notice::new(Code::AmbiguousRecord, cause)
                .remedy("Correct `set`, or rename the files.")
                .severity(Severity::Warning),
        )
    })
}

/// A source that sets one tool or model, and reads a figure from a column that is named for another that is set.
pub fn crossed_column(source: &Source, all: &[Source]) -> Option<Notice<'static>> {
    let names = |path: &str, id: &str| {
        let words = |text: &str| Vec::from_iter(words_of_name(text).map(<[u8]>::to_ascii_lowercase));
        let (path, id) = (words(path), words(id));
        !id.is_empty() && path.windows(id.len()).any(|part| part == id)
    };
    let figures = source.fields.iter().filter(|(to, _)| is_figure(to));
    figures.flat_map(|it| [(it, Field::Tool), (it, Field::Model)]).find_map(|((to, path), field)| {
        let own = set_id(source, field).filter(|own| !names(path, own))?;
        // One that reads it from a column of its own name leaves this one free, as `rag` does `no_rag_score`.
        let has_its_own =
            |it: &Source, id: &str| it.fields.iter().any(|(other, path)| other.field == to.field && names(path, id));
        let others = all.iter().filter(|it| it.path == source.path);
        let mut others = others.filter_map(|it| set_id(it, field).filter(|id| !has_its_own(it, id)));
        let other = others.find(|id| names(path, id))?;
        let cause = format!("`{path}` is named for {other}, but the source sets the {} {own}", field.name());
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy("Correct `fields` or `set`.").severity(Severity::Warning))
    })
}

/// A filter that takes a field named for a fault as the score, as it is or rescaled. `fields` is checked with the metrics.
pub fn fault_as_score(source: &Source, benchmark: &Benchmark) -> Option<Notice<'static>> {
    static COPY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\bscore *[:=][ (]*\.([\w.]+)(?: */ *[0-9]+)?[ )]*(?:$|[,}\n]|\| *\.)").expect("a fixed pattern")
    });
    let headline = benchmark.metrics.iter().flatten().next();
    let is_unsaid = headline.is_none_or(|it| it.better == Better::Higher && !benchmark.upward.contains(&it.name));
    let copied = COPY.captures(source.jq.as_ref().filter(|_| is_unsaid)?.text())?;
    may_be_a_harm(&copied[1]).then(|| {
        let cause = format!("a higher {} counts as better, and a failed run as its least", excerpt(&copied[1], 50));
        let remedy = "Give the first of `[[metrics]]` better = \"lower\" or better = \"higher\".";
        Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning)
    })
}

fn set_id(source: &Source, field: Field) -> Option<String> {
    Some(scalar::id(&source.set.iter().find(|(to, _)| to.field == field)?.1)?.into_owned())
}

pub fn is_figure(to: &Target) -> bool {
    matches!(to.field, Field::Score | Field::Scores) || to.field.is_amount()
}

/// `a` from a field that is named for B, and `b` from one for A.
pub fn crossed_sides(source: &Source) -> Option<Notice<'static>> {
    let is_from = |field: Field, side: &[u8]| {
        let mut paths = source.fields.iter().filter(|(to, _)| to.field == field);
        paths.any(|(_, path)| words_of_name(path).any(|word| word.eq_ignore_ascii_case(side)))
    };
    (is_from(Field::A, b"b") && is_from(Field::B, b"a")).then(|| {
        Notice::new(Code::AmbiguousRecord, "`fields` reads `a` from B's field, and `b` from A's")
            .remedy("Change them round. If the judge saw them so, map them with `jq` instead.")
            .severity(Severity::Warning)
    })
}

/// A sum that has a whole among its parts, beside what that counts already.
pub fn counted_twice(source: &Source) -> Option<Notice<'static>> {
    let parent = |path: &str| path.rsplit_once('.').map(|(parent, _)| parent.to_owned());
    let is_within = |part: &str, whole: &str| {
        let is_a_side = matches!(part_of_tokens(part), Some("in" | "out")) && parent(part) == parent(whole);
        (is_a_side && part_of_tokens(whole) == Some("all")) || part.starts_with(&format!("{whole}_details."))
    };
    source.shape.combined.iter().filter(|it| it.field.is_amount()).find_map(|sum| {
        let mut pairs = sum.parts.iter().flat_map(|part| sum.parts.iter().map(move |whole| (part, whole)));
        let ((part, whole), name) = (pairs.find(|(part, whole)| is_within(part, whole))?, sum.field.stored_as().name());
        let notice = Notice::new(
            Code::AmbiguousRecord,
            format!("`{name}` adds `{part}` to `{whole}`, which may count it already"),
        )
        .remedy("List either the total or its parts. If the total leaves that out, add them with `jq` instead.");
        Some(Notice { part: Part::parse(name), ..notice }.severity(Severity::Warning))
    })
}

/// The parts that another source adds to an amount, beside all those that this one does.
pub fn further_parts<'c>(source: &'c Source, all: &'c [Source]) -> Vec<(Field, &'c str)> {
    let is_amount = |it: &&Combined| it.field.is_amount();
    let mut further = Vec::new();
    for Combined { field, parts, .. } in all.iter().flat_map(|other| &other.shape.combined).filter(is_amount) {
        let Some((_, own)) = source.fields.iter().find(|(target, _)| target.field == *field) else { continue };
        let own = Vec::from_iter(own.split(" + "));
        if own.iter().all(|it| parts.iter().any(|part| part == it)) {
            further.extend(parts.iter().map(|part| (*field, part.as_str())).filter(|(_, part)| !own.contains(part)));
        }
    }
    further.sort_by_key(|&(field, part)| (field.name(), part));
    further.dedup();
    further
}

/// For a record that has one of [`further_parts`].
pub fn part_left_out((field, part): (Field, &str), raw: &Json<'_>) -> Option<Notice<'static>> {
    scalar::typed(raw.path(part)?.clone()).as_f64().filter(|&amount| amount > 0.0)?;
    let (name, deleting) = (field.stored_as().name(), deleting_path(part));
    let notice = Notice::new(
        Code::AmbiguousRecord,
        format!("`{part}` counts towards `{name}` in another source, but not in this one"),
    )
    .remedy(format!("List the same parts in both. If it is not to count here, add to the source: {deleting}"));
    Some(Notice { part: Part::parse(name), ..notice }.severity(Severity::Warning))
}

/// For each score or amount that another source reads from another path: this source's path, and the other's.
pub fn rival_paths<'c>(source: &'c Source, all: &'c [Source]) -> Vec<(&'c Target, [String; 2])> {
    // Sources of one file may each take their own tool's columns.
    let tools = |it: &'c Source| it.fields.iter().find(|(to, _)| to.field == Field::Tool).map(|(_, path)| path);
    let is_another_column = |it: &'c Source| {
        !it.set.is_empty()
            || tools(it) != tools(source)
            || it.jq.as_ref().is_some_and(|jq| jq.text().replace(' ', "").contains(".tool=\""))
    };
    let others = all.iter().filter(|other| other.path != source.path || !is_another_column(other));
    let mut rivals = BTreeMap::new();
    for (target, theirs) in others.flat_map(|other| &other.fields).filter(|(to, _)| is_figure(to)) {
        let name = target.to_string();
        let own = match source.fields.iter().find(|(to, _)| to.to_string() == name) {
            Some((_, path)) => path.clone(),
            // It has a way of its own to that figure, or to that path.
            None if source.jq.as_ref().is_some_and(|jq| jq.has_name(theirs.rsplit('.').next().unwrap_or(theirs))) => {
                continue;
            }
            None if source
                .fields
                .iter()
                .any(|(to, path)| path == theirs || to.field.stored_as() == target.field.stored_as()) =>
            {
                continue;
            }
            None => name.clone(),
        };
        if own.split(" + ").all(|part| part != theirs) {
            rivals.insert((name, theirs), (target, [own, theirs.clone()]));
        }
    }
    rivals.into_values().collect()
}

/// For a record that has both of [`rival_paths`], with different numbers, or where their names tell of different tokens.
pub fn read_otherwise((target, paths): &(&Target, [String; 2]), raw: &Json<'_>) -> Option<Notice<'static>> {
    let number = |path: &str| {
        let value = raw.path(path)?;
        scalar::typed(value.clone()).as_f64().or(scalar::boolean(value).map(f64::from))
    };
    let [own, other] = paths.each_ref().map(String::as_str);
    let (cause, remedy) = match (number(own)?, number(other), [own, other].map(part_of_tokens)) {
        (ours, Some(theirs), _) if ours != theirs => (
            format!("`{target}` is read from `{own}`, but in another source from `{other}`, which this has too"),
            format!(
                "Read the same field in both. If they are not the same thing, add to the source: {}",
                deleting_path(other)
            ),
        ),
        (_, None, [Some(ours), Some(theirs)]) if ours != theirs && target.field.kind() == ValueKind::Count => (
            format!("`{target}` is read from `{own}`, but in another source from `{other}`, which counts others"),
            format!("Count the same in both. If they do, read it with `jq` instead: .{target} = .{own}"),
        ),
        _ => return None,
    };
    let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
    Some(Notice { part: Part::parse(target.field.stored_as().name()), ..notice })
}

/// Which tokens a path's last key says that it counts or prices.
fn part_of_tokens(path: &str) -> Option<&'static str> {
    let key = loose(path.rsplit('.').next().filter(|_| !path.contains(" + "))?);
    let parts = [("output", "out"), ("completion", "out"), ("input", "in"), ("prompt", "in")];
    let is_total = ["tokens", "token", "count", "used", "num", "cost", "usd"]
        .iter()
        .fold(key.clone(), |rest, word| rest.replace(word, ""))
        == "total";
    parts.iter().find(|(word, _)| key.contains(word)).map(|(_, part)| *part).or(is_total.then_some("all"))
}

/// A table has a dotted path as one key.
fn deleting_path(path: &str) -> String {
    let nested = String::from_iter(path.split('.').map(|key| format!("[{key:?}]")));
    let flat = if path.contains('.') { format!(", .[{path:?}]") } else { String::new() };
    format!("jq = 'del(.{nested}{flat})'")
}
