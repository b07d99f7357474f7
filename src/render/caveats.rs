//! What goes along with a figure that stands away from its table.

use std::cmp::Reverse;

use super::number::percent;
use crate::count::is_mismatch_of;
use crate::domain::{Amount, Assertion, Claim, Metric, Outcome, Over, Plan, Slice, Timeouts};
use crate::figures::{CellFigures, CellId, Marked, Side, Trial};
use crate::finding::{Cells, Code, Finding, Part};
use crate::gate::{Disclosure, KEPT_SCORE, Report, Ruling, Topic};
use crate::text::{capitalised, count, list};

/// The cells that a chart names in a note.
const NAMED: usize = 3;
/// The share of failed runs from which a chart names a cell.
const OFTEN: f64 = 0.1;

/// One cell's error rate and timeout rate, with the name that a sentence knows it by.
pub type Rates<'r> = (&'r str, Option<f64>, Option<f64>);

/// A name with several cells gets the rate of its worst, since nothing pools models.
pub fn failures(cells: &[Rates<'_>], percent: fn(f64) -> String) -> String {
    let mut names: Vec<&str> = Vec::new();
    for &(name, ..) in cells {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let worst = |name: &str| {
        let ours = || cells.iter().filter(|cell| cell.0 == name);
        let rates = || ours().map(|(_, errors, timeouts)| errors.unwrap_or(0.0) + timeouts.unwrap_or(0.0));
        let most = rates().fold(0.0, f64::max);
        let up_to = if rates().any(|rate| rate < most) { "up to " } else { "" };
        let rate = format!("{up_to}{}", percent(most));
        match (ours().all(|cell| cell.1.is_some()), ours().all(|cell| cell.2.is_some())) {
            (true, true) => (Some(rate), None),
            (false, false) if most == 0.0 => (None, None),
            (false, false) => (Some(rate), Some("some failures")),
            (false, true) => (Some(rate), Some("errors")),
            (true, false) => (Some(rate), Some("timeouts")),
        }
    };
    let each = Vec::from_iter(names.iter().map(|name| worst(name)));
    let unknown = |what: &str| format!(", {what} not recorded");
    match each.first().filter(|first| each.iter().all(|other| other == *first)) {
        Some((None, _)) => "failures not recorded".to_owned(),
        Some((Some(rate), None)) if rate == "0%" => "no run failed".to_owned(),
        Some((Some(rate), Some("errors"))) => format!("{rate} of runs timed out{}", unknown("errors")),
        Some((Some(rate), lacking)) => format!("{rate} of runs failed{}", lacking.map(unknown).unwrap_or_default()),
        None => {
            let one = |(name, worst): (&&str, &(Option<String>, Option<&str>))| match worst {
                (Some(rate), lacking) => format!("{rate} for {name}{}", lacking.map(unknown).unwrap_or_default()),
                (None, _) => format!("not recorded for {name}"),
            };
            format!("failed runs: {}", list(names.iter().zip(&each).map(one), usize::MAX))
        }
    }
}

/// What a reader must know of an amount before comparing it.
pub fn of_amount(marked: Marked, with_cold: bool) -> Vec<String> {
    marks(marked, with_cold).map(|mark| format!("with {mark}")).collect()
}

/// The same as a clause, for a chart.
pub fn included(marked: Marked) -> Option<String> {
    Some(list(marks(marked, true), usize::MAX)).filter(|all| !all.is_empty()).map(|all| format!("that includes {all}"))
}

fn marks(marked: Marked, with_cold: bool) -> impl Iterator<Item = String> {
    let cold = if with_cold { marked.cold } else { 0 };
    let told = [(marked.cached, "from a cache"), (cold, "from a cold start"), (marked.zero, "recorded as 0")];
    let told = told.map(|(runs, how)| (runs, "answer", how)).into_iter();
    let told = told.chain([(marked.cut_short, "unfinished run", "recorded as 0")]).filter(|it| it.0 > 0);
    told.map(|(runs, noun, how)| format!("{} {how}", count(runs, noun)))
}

/// What a chart of an amount says of its cells, the worst first, as sentences with a space before each. A run that
/// fails may well be fast and cheap.
pub fn of_charted_amount(report: &Report, amount: &Amount) -> String {
    let (plan, cells) = (report.plan(), &report.figures.cells);
    let name = |id: &CellId| format!("{} with {}", plan.tool_label(&id.tool), plan.model_label(&id.model));
    let rate = |cell: &CellFigures| cell.whole().tally.error_rate.filter(|&rate| rate >= OFTEN);
    let mut failing = Vec::from_iter(cells.iter().filter_map(|cell| Some((rate(cell)?, &cell.id))));
    failing.sort_by(|a, b| b.0.total_cmp(&a.0));
    let failing = list(failing.into_iter().map(|(rate, id)| format!("{} for {}", percent(rate), name(id))), NAMED);
    let mut marked = Vec::from_iter(cells.iter().map(|cell| (cell.whole().usage(amount).marked, &cell.id)));
    marked.sort_by_key(|(it, _)| Reverse(it.cached + it.cold + it.zero + it.cut_short));
    let marked = Vec::from_iter(
        marked.into_iter().filter_map(|(it, id)| Some(format!(" For {}, {}.", name(id), included(it)?))),
    );
    let rest = (marked.len() > NAMED)
        .then(|| format!(" There are such runs in {}.", count(marked.len() - NAMED, "more cell")));
    let replaced = cells.iter().any(|cell| leaves_out_attempts(cell, amount)).then(|| format!(" {REPLACED}"));
    let failing = (!failing.is_empty()).then(|| format!(" Errors: {failing}."));
    failing.into_iter().chain(marked.into_iter().take(NAMED)).chain(rest).chain(replaced).collect()
}

/// The same for a chart of scores over these `slices` that has no column for failures.
pub fn of_charted_scores(report: &Report, metric: &Metric, slices: &[&Slice]) -> String {
    let (plan, mut failing) = (report.plan(), Vec::new());
    for (cell, slice) in report.figures.cells.iter().flat_map(|cell| slices.iter().map(move |slice| (cell, slice))) {
        let Some(runs) = cell.over(slice).map(|summary| summary.tally.runs) else { continue };
        let rate = runs.those(Outcome::is_failure) as f64 / runs.planned() as f64;
        let within = slice.tagged().map(|(_, value)| format!(" in {value}")).unwrap_or_default();
        let name = format!("{} with {}{within}", plan.tool_label(&cell.id.tool), plan.model_label(&cell.id.model));
        failing.extend((rate >= OFTEN).then_some((rate, name)));
    }
    failing.sort_by(|a, b| b.0.total_cmp(&a.0));
    let failing = list(failing.into_iter().map(|(rate, name)| format!("{} for {name}", percent(rate))), NAMED);
    if failing.is_empty() {
        failing
    } else {
        format!(" {} Highest failure rates: {failing}.", worst_score(plan, metric))
    }
}

/// For a column of totals.
pub fn of_totals(report: &Report) -> Option<String> {
    let (fewest, most) = report.plan().repeat_range();
    (fewest != most).then(|| "The totals cover different numbers of runs, and so cannot be compared.".to_owned())
}

pub const PAIRED_ALIKE: &str = "taking equally many repeats of each";

const REPLACED: &str = "Attempts that a retry replaced are left out.";

/// Whether a cell has replaced attempts that an amount does not count.
pub fn leaves_out_attempts(cell: &CellFigures, amount: &Amount) -> bool {
    cell.retries_replaced > 0 && amount.over != Over::Attempts
}

/// Those that an amount over answers leaves out.
pub fn unanswered(plan: &Plan) -> &'static str {
    if plan.timeouts == Timeouts::KeepScore { "failed runs with no score" } else { "failed runs" }
}

/// For a chart of scores.
pub fn worst_score(plan: &Plan, metric: &Metric) -> String {
    let kept = if plan.timeouts == Timeouts::KeepScore { ", but for timeouts with a score" } else { "" };
    format!("Failed runs count as {}{kept}.", metric.worst())
}

/// For a claim on an amount. Two tools with as many answers from a cache may be compared, but not unsaid.
pub fn of_amount_claimed<'t>(report: &Report, claim: &Claim, trials: impl Iterator<Item = &'t Trial>) -> Vec<String> {
    let Assertion::Less { of, .. } = &claim.assertion else { return Vec::new() };
    let Some(amount) = report.counted.grid.amounts.iter().find(|it| it.name == of.name()) else { return Vec::new() };
    let pairs = Vec::from_iter(trials.map(|trial| &trial.failures));
    let ids = Vec::from_iter(pairs.iter().copied().flatten().map(|it| &it.id));
    let cells = || report.figures.cells.iter().filter(|cell| ids.contains(&&cell.id));
    let is_cached =
        |cell: &CellFigures| cell.over(&claim.slice).unwrap_or(cell.whole()).usage(amount).marked.cached > 0;
    let told = [
        (pairs.iter().any(|pair| pair.iter().any(|it| it.repeats != pair[0].repeats)), PAIRED_ALIKE),
        (cells().any(is_cached), "with answers from a cache"),
        (cells().any(|cell| leaves_out_attempts(cell, amount)), "without any attempt that a retry replaced"),
    ];
    told.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect()
}

