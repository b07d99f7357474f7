//! Runs whose latency, tokens or cost may not be what they are read as.

use super::ambiguity::disagreeing;
use super::builder::Builder;
use super::failure::is_among;
use super::values::{self, Entry, ambiguous, deleting_path};
use super::{IS_TRUE, scorer};
use crate::domain::{Field, Status, Timeouts, Unit, ValueKind};
use crate::finding::{Notice, Part, Severity};
use crate::input::mapping::guess::synonyms;
use crate::json::{Json, scalar, time};
use crate::secret::excerpt;
use crate::text::{loose, words_of_name};

pub fn doubts(builder: &Builder<'_, '_>, status: Option<Status>) -> Vec<Notice<'static>> {
    let mut all = rival_amounts(builder, status);
    all.extend(latency_in_another_unit(builder).or_else(|| longer_than_its_run(builder)));
    all.extend(two_kinds_of_time(builder));
    all.extend(limit_in_seconds(builder, status));
    if builder.slots.has_mappings() {
        all.extend(named_otherwise(builder).chain(from_the_opposite(builder)).chain(in_another_currency(builder)));
    }
    all.extend(cached_by_another_name(builder));
    all.extend(
        above_their_total(builder).or_else(|| without_the_cache(builder)).or_else(|| short_of_their_usage(builder)),
    );
    all
}

/// From the run's start to its end.
fn micros_of(builder: &Builder<'_, '_>) -> Option<i64> {
    match [Field::StartedAt, Field::CompletedAt].map(|field| builder.record.get(field).int()) {
        [Some(start), Some(end)] => end.checked_sub(start),
        _ => time::span_within_a_day(builder.entry(Field::StartedAt)?.1, builder.entry(Field::CompletedAt)?.1),
    }
}

/// A latency that its run's start and end show to be a thousand times too small or too large.
fn latency_in_another_unit(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    // A harness's reader knows its unit.
    let record = Some(&*builder.record).filter(|_| !builder.conventions.from_harness)?;
    let micros = micros_of(builder)?;
    let (took, span) = (record.get(Field::LatencyMs).float()?, micros as f64 / 1e3);
    // Times may be given to the second. A latency may leave out waiting, so only a close fit shows the unit.
    let slack = if span < 2e3 { span / 100.0 } else { 1e3 };
    let fits = |ms: f64| (100.0..12e4).contains(&span) && (ms - span).abs() <= slack;
    ((fits(took * 1e3) && took % 1.0 != 0.0) || fits(took / 1e3)).then(|| {
        let remedy = format!(
            "Map a time in seconds to `latency_s`, and one in milliseconds to `latency_ms`, with `fields`. {}",
            if_right(builder)
        );
        let notice = ambiguous("a latency is out by a factor of 1,000 from its run's start and end".to_owned());
        notice.remedy(remedy).part(Part::LATENCY).severity(Severity::Warning)
    })
}

fn if_right(builder: &Builder<'_, '_>) -> String {
    let end = builder.entry(Field::CompletedAt).map(|entry| scorer::paths(entry, &[], builder.slots).1);
    format!("If the latency is right, add to the source: jq = 'del(.{})'", end.unwrap_or_default())
}

/// As when a timer is started once for all the runs. A replay may keep the latency that it first had.
fn longer_than_its_run(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let is_replayed = builder.entry(Field::Cached).is_some_and(|it| matches!(values::cached(it), Ok(Some(true))));
    let record = Some(&*builder.record).filter(|_| !is_replayed)?;
    let micros = micros_of(builder)?;
    // Times may be given to the second or the minute.
    let (span, slack) = (micros as f64 / 1e3, if micros % 60_000_000 == 0 { 6e4 } else { 1e3 });
    (span > 0.0 && record.get(Field::LatencyMs).float()? > 2.0 * span + slack).then(|| {
        let remedy = format!("Time each run by itself. {}", if_right(builder));
        let notice = ambiguous("a latency is over twice the time from its run's start to its end".to_owned());
        notice.remedy(remedy).part(Part::LATENCY).severity(Severity::Warning)
    })
}

/// Where other runs get their latency from their times, a run whose own is under half of its times measures less.
fn two_kinds_of_time(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let record = Some(&*builder.record).filter(|_| builder.conventions.latency_from_times)?;
    let micros = micros_of(builder)?;
    // Times may be given to the second.
    (2.0 * record.get(Field::LatencyMs).float()? < micros as f64 / 1e3 - 1e3).then(|| {
        let remedy = "Take `latency_from_times` out of the source. To time every run by its start and end, map no \
            latency in `fields`, and add: jq = 'del(.latency_ms, .latency_s)'";
        let notice = ambiguous(
            "a run's own latency is under half of its start to its end, from which the source takes a missing one"
                .to_owned(),
        );
        notice.remedy(remedy).part(Part::LATENCY).severity(Severity::Warning)
    })
}

