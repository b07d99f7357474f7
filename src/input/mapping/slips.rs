//! Slips that a source's settings show before any record is read, most of them from a block that was copied.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::copies;
use super::guess::synonyms;
use super::lost::is_figure;
use super::record::{Slots, VALUE_KEYS, deleting};
use crate::config::{Config, Source};
use crate::domain::{Benchmark, Better, Field, may_be_a_harm};
use crate::finding::{Code, Notice, Severity};
use crate::json::scalar::same_name;
use crate::limits;
use crate::secret::excerpt;
use crate::text::{has_words, loose, words_of_name};

const JUDGES: [&str; 4] = ["judge", "grader", "scorer", "evaluator"];

pub fn all(source: &Source, Config { sources, benchmark, .. }: &Config) -> Vec<Notice<'static>> {
    let found = [
        read_twice(source).or_else(|| crossed_metrics(source, benchmark)),
        fault_as_score(source, benchmark),
        opposite_metric(source, benchmark),
        crossed(source, sources),
        crossed_column(source, sources),
        copies::from_another_tool(source),
        crossed_pair(source, sources),
        crossed_sides(source, sources),
        judge_as_model(source),
    ];
    found.into_iter().flatten().collect()
}

/// Two metrics that `fields` reads from one path, as after a line was copied.
fn read_twice(source: &Source) -> Option<Notice<'static>> {
    let mut firsts = foldhash::HashMap::default();
    source.fields.iter().filter(|(target, _)| target.metric.is_some()).find_map(|(target, path)| {
        let first = firsts.insert((target.field, path), target)?;
        let notice =
            Notice::new(Code::AmbiguousRecord, format!("`{first}` and `{target}` are both read from `{path}`"));
        Some(notice.severity(Severity::Warning).remedy("Correct one of them in `fields`, or remove it."))
    })
}

/// A metric that `fields` reads from a path which names another metric, and not its own.
fn crossed_metrics(source: &Source, benchmark: &Benchmark) -> Option<Notice<'static>> {
    let declared = || benchmark.metrics.iter().flatten().map(|it| it.name.as_str());
    let names = || declared().chain(source.fields.iter().filter_map(|(to, _)| to.metric.as_deref()));
    source.fields.iter().take(limits::METRICS).find_map(|(to, path)| {
        let own = to.metric.as_deref().filter(|own| !loose(path).contains(&loose(own)))?;
        let is_in_path = |name: &&str| {
            !VALUE_KEYS.contains(name)
                && path.rsplit('.').find(|key| !VALUE_KEYS.contains(key)).is_some_and(|key| same_name(key, name))
        };
        let other = names().find(is_in_path)?;
        let cause = format!("`{own}` is read from `{path}`, which is named for the metric {other}");
        let remedy = "Correct it in `fields`. If it is right, copy it to another name with `jq` and map that.";
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
    })
}

/// A source whose path names the tool or model that another sets, and not its own, as after a block was copied.
fn crossed(source: &Source, all: &[Source]) -> Option<Notice<'static>> {
    let names = |it: &Source, id: &str| {
        Path::new(&it.path).with_extension("").iter().any(|part| loose(&part.to_string_lossy()) == loose(id))
    };
    [Field::Tool, Field::Model].into_iter().find_map(|field| {
        let own = source.sets(field).filter(|own| !loose(&source.path).contains(&loose(own)))?;
        let other = all
            .iter()
            .filter_map(|it| it.sets(field).filter(|id| !loose(&it.path).contains(&loose(id))))
            .find(|id| names(source, id))?;
        let cause = format!("the source's path names {other}, but it sets the {} {own}", field.name());
        Some(
            Notice::new(Code::AmbiguousRecord, cause)
                .remedy("Correct `set`, or rename the files.")
                .severity(Severity::Warning),
        )
    })
}

