//! When a judge deserves doubt. `docs/judges.md` states each threshold.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use super::reference;
use crate::domain::{Better, Field, JudgeSettings, Metric};
use crate::figures::judging::{Agreement, JudgeFigures, Position, Share, ShownFirst};
use crate::finding::{Code, Collector, Notice, Part, Scope, Severity};
use crate::input::mapping::deleting_path;
use crate::stats::sign_test;
use crate::text::{count, grouped, is_same_model, list};

/// Stricter than a claim's, since several checks run on every judge.
const ALPHA: f64 = 0.01;
/// Fewer verdicts or judgments than this show nothing.
const ENOUGH: u64 = 10;
/// Of Krippendorff's alpha, which is 0 by chance and 1 in full agreement.
const NEAR_CHANCE: f64 = 0.2;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let settings = &case.benchmark.judge;
    let chosen = case.figures.judging.judges.iter().any(|judge| judge.counts);
    let mut versions: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for figures in case
        .figures
        .judging
        .judges
        .iter()
        .filter(|judge| judge.counts || !(chosen || settings.is_reference(&judge.judge)))
    {
        let notice = |code: Code, what: String| {
            let scope = Scope::new(None, Some(&figures.model), None, None);
            Notice::new(code, format!("the judge {} {what}", figures.judge)).about(scope)
        };
        let overall = figures.position.as_ref().map(|it| of_order(it, "")).unwrap_or_default();
        for (at, within) in &figures.positions_within {
            let doubts = of_order(within, &format!(" in {}", case.grid.subsets[*at].slice.name()));
            let untold = doubts.into_iter().filter(|(about, _)| overall.iter().all(|(told, _)| told != about));
            untold.for_each(|((code, _), what)| found.add(notice(code, what).part(Part::Subset(*at))));
        }
        let mut doubt = |code: Code, what: String| found.add(notice(code, what));
        overall.into_iter().for_each(|((code, _), what)| doubt(code, what));
        figures.claimed_positions.iter().for_each(|(name, it)| position(it, &format!(" on {name}"), &mut doubt));
        let is_told = prefers_length(figures, &mut doubt);
        let headline = figures.length_correlation.filter(|_| !is_told).map(|it| (0, it));
        for (at, share) in headline.into_iter().chain(figures.claimed_correlations.iter().copied()) {
            let metric = &case.grid.metrics[at];
            scores_length(
                share,
                metric,
                &if at == 0 { String::new() } else { format!(" on {}", metric.name) },
                &mut doubt,
            );
        }
        if let Some(share) =
            figures.overall_is_mean.filter(|share| share.of >= 2 * ENOUGH && share.value * 100 >= share.of * 95)
        {
            doubt(
                Code::DerivedOverall,
                format!(
                    "gave the mean of its other scores as the overall one in {} of {} judgments",
                    share.value, share.of
                ),
            );
        }
        if is_under_test(case, figures) {
            doubt(Code::SelfJudging, "is the model under test".to_owned());
        }
        versions.entry(&figures.judge).or_default().extend(figures.versions.iter().map(String::as_str));
    }
    unasked(case, found);
    models(case, found);
    rubrics(case, found);
    graders(case, found);
    disagreement(case, found);
    absent_members(case, found);
    reference::check(case, found);
    if let Some(pinned) = settings.version.as_ref().filter(|_| versions.is_empty() && case.counted.no_gap().is_some()) {
        let notice =
            Notice::new(Code::UnusedField, format!("the judge is pinned to {pinned}, but no record states a version"));
        found.add(case.at_config(notice.remedy(Code::JudgeUnverified.remedy())));
    }
    for (judge, versions) in versions {
        let pinned = settings.version.as_deref().filter(|_| settings.verdicts_by.as_deref() != Some(judge));
        let of_judge = case.figures.judging.judges.iter().filter(|figures| figures.judge == judge);
        let silent = of_judge.map(|figures| figures.unversioned).sum::<u64>();
        match pinned {
            Some(pinned) if versions.iter().any(|version| *version != pinned) => {
                let cause =
                    format!("the judge {judge} is pinned to {pinned}, but its records give {}", list(&versions, 5));
                found.add(
                    Notice::new(Code::JudgeChanged, cause)
                        .severity(Severity::Error)
                        .remedy("Judge again with the pinned version."),
                );
            }
            _ if versions.len() > 1 => found.add(Notice::new(
                Code::JudgeChanged,
                format!("the judge {judge} changed version midway ({})", list(&versions, 5)),
            )),
            Some(pinned) => {
                let (code, which) = match silent {
                    0 => continue,
                    // The summary then names no version, so its reader needs no caution.
                    _ if versions.is_empty() => (Code::UnusedField, "none of its records states a version".to_owned()),
                    silent => {
                        (Code::JudgeUnverified, format!("no version is stated in {} of its records", grouped(silent)))
                    }
                };
                let notice = Notice::new(code, format!("the judge {judge} is pinned to {pinned}, but {which}"));
                found.add(case.at_config(notice.remedy(Code::JudgeUnverified.remedy())));
            }
            None if silent > 0 && !versions.is_empty() => {
                let (version, silent) = (list(&versions, 1), count(silent, "record"));
                let cause = format!("the judge {judge} is given as {version}, but has no version in {silent}");
                found.add(Notice::new(Code::JudgeUnverified, cause));
            }
            None => {}
        }
    }
}