/// A timeout whose latency is the time limit, but in seconds.
fn limit_in_seconds(builder: &Builder<'_, '_>, status: Option<Status>) -> Option<Notice<'static>> {
    let limit = builder.conventions.timeout_ms.filter(|_| status == Some(Status::Timeout))?;
    (limit..limit * 1.02).contains(&(builder.record.get(Field::LatencyMs).float()? * 1e3)).then(|| {
        let remedy =
            "If it is in seconds, add to the source: jq = 'if .status == \"timeout\" then .latency_ms *= 1000 end'";
        let notice = ambiguous("a timeout's latency is a thousandth of the time limit".to_owned());
        notice.remedy(remedy).part(Part::LATENCY).severity(Severity::Warning)
    })
}

/// A latency or cost that `fields` takes from a name which ends in another unit. A filter that names it may have
/// converted it.
fn named_otherwise(builder: &Builder<'_, '_>) -> impl Iterator<Item = Notice<'static>> {
    let slots = builder.slots;
    // In `seconds.total`, the key above names it.
    let unit_of = |path: &str| {
        let above = path.rsplit('.').nth(1).filter(|key| !["min", "second"].contains(key));
        Unit::of_name(path).or_else(|| Unit::of_name(above?))
    };
    let misread = move |(field, unit, part): (Field, Unit, &str)| {
        let entry = builder.entry(field).filter(|_| slots.mapped.contains(field));
        let (key, _) = entry.filter(|(_, value)| values::duration(field, value).is_none())?;
        let is_other =
            |name: &&str| unit_of(name).is_some_and(|it| it.is_at_odds_with(&unit)) && !slots.is_in_filter(name);
        let name = key.split(" + ").find(is_other)?;
        let remedy = match unit_of(name).filter(|_| name == key) {
            Some(Unit::Seconds) => format!("Write latency_s = {key:?} among its `fields`."),
            Some(Unit::Milliseconds) => format!("Write latency_ms = {key:?} among its `fields`."),
            _ => format!("Convert it with `jq`, to the unit of `{}`.", field.name()),
        };
        let notice = ambiguous(format!("`{name}` is read in another unit than its name gives"));
        let notice = notice.remedy(format!("{remedy} If the name is wrong, add: jq = '. # {name}'"));
        Some(notice.part(Part::parse(part)?).severity(Severity::Warning))
    };
    let read = [
        (Field::LatencyMs, Unit::Milliseconds, "latency_ms"),
        (Field::LatencyS, Unit::Seconds, "latency_ms"),
        (Field::CostUsd, Unit::Dollars, "cost_usd"),
    ];
    read.into_iter().filter_map(misread)
}

/// A flag that `fields` takes from one that is named for its opposite. A filter that names it may have turned it.
fn from_the_opposite(builder: &Builder<'_, '_>) -> impl Iterator<Item = Notice<'static>> {
    // For each: the words of its opposite, and those that take them back, as in `warm_up` and `hit_or_miss`.
    const OPPOSITES: [(Field, &[&str], &[&str]); 3] = [
        (Field::Cold, &["warm", "warmed"], &["cold", "up", "not"]),
        (Field::Cached, &["miss", "missed", "uncached", "fresh"], &["hit", "not"]),
        (Field::TokensApproximate, &["exact"], &["not"]),
    ];
    let slots = builder.slots;
    OPPOSITES.into_iter().filter(|(field, ..)| slots.mapped.contains(*field)).filter_map(|(field, against, unless)| {
        let entry @ (key, _) = slots.entry(field).filter(|(_, value)| scalar::boolean(value).is_some())?;
        let has = |list: &[&str]| words_of_name(key).any(|word| is_among(word, list));
        (has(against) && !has(unless) && !slots.is_in_filter(key)).then(|| {
            let (name, key, path) = (field.name(), excerpt(key, 50), scorer::paths(entry, &[], slots).1);
            let notice = ambiguous(format!("`{name}` is read from `{key}`, which is named for its opposite"));
            let remedy = format!(
                "Turn it round in the source: jq = '.{path} |= if . == null then . else {IS_TRUE} | not end' \
                 If the name is wrong, add: jq = '. # {key}'"
            );
            Notice { part: Part::parse(name), ..notice }.remedy(remedy).severity(Severity::Warning)
        })
    })
}