/// A preference's pairs, by their outcome.
pub fn verdicts(trial: &Trial) -> Option<String> {
    let [wins, losses, ties, open] = trial.counts?;
    let forfeits = trial.won_by_forfeit.map(|won| format!(" ({won} by forfeit)")).unwrap_or_default();
    let repeats = trial.failures.iter().map(|it| it.repeats);
    Some(format!("won {wins}{forfeits}, lost {losses}, tied {ties}, indeterminate {open}{}", paired(repeats)))
}

/// For two cells with these numbers of repeats. Only those that both have make pairs.
pub fn paired(repeats: impl Iterator<Item = u32> + Clone) -> String {
    let fewest = repeats.clone().min().filter(|&fewest| Some(fewest) != repeats.max());
    fewest.map(|fewest| format!(", pairing only {}", count(fewest, "repeat"))).unwrap_or_default()
}

/// For a claim on an amount where there are no scores: its tool's win rate, if the other is established as preferred.
pub fn losing_win_rate(report: &Report, claim: &Claim, trial: &Trial) -> Option<f64> {
    let ([ours, theirs], Assertion::Less { .. }, []) =
        (&trial.failures[..], &claim.assertion, &report.grid().metrics[..])
    else {
        return None;
    };
    let rows = report.figures.pairwise.iter().filter(|row| row.slice == claim.slice);
    let mut rows = rows.filter(|row| Some(&*row.metric) == report.counted.pairings.overall_name());
    rows.find_map(|row| match (row.inference.favours()?, row.inference.estimate()?.mean) {
        (Side::B, rate) if (&row.a, &row.b) == (&ours.id, &theirs.id) => Some(rate),
        (Side::A, rate) if (&row.b, &row.a) == (&ours.id, &theirs.id) => Some(1.0 - rate),
        _ => None,
    })
}

