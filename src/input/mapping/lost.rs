//! What a source's `fields` would lose in silence, or read otherwise than another source's.

use std::collections::BTreeMap;

use super::copies::final_copies;
use super::record::{Slots, deleting_path, is_error};
use crate::config::{Combined, Source, Target};
use crate::domain::{Benchmark, Field, Status, ValueKind};
use crate::finding::{Code, Notice, Part, Severity};
use crate::json::{Json, scalar};
use crate::text::{has_words, loose};

const SIGNS: [Field; 6] =
    [Field::Error, Field::Status, Field::Cached, Field::Cold, Field::ModelVersion, Field::ToolVersion];

pub fn is_figure(to: &Target) -> bool {
    matches!(to.field, Field::Score | Field::Scores) || to.field.is_amount()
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

/// A part that `fields` reads or a filter copies as the whole, with nothing in print to say so.
pub fn only_a_part(source: &Source, benchmark: &Benchmark) -> Option<Notice<'static>> {
    let copied = source.jq.iter().flat_map(|jq| final_copies(jq.text()));
    let copied = copied.filter_map(|(figure, path)| Some((Field::exact(figure)?, path)));
    source.fields.iter().map(|(to, path)| (to.field, path.as_str())).chain(copied).find_map(|(field, path)| {
        let half = match ["input", "prompt", "output", "completion"].map(|word| loose(path).contains(word)) {
            _ if has_words(path, "tool") || !matches!(part_of_tokens(path), Some("in" | "out")) => None,
            [false, false, ..] => Some("output"),
            [.., false, false] => Some("input"),
            _ => None,
        };
        let remedy = match (field, half) {
            (Field::Tokens, Some(half)) if benchmark.token_label.is_none() => {
                format!("Read their total, or say which they are: under `[tokens]`, label = \"{half} tokens\"")
            }
            (Field::LatencyMs | Field::LatencyS, _) if has_words(path, "ttft") || has_words(path, "first token") => {
                "Read the run's whole time, and declare this one in `[[measures]]`.".to_owned()
            }
            _ => return None,
        };
        let name = field.stored_as().name();
        let notice =
            Notice::new(Code::AmbiguousRecord, format!("`{name}` is read from `{path}`, which is only a part of it"));
        Some(Notice { part: Part::parse(name), ..notice }.remedy(remedy).severity(Severity::Warning))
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

/// The paths from which other sources read how a run went or what it was run on, while this one has no word on either.
pub fn further_signs<'c>(source: &'c Source, all: &'c [Source]) -> Vec<(Field, &'c str)> {
    let is_unsaid = |(to, path): &&(Target, String)| {
        Field::named(path).is_none_or(|it| it != to.field && it.kind() != ValueKind::Id)
            && source.fields.iter().all(|(own, ours)| own.field != to.field && ours != path)
            && source.set.iter().all(|(own, _)| own.field != to.field)
            && !source.jq.as_ref().is_some_and(|jq| jq.has_name(path.rsplit('.').next().unwrap_or(path)))
    };
    let theirs = all.iter().flat_map(|other| &other.fields).filter(|(to, _)| SIGNS.contains(&to.field));
    let mut further = Vec::from_iter(theirs.filter(is_unsaid).map(|(to, path)| (to.field, path.as_str())));
    further.sort_by_key(|&(field, path)| (field.name(), path));
    further.dedup();
    further
}

/// For a run that has one of [`further_signs`], with something to tell.
pub fn sign_left_out((field, path): (Field, &str), raw: &Json<'_>, slots: &Slots<'_>) -> Option<Notice<'static>> {
    let value = raw.get(path).or_else(|| raw.path(path))?;
    let has_failed = slots.says_failed() || slots.get(Field::Error).is_some_and(is_error);
    let tells = match field {
        Field::Error => is_error(value) && !has_failed,
        Field::Status => value.as_str().and_then(Status::parse).is_some_and(|it| it != Status::Ok) && !has_failed,
        Field::Cached | Field::Cold => scalar::boolean(value) == Some(true) && slots.get(field).is_none(),
        _ => scalar::id(value).is_some() && slots.get(field).is_none(),
    };
    tells.then(|| {
        let (name, deleting) = (field.name(), deleting_path(path));
        let cause = format!("`{path}` is read as `{name}` in another source, but not in this one");
        let remedy = format!(
            "Add {name} = {path:?} to this source's `fields`. If it means something else here, add: {deleting}"
        );
        let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
        Notice { part: Part::parse(name), ..notice }
    })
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
    // So may each judge, and the reference.
    let others = all.iter().filter(|other| {
        other.sets(Field::Judge).zip(source.sets(Field::Judge)).is_none_or(|(theirs, ours)| theirs == ours)
    });
    let others = others.filter(|other| other.path != source.path || !is_another_column(other));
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