/// A cost that `fields` takes from beside another `currency`. A filter that names either may have converted it.
fn in_another_currency(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let slots = builder.slots;
    let (path, _) = builder.entry(Field::CostUsd).filter(|_| slots.mapped.contains(Field::CostUsd))?;
    let is_dollars = |name: &str| ["usd", "dollar", "$"].iter().any(|it| name.to_lowercase().contains(it));
    let is_other = |(key, value): &Entry<'_>| {
        loose(key).strip_suffix("currency").is_some_and(|rest| !rest.ends_with("con"))
            && value.as_str().is_some_and(|it| !values::is_blank(it) && !is_dollars(it))
    };
    let (key, _) = slots.extra.iter().copied().chain(slots.beside(path)).find(is_other)?;
    (!is_dollars(path) && !slots.is_in_filter(path) && !slots.is_in_filter(key)).then(|| {
        let (path, key) = (excerpt(path, 50), excerpt(key, 50));
        let notice = ambiguous(format!("`{path}` is read as dollars, though `{key}` names another currency"));
        let remedy = format!(
            "Convert it with `jq`, or declare it in `[[measures]]` with its own `unit`. If it is in dollars, add to \
             the source: jq = '. # {key}'"
        );
        Notice { part: Part::parse(Field::CostUsd.name()), ..notice }.remedy(remedy).severity(Severity::Warning)
    })
}

/// A sum of tokens that passes the record's own total. The APIs that use these words leave nothing out of theirs.
fn above_their_total(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (slots, (sum, _)) = (builder.slots, builder.entry(Field::Tokens)?);
    let (first, others) =
        sum.split_once(" + ").filter(|_| ["prompt", "reasoning", "cached_"].iter().any(|it| sum.contains(it)))?;
    // Several calls each have a total of their own.
    let parent = |part: &str| part.rsplit_once('.').map(|(parent, _)| parent.to_owned());
    if others.split(" + ").any(|part| parent(part) != parent(first)) {
        return None;
    }
    let is_total = |(key, _): &Entry<'_>| matches!(&*loose(key), "totaltokens" | "totaltokencount");
    let (key, total) = if first.contains('.') {
        slots.beside(first).find(is_total)
    } else {
        slots.extra.iter().copied().find(is_total)
    }?;
    let total = values::number(key, total, builder.conventions.decimal, true).ok()?;
    (builder.record.get(Field::Tokens).float()? > total && total > 0.0 && !slots.is_in_filter(key)).then(|| {
        let notice = ambiguous(format!("the parts of `tokens` add up to more than `{key}`, so one may count twice"));
        let remedy = format!("Leave out a part that another holds. If the sum is right, add: jq = '. # {key}'");
        Notice { part: Part::parse(Field::Tokens.name()), ..notice }.remedy(remedy).severity(Severity::Warning)
    })
}

/// `tokens` that the record's `usage` shows to be a part, however they were worked out.
fn short_of_their_usage(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    const FURTHER: [&str; 2] = ["cache_read_input_tokens", "cache_creation_input_tokens"];
    let slots = builder.slots;
    let (_, usage) =
        slots.extra.iter().find(|(key, _)| *key == "usage").filter(|_| !builder.conventions.has_token_label)?;
    let count = |names: &[&str]| names.iter().find_map(|name| usage.at(name).as_f64()).filter(|count| *count > 0.0);
    let (input, output) = (count(&["input_tokens", "prompt_tokens"])?, count(&["output_tokens", "completion_tokens"])?);
    let tokens = builder.record.get(Field::Tokens).float()?;
    // A mapping or a filter that takes the output alone has a caution of its own.
    let (cause, label) = if tokens == output && !slots.mapped.contains(Field::Tokens) && !slots.is_in_filter("usage") {
        ("are only its output".to_owned(), "output tokens")
    } else {
        // `prompt_tokens` hold those of the cache. So may an input that has room for them, and that a total agrees with.
        let is_held = |cached: f64| {
            count(&["prompt_tokens"]).is_some() || (cached <= input && count(&["total_tokens"]) == Some(tokens))
        };
        let cached = FURTHER.into_iter().find(|key| count(&[key]).is_some_and(|cached| !is_held(cached)));
        let key = cached.or((count(&["total_tokens"]) > Some(tokens)).then_some("total_tokens"));
        let key = key.filter(|key| tokens == input + output && !slots.is_in_filter(key))?;
        (format!("take no account of `{key}`"), "input and output tokens")
    };
    let remedy = format!("Read their total, or say which they are: under `[tokens]`, label = {label:?}");
    let notice = ambiguous(format!("by its `usage`, a run's `tokens` {cause}")).remedy(remedy);
    Some(Notice { part: Part::parse(Field::Tokens.name()), ..notice }.severity(Severity::Warning))
}