/// The exceptions, conditions and cautions that bear on a claim.
pub fn of_claim<'r>(report: &'r Report, ruling: &'r Ruling) -> impl Iterator<Item = &'r Disclosure> {
    report.disclosures.iter().filter(|told| told.goes_with(|tool| ruling.claim.is_about(tool))).chain(&ruling.cautions)
}

/// Every exception, and every condition and caution but those that are about other cells alone.
pub fn of_cells(report: &Report, cells: &[&CellId]) -> Vec<Disclosure> {
    let covers = |it: &Cells| cells.iter().any(|cell| takes_in(it, cell));
    let is_ours = |finding: &Finding| finding.cells.is_empty() || finding.cells.iter().any(covers);
    let bears = |caution: &Disclosure| {
        let mut behind = report.findings.iter().filter(|it| caution.text.ends_with(&format!("({}).", it.code)));
        behind.clone().next().is_none() || behind.any(is_ours)
    };
    let shown = |tool: &str| cells.iter().any(|cell| cell.tool == tool);
    let told = report.disclosures.iter().filter(|it| it.goes_with(shown) || (it.topic == Topic::Caution && bears(it)));
    told.cloned().chain(differing_settings(report, covers)).collect()
}

fn takes_in(cells: &Cells, cell: &CellId) -> bool {
    let is = |named: &Option<String>, id: &String| named.as_ref().is_none_or(|named| named == id);
    is(&cells.tool, &cell.tool) && is(&cells.model, &cell.model)
}

/// The cautions that are about one part of the prompts alone.
pub fn of_part(report: &Report, slice: &Slice) -> Vec<Disclosure> {
    of_cells_in(report, slice, &Vec::from_iter(report.figures.cells.iter().map(|cell| &cell.id)))
}

