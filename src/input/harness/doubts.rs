//! What a task's logs show to be amiss with its prompts, or with the config's metrics.

use foldhash::{HashMap, HashSet};

use super::log::Log;
use crate::config::{Config, Source};
use crate::domain::{Averaging, Benchmark, Better, Field, Metric};
use crate::finding::{Code, Notice, Severity};
use crate::json::scalar::same_name;
use crate::text::{count, grouped};

/// Intervals take prompts to be independent, so copies of one narrow them. Real sets have a few such pairs.
pub fn repeated_questions(logs: &[Log], benchmark: &Benchmark) -> Option<Notice<'static>> {
    let mut averagings = logs.iter().map(|log| &log.averaging).chain([&benchmark.plan.averaging]);
    let of_log = |log: &'_ Log| {
        Vec::from_iter(
            log.prompts.iter().filter_map(|(id, asked)| Some((id.clone(), log.contents.get(id).copied().or(*asked)?))),
        )
    };
    let by_id = HashMap::from_iter(logs.iter().flat_map(of_log));
    let (prompts, distinct) = (by_id.len(), HashSet::from_iter(by_id.values()).len());
    // Logs that were stripped of their questions show only one.
    let is_due = distinct > 1 && 10 * (prompts - distinct) >= prompts;
    (is_due && !averagings.any(|it| matches!(it, Some(Averaging::Cluster(_))))).then(|| {
        let cause = format!(
            "{} prompts have only {} among them, so the intervals may be too narrow",
            grouped(prompts as u64),
            count(distinct, "question")
        );
        let remedy = "Run each question once, or name a tag that groups them, under `[statistics]`: cluster = \"...\". \
            If they differ in a way that the logs do not show, waive `prompts-differ`.";
        Notice::new(Code::PromptsDiffer, cause).remedy(remedy)
    })
}

/// A metric is better when higher unless it says otherwise, which is easily forgotten. `ours` are those that count,
/// unless they are inferred.
pub fn reversed_metric(logs: &[Log], config: &Config, ours: Option<&[Metric]>) -> Option<Notice<'static>> {
    let lower = logs.iter().flat_map(|log| log.metrics.iter().map(move |(metric, _)| (log, metric)));
    let (theirs, own) = lower.filter(|(_, it)| it.better == Better::Lower).find_map(|(log, theirs)| {
        let fields = config.sources[log.source].fields.iter();
        let from_it =
            fields.filter(|(_, path)| path.strip_prefix("scores.").is_some_and(|it| same_name(it, &theirs.name)));
        let renamed = from_it.filter_map(|(to, _)| match to.field {
            Field::Score => Some(ours.and_then(<[_]>::first).map_or("score", |headline| &headline.name)),
            _ => to.metric.as_deref(),
        });
        let is_higher = |name: &&str| {
            ours.is_none_or(|all| all.iter().any(|own| same_name(&own.name, name) && own.better == Better::Higher))
        };
        Some((&theirs.name, renamed.chain([&*theirs.name]).find(is_higher)?))
    })?;
    let notice = Notice::new(
        Code::InconsistentSource,
        format!("the harness has a lower {theirs} as better, and the config a higher"),
    );
    Some(notice.remedy(format!(
        "Give {own} a `[[metrics]]` entry with: better = \"lower\". If the harness is wrong, waive this."
    )))
}

/// A filter that makes a new metric of one that is better when lower may have turned it round, or not.
pub fn perhaps_reversed(logs: &[Log], config: &Config) -> Option<Notice<'static>> {
    let theirs = || logs.iter().flat_map(|log| log.metrics.iter().map(move |(metric, _)| (log, metric)));
    let is_filtered =
        |log: &Log, name: &str| config.sources[log.source].jq.as_ref().is_some_and(|jq| jq.has_name(name));
    let is_kept = |name: &str| config.benchmark.metrics.iter().flatten().any(|own| same_name(&own.name, name));
    let (log, lower) =
        theirs().find(|(log, it)| it.better == Better::Lower && is_filtered(log, &it.name) && !is_kept(&it.name))?;
    let mut made = config.benchmark.metrics.iter().flatten().filter(|own| is_filtered(log, &own.name));
    let own =
        made.find(|own| own.better == Better::Higher && !theirs().any(|(_, it)| same_name(&it.name, &own.name)))?;
    let cause = format!("the harness has a lower {} as better, and the filter may make {} of it", lower.name, own.name);
    let remedy = format!(
        "Add to the entry of {} in `[[metrics]]`: better = \"lower\". If higher is better, waive this.",
        own.name
    );
    Some(Notice::new(Code::InconsistentSource, cause).remedy(remedy).severity(Severity::Warning))
}