fn unasked(case: &Case<'_>, found: &mut Collector) {
    let shows_question =
        |template: &str| JudgeSettings::placeholder().captures_iter(template).any(|it| &it[1] == "prompt");
    if case.benchmark.judge.template.as_deref().is_some_and(|template| !shows_question(template)) {
        let remedy =
            "Put `{{prompt}}` in it, and judge again. If the judge needs no question, waive `judge-unverified`.";
        let notice = Notice::new(Code::JudgeUnverified, "the judge's template never shows it the question");
        found.add(case.at_config(notice.remedy(remedy)));
    }
    let records = case.records;
    let by_packets = !records.judgments.answer_hash.is_absent() || !records.verdicts.a_hash.is_absent();
    let has_no_text = case.grid.plan.prompts.iter().all(|prompt| prompt.text.is_none());
    if by_packets && has_no_text && !records.runs.written.contains(Field::PromptText) {
        let remedy = "Give the prompts their text, in the plan or as `prompt_text`, and judge again. If the judge \
            needs no question, waive `judge-unverified`.";
        let notice = Notice::new(Code::JudgeUnverified, "the judge's packets did not show it the question");
        found.add(case.at_config(notice.remedy(remedy)));
    }
}

/// The models that a judge's records name: several, as after a fallback, or not the declared one, or the one under test.
fn models(case: &Case<'_>, found: &mut Collector) {
    let settings = &case.benchmark.judge;
    for (judge, models) in &case.counted.judge_models.models {
        let whose = records_of(judge);
        let (names, declared) = (list(models.keys(), 5), settings.model.as_ref());
        let declared = declared.filter(|_| settings.verdicts_by.as_ref() != Some(judge));
        if models.len() > 1 {
            let remedy = "Judge everything again with one model, or tell them apart as judges with `fields`.";
            found.add(Notice::new(Code::JudgeChanged, format!("{whose} name several models ({names})")).remedy(remedy));
        } else if let Some(declared) = declared.filter(|it| !models.keys().all(|name| is_same_model(name, it))) {
            let notice = Notice::new(Code::JudgeChanged, format!("{whose} name {names}, and the config {declared}"));
            found.add(notice.remedy("Correct `model` in `[judge]`, or judge again with that model."));
        }
        // A judge that goes by that name is found by it.
        let is_known = |model: &str| declared.into_iter().chain([judge]).any(|name| goes_by(case, model, name));
        let pairs = models.iter().flat_map(|(own, judged)| judged.iter().map(move |model| (own, model)));
        for (_, model) in pairs.filter(|(own, model)| goes_by(case, model, own) && !is_known(model)) {
            let notice = Notice::new(Code::SelfJudging, format!("{whose} name the model under test as its own"));
            found.add(notice.about(Scope::new(None, Some(model), None, None)));
        }
    }
}