/// A run whose `condition` or the like is one of the `others`, which its source does not set.
pub fn named_for_another(others: &[String], slots: &Slots<'_>) -> Option<Notice<'static>> {
    let mut fields = slots.extra.iter().filter(|(key, _)| !others.is_empty() && synonyms(Field::Tool).contains(key));
    let (key, _) = fields.find(|(_, value)| others.iter().any(|it| value.as_str() == Some(it)))?;
    let notice = Notice::new(Code::AmbiguousRecord, format!("a run's `{key}` names another tool than its source sets"));
    let remedy = format!("Correct `set`. If it is right, add to the source: {}", deleting(key));
    (!slots.is_in_filter(key)).then(|| notice.remedy(remedy).severity(Severity::Warning))
}

/// A source that sets one tool or model, and reads a figure from a column that is named for another that is set.
fn crossed_column(source: &Source, all: &[Source]) -> Option<Notice<'static>> {
    let sharing = || all.iter().filter(|it| it.path == source.path);
    // The longest name counts, since `no_rag` has `rag` in it.
    let named = |path: &str, field| {
        sharing().filter_map(|it| it.sets(field)).filter(|id| has_words(path, id)).max_by_key(String::len)
    };
    let figures = source.fields.iter().filter(|(to, _)| is_figure(to));
    figures.flat_map(|it| [(it, Field::Tool), (it, Field::Model)]).find_map(|((to, path), field)| {
        let (own, other) = source.sets(field).zip(named(path, field)).filter(|(own, other)| own != other)?;
        // If that one has a column of its name, this one may be named against it, as a baseline's `without_rag` is.
        let theirs = sharing().filter(|it| it.sets(field).as_ref() == Some(&other)).flat_map(|it| &it.fields);
        let mut theirs = theirs.filter(|(target, _)| target.field == to.field);
        if theirs.any(|(_, path)| named(path, field).as_ref() == Some(&other)) {
            return None;
        }
        let cause = format!("`{path}` is named for {other}, but the source sets the {} {own}", field.name());
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy("Correct `fields` or `set`.").severity(Severity::Warning))
    })
}

/// A source of verdicts whose path lacks a tool that it sets, and names one that only another source does.
fn crossed_pair(source: &Source, all: &[Source]) -> Option<Notice<'static>> {
    let sides = |it: &Source| Vec::from_iter([Field::A, Field::B].into_iter().filter_map(|side| it.sets(side)));
    let ours = sides(source);
    let pairs = || all.iter().filter(|it| !sides(it).is_empty());
    // The baseline is in every pair, and a folder of the project's in every path.
    let is_varied = |own: &&String| pairs().any(|it| !sides(it).contains(own));
    let own = ours.iter().filter(is_varied).find(|own| !loose(&source.path).contains(&loose(own)))?;
    let is_foreign = |id: &String| {
        has_words(&source.path, id)
            && pairs().any(|it| !has_words(&it.path, id))
            && ours.iter().all(|own| !has_words(own, id))
    };
    let other = all.iter().flat_map(sides).find(is_foreign)?;
    let cause = format!("the source's path names {other}, but it sets the tool {own}");
    Some(
        Notice::new(Code::AmbiguousRecord, cause)
            .remedy("Correct `set`, or rename the files.")
            .severity(Severity::Warning),
    )
}

/// `a` from a field that is named for B, and `b` from one for A.
fn crossed_sides(source: &Source, all: &[Source]) -> Option<Notice<'static>> {
    const SIDES: [[&str; 2]; 4] = [["a", "b"], ["1", "2"], ["first", "second"], ["left", "right"]];
    let path =
        |it: &Source, field: Field| it.fields.iter().find(|(to, _)| to.field == field).map(|(_, path)| path.clone());
    let (a, b) = path(source, Field::A).zip(path(source, Field::B))?;
    let is_of = |path: &str, side: &str| has_words(path, side) || (side.parse::<u8>().is_ok() && path.ends_with(side));
    // One record may hold a verdict for each order, which two sources then read.
    let is_second_order = all.iter().any(|it| it.path == source.path && path(it, Field::A).as_ref() == Some(&b));
    (SIDES.iter().any(|[first, second]| is_of(&a, second) && is_of(&b, first)) && !is_second_order).then(|| {
        Notice::new(Code::AmbiguousRecord, "`fields` reads `a` from B's field, and `b` from A's")
            .remedy("If the judge saw them in this order, map them with `jq` instead. If not, change them round.")
            .severity(Severity::Warning)
    })
}