/// Those of them that are about these cells.
pub fn of_cells_in(report: &Report, slice: &Slice, cells: &[&CellId]) -> Vec<Disclosure> {
    let covers = |it: &Cells| cells.iter().any(|cell| takes_in(it, cell));
    let is_ours = |it: &&Finding| match (it.part, slice.tag()) {
        (Some(Part::Subset(at)), _) => report.grid().subsets[at].slice == *slice,
        (_, tag) => tag.is_some_and(|tag| is_mismatch_of(it, tag)),
    };
    let found = report.findings.iter().filter(is_ours).filter(|it| it.waived.is_none() && it.cells.iter().any(covers));
    let found = found.filter(|it| {
        !report.disclosures.iter().any(|told| told.text.to_lowercase().contains(&it.message.to_lowercase()))
    });
    let told = |it: &Finding| Disclosure::new(Topic::Caution, format!("{} ({}).", capitalised(&it.message), it.code));
    // A tag's mismatch may be found for every cell, and must not crowd out the others.
    let (own, mismatches): (Vec<_>, Vec<_>) = found.partition(|it| it.part.is_some());
    own.into_iter().chain(mismatches.into_iter().take(NAMED)).map(told).collect()
}

/// All that must stand beside figures of the whole benchmark that are shown away from its table.
pub fn of_all(report: &Report) -> Vec<Disclosure> {
    let told = report.disclosures.iter().filter(|it| it.goes_with_all()).cloned();
    let mut all = Vec::from_iter(differing_settings(report, |_| true).chain(told));
    // A chart has room for only a few, so those that change what the figures mean go first.
    all.sort_by_key(|it| (it.topic != Topic::Counting, it.topic != Topic::Caution));
    all
}

/// A table has these among its limitations.
fn differing_settings(report: &Report, covers: impl Fn(&Cells) -> bool) -> impl Iterator<Item = Disclosure> {
    let differing = report.findings.iter().filter(|it| it.code == Code::SettingsDiffer && it.waived.is_none());
    let differing = differing.filter(move |it| it.cells.iter().any(&covers));
    differing.map(|it| Disclosure::new(Topic::Caution, format!("{} ({}).", it.message, it.code)))
}

/// What must stand beside any build's figures. Each is said once, with the builds that it is about.
pub fn of_builds(reports: &[(&str, &Report)]) -> Vec<String> {
    let mut all: Vec<(Disclosure, Vec<&str>)> = Vec::new();
    let is_last = |report: &Report| reports.last().is_some_and(|(_, last)| std::ptr::eq(*last, report));
    for &(label, report) in reports {
        // An earlier build's own averaging is not what is shown.
        let applies =
            |told: &Disclosure| told.topic != Topic::Counting || told.text.starts_with(KEPT_SCORE) || is_last(report);
        for told in of_all(report).into_iter().filter(applies) {
            match all.iter_mut().find(|(known, _)| known.text == told.text) {
                Some((_, labels)) => labels.push(label),
                None => all.push((told, vec![label])),
            }
        }
    }
    let told = all.into_iter().map(|(told, labels)| format!("{} ({}): {}", told.topic, list(labels, 5), told.text));
    let later = reports.iter().skip(1);
    told.chain(later.filter_map(|(label, report)| Some(format!("{} ({label}): {}", Topic::Caution, replayed(report)?))))
        .collect()
}

/// A cache that outlived a change gives the answers from before it.
fn replayed(report: &Report) -> Option<String> {
    Some(format!("{} came from a cache, and may be an earlier build's.", cached_answers(report)?))
}

/// For figures on how repeats vary.
pub fn of_repeats(report: &Report) -> Option<String> {
    let answers = cached_answers(report).filter(|_| report.plan().repeat_range().1 > 1)?;
    Some(format!("{answers} came from a cache, so repeats may be copies of one try."))
}

fn cached_answers(report: &Report) -> Option<String> {
    let cells = report.figures.cells.iter().filter(|cell| cell.whole().cached > 0);
    let told = cells
        .map(|cell| format!("{} of {} with {}", count(cell.whole().cached, "answer"), cell.id.tool, cell.id.model));
    Some(list(told, 4)).filter(|all| !all.is_empty())
}