fn rubrics(case: &Case<'_>, found: &mut Collector) {
    for (judge, by_metric) in &case.counted.judge_models.rubric_versions {
        let Some(versions) = by_metric.values().find(|versions| versions.len() > 1) else { continue };
        let cause = format!("{} name several versions of the rubric ({})", records_of(judge), list(versions, 5));
        let remedy = "Judge everything again with one version. If each prompt is meant to have its own, add to the \
            source: jq = 'del(.rubric_version, .rubric_hash, .judge_prompt_version)'";
        found.add(Notice::new(Code::JudgeChanged, cause).remedy(remedy));
    }
}

fn graders(case: &Case<'_>, found: &mut Collector) {
    for (key, names) in &case.counted.judge_models.graders {
        let cause = format!("by their `{key}`, answers to one prompt had different judges ({})", list(names, 5));
        let remedy = format!(
            "Judge everything again with one, and add to the source: fields = {{ judge = {key:?} }} \
             If it names something else: jq = 'del(.{key})'"
        );
        found.add(Notice::new(Code::JudgeChanged, cause).remedy(remedy));
    }
    for (key, values) in &case.counted.judge_models.lanewise {
        let cause = format!("by their `{key}`, the tools were not judged alike ({})", list(values, 5));
        let remedy =
            format!("Judge them all alike. If it is not about the judging, add to the source: {}", deleting_path(key));
        found.add(Notice::new(Code::JudgeChanged, cause).remedy(remedy));
    }
}

fn records_of(judge: &str) -> String {
    if judge.is_empty() { "the judge's records".to_owned() } else { format!("the records of the judge {judge}") }
}

/// While runs are unjudged, an absent member is only work still to do. Once they all have scores, it is a false credit.
fn absent_members(case: &Case<'_>, found: &mut Collector) {
    let judges = BTreeSet::from_iter(case.figures.judging.judges.iter().map(|figures| &figures.judge));
    let absent = Vec::from_iter(case.benchmark.judge.panel.iter().filter(|member| !judges.contains(member)));
    if !absent.is_empty() && case.counted.no_gap().is_some() {
        let others =
            if judges.is_empty() { String::new() } else { format!(", and the records are by {}", list(judges, 8)) };
        let cause = format!("nothing is judged by {}, of the `panel`{others}", list(absent, 8));
        found.add(
            case.at_config(Notice::new(Code::JudgeNotChosen, cause).remedy("Correct `panel`, or add its judgments.")),
        );
    }
}

fn disagreement(case: &Case<'_>, found: &mut Collector) {
    let counts = |name: &String| case.figures.judging.judges.iter().any(|judge| judge.counts && judge.judge == *name);
    for Agreement { model, metric, of, judges, units, is_nearly_unanimous, alpha, .. } in
        &case.figures.judging.agreement
    {
        if let Some(alpha) = alpha.filter(|&alpha| alpha < NEAR_CHANCE && *units as u64 >= ENOUGH)
            // Alpha is near 0 too where nearly every mark is the same.
            && !is_nearly_unanimous
            && judges.iter().any(counts)
        {
            let cause = format!(
                "the judges {} agree little or not at all in their {of} for {metric} (alpha {alpha:.2} over {})",
                list(judges, 5),
                count(*units, if *of == "scores" { "run" } else { "pair" }),
            );
            found.add(Notice::new(Code::JudgesDisagree, cause).about(Scope::new(None, Some(model), None, None)));
        }
    }
}

/// `on` names the preference or the prompts, unless it is the overall one on them all.
fn position(position: &Position, on: &str, doubt: &mut dyn FnMut(Code, String)) {
    if position.p.is_some_and(|p| p < ALPHA)
        && position.p_by_prompt.is_none_or(|p| p < ALPHA)
        && let Some(side) = position.leans
    {
        doubt(
            Code::PositionBias,
            format!(
                "favours position {side}{on} (it chose A {} times and B {} times)",
                position.chose_a, position.chose_b
            ),
        );
    }
    if position.both_orders >= ENOUGH && position.consistent * 4 < position.both_orders * 3 {
        let changed = position.both_orders - position.consistent;
        doubt(
            Code::OrderInconsistent,
            format!(
                "changed its verdict on {changed} of {} pairs when the order was swapped{on}",
                position.both_orders
            ),
        );
    }
}