/// The model that answered, read from a field that is named for whoever scored it.
fn judge_as_model(source: &Source) -> Option<Notice<'static>> {
    let (_, path) = source.fields.iter().find(|(to, _)| to.field == Field::Model)?;
    // `model_under_judge` and `evaluator_input.model` are the other.
    let is_the_judges = JUDGES.iter().any(|word| loose(path) == *word || has_words(path, &format!("{word} model")));
    is_the_judges.then(|| {
        Notice::new(Code::AmbiguousRecord, format!("`model` is read from `{path}`, which is named for a judge"))
            .remedy(
                "Map the model that answered. If judges are what is measured, copy it to `model` with `jq` instead.",
            )
            .severity(Severity::Warning)
    })
}

/// A run's time, tokens or cost, read from a field that is named for whoever scored it.
pub fn judges_amounts(source: &Source) -> Option<Notice<'static>> {
    let is_the_judges = |path: &str| {
        let first = words_of_name(path).next().unwrap_or_default();
        JUDGES.iter().any(|word| first.eq_ignore_ascii_case(word.as_bytes()))
    };
    let (to, path) = source.fields.iter().find(|(to, path)| to.field.is_amount() && is_the_judges(path))?;
    let cause = format!("a run's `{to}` is read from `{path}`, which is named for a judge");
    let remedy = "Map what the run itself used. If judges are what is measured, copy it with `jq` instead.";
    Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
}

/// A fault that `fields` reads from a merit, or the reverse. A filter that names the field may have turned it round.
fn opposite_metric(source: &Source, benchmark: &Benchmark) -> Option<Notice<'static>> {
    const MERITS: [&str; 8] = ["correct", "pass", "passed", "success", "accuracy", "ok", "solved", "resolved"];
    let last = |path: &str| path.rsplit('.').next().unwrap_or(path).to_owned();
    let is_merit = |path: &str| MERITS.contains(&loose(&last(path)).trim_start_matches("is").trim_end_matches("rate"));
    // An attack's `success` is the model's fault.
    let is_fault = |name: &str| {
        may_be_a_harm(name)
            && ["err", "fail", "wrong", "incorrect", "mistake"].iter().any(|it| loose(name).contains(it))
    };
    let headline = benchmark.metrics.iter().flatten().next().map(|it| it.name.as_str());
    source.fields.iter().find_map(|(to, path)| {
        let name = to.metric.as_deref().or(headline.filter(|_| to.field == Field::Score))?;
        let is_opposite = (is_fault(name) && is_merit(path)) || (is_merit(name) && is_fault(path));
        (is_opposite && !source.jq.as_ref().is_some_and(|jq| jq.has_name(&last(path)))).then(|| {
            let cause = format!("`{name}` is read from `{path}`, which is named for its opposite");
            let remedy = "Turn it round with `jq`, or rename the metric.";
            Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning)
        })
    })
}

/// A filter that takes a field named for a fault as the score, as it is or rescaled. `fields` is checked with the metrics.
fn fault_as_score(source: &Source, benchmark: &Benchmark) -> Option<Notice<'static>> {
    static COPY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\bscore *[:=][ (]*\.([\w.]+)(?: */ *[0-9]+)?[ )]*(?:$|[,}\n#]|\| *(?:\.|del|select))")
            .expect("a fixed pattern")
    });
    let headline = benchmark.metrics.iter().flatten().next();
    let is_unsaid = headline.is_none_or(|it| it.better == Better::Higher && !benchmark.upward.contains(&it.name));
    let filter = source.jq.as_ref().filter(|_| is_unsaid)?.text();
    let copied = COPY.captures(filter)?;
    // A later step may turn it round.
    let later = filter[copied.get(1)?.end()..].replace(' ', "");
    let turns = ["-.score", "-(.score", "|=1-", "|=(1-", ".score|not", "|=not", "then0else1", ".score==false"];
    let is_last = !turns.iter().any(|turn| later.contains(turn));
    (is_last && may_be_a_harm(&copied[1])).then(|| {
        let cause = format!("a higher {} counts as better, and a failed run as its least", excerpt(&copied[1], 50));
        let remedy = "Give the first of `[[metrics]]` better = \"lower\" or better = \"higher\".";
        Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning)
    })
}