/// Anthropic's `input_tokens` leaves out what was read from the cache, or written to it.
fn without_the_cache(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (slots, (sum, _)) = (builder.slots, builder.entry(Field::Tokens)?);
    let input = sum.split(" + ").find(|part| part.ends_with("input_tokens")).filter(|part| !part.contains("cache"))?;
    let is_cached = |(key, value): &Entry<'_>| {
        ["cache_read_input_tokens", "cache_creation_input_tokens"].contains(key)
            && !sum.contains(key)
            && values::number(key, value, builder.conventions.decimal, true).is_ok_and(|tokens| tokens > 0.0)
    };
    let (key, _) = slots.beside(input).chain(slots.extra.iter().copied()).find(is_cached)?;
    (!slots.is_in_filter(key) && !builder.conventions.has_token_label).then(|| {
        let remedy = format!("List it among the parts. If they hold it, or it is not to count, add: jq = '. # {key}'");
        let notice = ambiguous(format!("`tokens` leaves out `{key}`")).remedy(remedy).severity(Severity::Warning);
        Notice { part: Part::parse(Field::Tokens.name()), ..notice }
    })
}

/// A run that may say under another name that it came from a cache. It may as well mean a cache within the tool.
fn cached_by_another_name(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let is_synonym = |key: &str| synonyms(Field::Cached).iter().any(|name| values::spells(key, name));
    let is_hit = |&&entry: &&Entry<'_>| is_synonym(entry.0) && matches!(values::cached(entry), Ok(Some(true)));
    // Any other section is about a part of the run, and a number further down counts tokens.
    let within = |&(outer, section): &Entry<'_>| {
        let inner = section.entries().iter().map(|(key, it)| (&**key, it));
        let mut inner = inner.chain(outer.rsplit_once('.').map(|(_, key)| (key, section)));
        let is_true = |value: &Json<'_>| values::spells(&values::text(value), "true");
        let (key, value) = inner.find(|(key, it)| (*key == "cached" || is_synonym(key)) && is_true(it))?;
        let path = if std::ptr::eq(value, section) { outer.to_owned() } else { format!("{outer}.{key}") };
        path.split_once('.')
            .is_some_and(|(section, _)| ["metadata", "meta", "response"].contains(&section))
            .then_some(path)
    };
    let extra = Some(&builder.slots.extra).filter(|_| builder.entry(Field::Cached).is_none())?;
    let own = extra.iter().find(is_hit).map(|(key, _)| (*key).to_owned());
    let key = own.or_else(|| extra.iter().filter(|_| !builder.conventions.from_harness).find_map(within))?;
    let key = excerpt(&key, 100);
    let remedy = format!(
        "Add one line to the source. If the answer was replayed: fields = {{ cached = {key:?} }} If it was not: {}",
        deleting_path(&key)
    );
    let notice = ambiguous(format!("`{key}` may say that an answer came from a cache"));
    Some(notice.remedy(remedy).part(Part::CACHED).severity(Severity::Warning))
}

/// A run that gives one amount under two names, with different values.
fn rival_amounts(builder: &Builder<'_, '_>, status: Option<Status>) -> Vec<Notice<'static>> {
    let (record, slots, conventions) = (&*builder.record, builder.slots, builder.conventions);
    let seconds = slots.entry(Field::LatencyS).map(|entry| (Field::LatencyS, entry));
    let rival = |(field, (key, value)): (Field, Entry<'_>)| {
        let amount = field.stored_as();
        let (held_as, held) = [amount, field].into_iter().find_map(|it| Some((it, builder.entry(it)?)))?;
        if std::ptr::eq(held.1, value) {
            return None;
        }
        let value =
            values::duration(field, value).or_else(|| values::dollars(value.as_str()?)).unwrap_or(value.clone());
        let other = values::number(key, &value, conventions.decimal, field.kind() == ValueKind::Count).ok()?;
        let (counted, part) = (record.get(amount).float()?, Part::parse(amount.name())?);
        let other = if field == Field::LatencyS { (other * 1e9).round() / 1e6 } else { other };
        let is_late = |took: f64| part == Part::LATENCY && conventions.timeout_ms.is_some_and(|limit| took >= limit);
        // Seconds may be rounded, and two clocks may be read a moment apart.
        let slack = match field {
            Field::LatencyS => {
                [1e3, 1e2, 1e1].into_iter().find(|it| other % it == 0.0).unwrap_or(1.0).max(other / 100.0)
            }
            _ => f64::MIN_POSITIVE,
        };
        let decides_a_score = is_late(counted) != is_late(other)
            && status.is_none_or(|status| status == Status::Ok)
            && conventions.timeouts != Timeouts::KeepScore;
        ((counted - other).abs() >= slack).then(|| {
            disagreeing([(held_as, held.0), (field, key)]).part(part).severity(if decides_a_score {
                Severity::Error
            } else {
                Severity::Warning
            })
        })
    };
    seconds
        .into_iter()
        .chain(slots.respelt.iter().copied().filter(|(field, _)| field.is_amount()))
        .filter_map(rival)
        .collect()
}