/// A doubt's code, and if it is about two tools, the one shown first and the other.
type About<'p> = (Code, Option<[&'p str; 2]>);

/// `within` names the prompts, unless they are all.
fn of_order<'p>(figures: &'p Position, within: &str) -> Vec<(About<'p>, String)> {
    let mut doubts = Vec::new();
    position(figures, within, &mut |code, what| doubts.push(((code, None), what)));
    for first in figures.shown_first.iter().filter(|first| first.of >= ENOUGH && first.times * 100 >= first.of * 85) {
        let ShownFirst { tool, against, times, of } = first;
        let what = format!("saw {tool} before {against} in {times} of {of} verdicts{within}");
        doubts.push(((Code::UnbalancedOrder, Some([tool.as_str(), against])), what));
    }
    doubts
}

/// Whether its verdicts do.
fn prefers_length(figures: &JudgeFigures, doubt: &mut dyn FnMut(Code, String)) -> bool {
    let by_verdicts = figures.length.as_ref().filter(|length| {
        let lopsided =
            sign_test(length.longer_won as usize, (length.decided - length.longer_won) as usize).above < ALPHA;
        lopsided
            && length.longer_won * 3 >= length.decided * 2
            && [length.p, length.p_by_prompt].into_iter().flatten().all(|p| p < ALPHA)
    });
    if let Some(length) = by_verdicts {
        let caveat = if length.p.is_none() {
            ", though one tool is nearly always the longer, so it may just be the better"
        } else {
            ""
        };
        doubt(
            Code::LengthBias,
            format!("preferred the longer answer in {} of {} decided pairs{caveat}", length.longer_won, length.decided),
        );
    }
    by_verdicts.is_some()
}

fn scores_length(share: Share<f64>, metric: &Metric, on: &str, doubt: &mut dyn FnMut(Code, String)) {
    if share.of >= 3 * ENOUGH && (share.value >= 0.5 || (metric.better == Better::Lower && share.value <= -0.5)) {
        doubt(
            Code::LengthBias,
            format!(
                "gives longer answers {} scores{on} (correlation {:.2} within tools, over {} answers)",
                if share.value > 0.0 { "higher" } else { "better" },
                share.value,
                share.of
            ),
        );
    }
}

fn is_under_test(case: &Case<'_>, judge: &JudgeFigures) -> bool {
    let settings = &case.benchmark.judge;
    let is_another = settings.verdicts_by.as_ref() == Some(&judge.judge)
        && settings.name.as_ref().is_some_and(|it| *it != judge.judge);
    let declared = settings.model.as_ref().filter(|_| judge.counts && !is_another);
    let versions = judge.versions.iter().filter(|it| is_model_name(it));
    [&judge.judge].into_iter().chain(declared).chain(versions).any(|name| goes_by(case, &judge.model, name))
}

/// Whether a model under test has this name: as its id, in the plan, as its runs' version, or as a tool.
fn goes_by(case: &Case<'_>, model: &str, name: &str) -> bool {
    let cells = case.figures.cells.iter().filter(|cell| cell.id.model == model);
    let recorded = cells.filter_map(|cell| cell.setting(Field::ModelVersion)).flatten();
    let planned =
        case.grid.plan.models.iter().filter(|it| it.id == model).flat_map(|it| it.name.iter().chain(&it.version));
    // Where models are compared in pairs, they are the tools.
    let mut tools = case.grid.plan.tools.iter().filter(|tool| is_model_name(&tool.id));
    is_same_model(name, model)
        || tools.any(|tool| is_same_model(name, &tool.id))
        || recorded.chain(planned).any(|own| is_model_name(own) && is_same_model(name, own))
}

fn is_model_name(version: &str) -> bool {
    version.chars().filter(char::is_ascii_alphabetic).count() > 1
}
