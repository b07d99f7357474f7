//! A score in points that shows another scale than its metric's: it has a maximum of its own, or is a flag.

use super::builder::Builder;
use super::mark::VALUE_KEYS;
use super::values::{self, Entry, ambiguous};
use super::{reply, scorer};
use crate::domain::{Field, Mark, Metric};
use crate::finding::{Notice, Severity};
use crate::json::Json;

const NAMES: [&str; 5] = ["maxscore", "scoremax", "maxpoints", "pointspossible", "outof"];

pub fn doubt(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (slots, marks) = (builder.slots, &builder.record.scores);
    let metric_of = |mark: &Mark<f64>| builder.metric_of(mark);
    // On a scale to 1, a share has been worked out already.
    let mut in_points =
        marks.iter().filter_map(|mark| Some((mark, metric_of(mark).filter(|it| it.max > 1.0)?))).peekable();
    in_points.peek()?;
    let maxima = Vec::from_iter(marks.iter().filter_map(metric_of).map(|metric| metric.max));
    // A reply's maximum is itself read as a number.
    let are_several =
        marks.iter().filter(|mark| NAMES.iter().all(|name| !values::spells(&mark.metric, name))).count() > 1;
    let replied = builder.entry(Field::Reply).map(|(_, reply)| answers(reply)).unwrap_or_default();
    in_points.find_map(|(mark, metric)| {
        let is_other = |(key, value): Entry<'_>, is_shared: bool| {
            let is_named = NAMES.iter().any(|name| values::spells(key, name)) || (key == "max" && !is_shared);
            let most = is_named.then(|| values::number(key, value, builder.conventions.decimal, false).ok()).flatten();
            // Beside several scores, one that is above the scale or fits another may be their sum's or that one's.
            let is_of_others = |most: f64| is_shared && are_several && (most > metric.max || maxima.contains(&most));
            most.is_some_and(|most| {
                most != metric.max && !is_of_others(most) && mark.value.is_some_and(|it| it <= most)
            })
        };
        let own = slots.get(Field::Scores).and_then(|all| all.get(&mark.metric));
        let single = || slots.marks.iter().find(|(_, (name, _))| *name == mark.metric).map(|(_, entry)| entry.1);
        let given = own.or_else(single).or(slots.get(Field::Score).filter(|_| mark.metric == "score"));
        if mark.value == Some(1.0) && given.is_some_and(is_a_flag) {
            return Some(flag_in_points(metric));
        }
        let within = own.into_iter().flat_map(entries).find(|&entry| is_other(entry, false));
        if let Some(entry) = within.or_else(|| slots.extra.iter().copied().find(|&entry| is_other(entry, true))) {
            return Some(notice(entry.0, metric, rescaling(builder, given, entry, metric.max)));
        }
        let (key, _) = replied.iter().find_map(|answer| {
            let own = answer.get_loosely("scores").unwrap_or(answer).get_loosely(&mark.metric);
            let within = own.into_iter().flat_map(entries).find(|&entry| is_other(entry, false));
            within.or_else(|| entries(answer).find(|&entry| is_other(entry, true)))
        })?;
        let reply = scorer::paths(builder.entry(Field::Reply)?, &[], slots).1;
        let remedy = format!(
            "Judge it again on the metric's scale. If it is on that already, add to the source: \
             jq = '(.{reply} | values) |= (tostring | gsub({key:?}; \"stated\"))'"
        );
        Some(notice(key, metric, remedy))
    })
}

fn is_a_flag(given: &Json<'_>) -> bool {
    let value = VALUE_KEYS.iter().find_map(|key| given.get(key)).unwrap_or(given);
    value.as_bool().is_some() || value.as_str().is_some_and(|text| text.trim().chars().all(char::is_alphabetic))
}

fn flag_in_points(Metric { name, max, .. }: &Metric) -> Notice<'static> {
    let remedy =
        "If it is passed or failed, give it `max = 1` in `[[metrics]]`. Otherwise turn the flag into points with `jq`.";
    ambiguous(format!("a true flag counts as 1 point of {max} in {name}")).remedy(remedy).severity(Severity::Warning)
}

fn entries<'a>(object: &'a Json<'a>) -> impl Iterator<Item = Entry<'a>> {
    object.entries().iter().map(|(key, value)| (&**key, value))
}

/// The values in a reply that may be its answer.
fn answers<'a>(reply: &'a Json<'a>) -> Vec<Json<'a>> {
    let Some(text) = reply.as_str() else { return vec![reply.clone()] };
    let placed =
        || reply::find(text).into_iter().flatten().filter(|it| it.may_answer).filter_map(|it| it.value).collect();
    reply::whole(text).map_or_else(placed, |whole| vec![whole])
}

fn rescaling(builder: &Builder<'_, '_>, given: Option<&Json<'_>>, maximum: Entry<'_>, max: f64) -> String {
    let path = |entry| scorer::paths(entry, &[], builder.slots).1;
    let most = path(maximum);
    let how = match given
        .filter(|_| builder.record.scores.len() == 1 || builder.slots.keys_to(maximum.1).is_some_and(|it| it.len() > 1))
    {
        Some(given) => {
            let points = path(("score", VALUE_KEYS.iter().find_map(|key| given.get(key)).unwrap_or(given)));
            format!(
                ": jq = 'if (try (.{points} and .{most}) catch false) then .{points} *= {max} / .{most} | del(.{most}) else . end'"
            )
        }
        None => " with `jq`.".to_owned(),
    };
    format!("Put the scores on one scale{how} If they are on it already: jq = 'del(.{most})'")
}

fn notice(key: &str, Metric { name, max, .. }: &Metric, remedy: String) -> Notice<'static> {
    let cause = format!("`{key}` gives another maximum than {max}, which is that of {name}");
    ambiguous(cause).remedy(remedy).severity(Severity::Warning)
}