/// Every cell is averaged in one way, so some figures are then not the harness's own.
pub fn averaged_unalike(logs: &[&Log]) -> Option<Notice<'static>> {
    // One in which every run failed may not say.
    let mut scored = logs.iter().filter(|log| !log.metrics.is_empty() && !log.fits_any_averaging);
    let first = scored.next()?;
    scored.any(|log| log.averaging != first.averaging).then(|| {
        let cause = "the logs weigh or cluster their prompts in different ways, and one way is used for all";
        Notice::new(Code::SettingsDiffer, cause).remedy("Run them all with one way of averaging.")
    })
}

/// Where logs list the same scores in different orders, only their file names chose the headline.
pub fn rival_headline(logs: &[&Log], metrics: &[Metric]) -> Option<Notice<'static>> {
    let (headline, others) = metrics.split_first()?;
    let mut firsts = logs.iter().filter_map(|log| log.metrics.first());
    let (rival, _) = firsts.find(|(first, _)| others.iter().any(|other| other.name == first.name))?;
    let cause = format!("some logs have {} as their first score, and others {}", headline.name, rival.name);
    let remedy = format!("Choose the headline, as in: [[metrics]] name = {:?}", headline.name);
    Some(Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy))
}

/// The harness weighs its own categories alike, and a source puts others in their place.
pub fn moved_weights(logs: &[Log], config: &Config) -> Option<Notice<'static>> {
    let replaces = |source: &Source| {
        let assigns =
            |text: String| [".category=", ".category|=", "{category:", ",category:"].iter().any(|it| text.contains(it));
        source.fields.iter().any(|(to, _)| to.field == Field::Category)
            || source.jq.as_ref().is_some_and(|jq| assigns(jq.text().replace(' ', "").replace("==", "")))
    };
    let is_moved =
        |log: &Log| matches!(log.averaging, Some(Averaging::WeighBy(_))) && replaces(&config.sources[log.source]);
    (config.benchmark.plan.averaging.is_none() && logs.iter().any(is_moved)).then(|| {
        let remedy = "Keep `category`, and list the other field among the plan's `tags`. To weigh the new categories \
            alike, add under `[statistics]`: weigh_by = \"category\"";
        Notice::new(
            Code::AmbiguousRecord,
            "the harness weighs its subtasks alike, but the source replaces their `category`",
        )
        .remedy(remedy)
    })
}

/// A declared metric has the very name of a score that the harness's own of that name keeps out.
pub fn shadowed_metric(logs: &[Log], benchmark: &Benchmark) -> Option<Notice<'static>> {
    let declares = |name: &str| benchmark.metrics.iter().flatten().any(|own| own.name == name);
    let mut theirs = logs.iter().flat_map(|log| &log.metrics).map(|(metric, _)| &*metric.name);
    let name = theirs.find(|name| name.strip_prefix("named/").is_some_and(declares) && !declares(name))?;
    let cause = format!("the metric is the harness's own score of that name, and not the assertions' `{name}`");
    let remedy =
        format!("For the assertions' score, write in `[[metrics]]`: name = {name:?}. For the harness's, waive this.");
    Some(Notice::new(Code::InconsistentSource, cause).remedy(remedy))
}

/// Where the harness's `score` is one of several, and fills a headline of another name.
pub fn stand_in(logs: &[Log], benchmark: &Benchmark) -> Option<String> {
    let (ours, theirs) = (benchmark.metrics.as_ref()?, || logs.iter().flat_map(|log| &log.metrics));
    let has = |name: &str| theirs().any(|(metric, _)| same_name(&metric.name, name));
    let is_one_of_several = has("score") && theirs().any(|(metric, _)| metric.name != "score");
    let headline =
        ours.first().filter(|it| is_one_of_several && !has(&it.name) && ours.iter().all(|it| it.name != "score"))?;
    Some(format!("The runs have no score called {}, so it is the harness's `score`.", headline.name))
}
