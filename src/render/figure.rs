//! One figure that a README asks for, of every cell. Tables, values and badges all take theirs from here.

use std::ops::Range;

use super::caveats;
use super::number::{self, Digits};
use super::sheets::{PARTIAL, RANKED, against_baseline, counted, inference_text, rank_text, title};
use super::text::Text;
use crate::domain::{Amount, Better, Figure, Metric, Outcome, Over, PrintedFigure, Slice};
use crate::error::{Fatal, Result};
use crate::figures::{CellFigures, CellId, Pairwise, Score, Side, Spread, Summary, Usage};
use crate::gate::Report;
use crate::text::{capitalised, count, suggest};

/// A measure's statistics: the name in a config, the word in a heading, and the value.
type Statistic = (&'static str, &'static str, fn(&Usage, &Spread) -> Option<f64>);
const STATISTICS: [Statistic; 5] = [
    ("mean", "mean", |_, spread| Some(spread.mean)),
    ("median", "median", |_, spread| Some(spread.median)),
    ("p95", "p95", |_, spread| Some(spread.p95)),
    ("total", "total", |_, spread| Some(spread.total)),
    ("per_success", "per success", |usage, _| usage.per_success),
];

#[derive(Default)]
pub struct Reading<'r> {
    /// What a sentence calls it.
    pub name: String,
    /// What a heading calls it.
    pub title: String,
    /// What stays in a heading, whatever its label.
    pub qualifier: Option<String>,
    /// The metric, if these are its means.
    pub metric: Option<&'r Metric>,
    /// One for each cell that was asked about.
    pub entries: Vec<Option<Entry<'r>>>,
    /// Why a cell has none, as the end of "since…".
    pub lack: String,
    /// What must stand under a table that shows it.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Entry<'r> {
    /// What it is sorted by.
    pub value: f64,
    pub in_table: Text,
    /// In a sentence, where the interval and the remarks follow it in brackets.
    pub lead: String,
    pub interval: Option<String>,
    pub remarks: Vec<String>,
    /// The cell that it was measured against.
    pub against: Option<&'r CellId>,
}

impl Entry<'_> {
    fn plain(value: f64, text: String) -> Self {
        Self { value, in_table: unbroken(&text).into(), lead: text, ..Self::default() }
    }

    fn estimate(value: f64, lead: String, interval: String) -> Self {
        let in_table = format!("{lead} ({})", unbroken(&interval)).into();
        Self { value, in_table, lead, interval: Some(interval), ..Self::default() }
    }
}

/// A narrow column may then wrap before an interval, but not within one, or before a unit.
pub fn unbroken(text: &str) -> String {
    text.replace(' ', "\u{A0}")
}

impl<'r> Reading<'r> {
    /// The error is that of a name that the benchmark does not have.
    pub fn of(report: &'r Report, column: &PrintedFigure, slice: &Slice) -> Result<Self> {
        Self::of_cells(report, column, slice, 0..report.figures.cells.len())
    }

    /// The same with entries only for `cells`, since a page may have a block for each.
    pub fn of_cells(report: &'r Report, column: &PrintedFigure, slice: &Slice, cells: Range<usize>) -> Result<Self> {
        let asked = Asked { report, column, slice, cells };
        let headline = report.grid().metrics.first();
        let mut reading = match (&column.figure, headline) {
            (Figure::Named(name), _) => asked.named(name)?,
            (Figure::Rank, _) => asked.rank(),
            (Figure::WinRate, _) => asked.win_rate(),
            (_, None) => asked.reading("score", "there are no scores", |_, _| None),
            (Figure::Score, Some(metric)) => asked.score(metric),
            (Figure::Difference, Some(metric)) => asked.difference(metric),
            (Figure::Passed, Some(metric)) => asked.passed(metric),
            (&Figure::Pass { every, k }, Some(metric)) => asked.pass(metric, every, k),
        };
        // Beside another metric's column, a figure of the headline would be taken for that metric's.
        if let [headline, _, ..] = &report.grid().metrics[..]
            && !matches!(column.figure, Figure::Named(_) | Figure::WinRate)
            && (column.figure != Figure::Score || column.label.is_some())
        {
            let rest = reading.qualifier.map(|rest| format!(", {rest}")).unwrap_or_default();
            reading.qualifier = Some(format!("on {}{rest}", headline.name));
        }
        Ok(reading)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.iter().all(Option::is_none)
    }
}

/// What a benchmark is judged by: its first metric, or with no scores, its win rate.
pub fn headline(report: &Report) -> Figure {
    let by_verdicts = report.grid().metrics.is_empty() && !report.figures.pairwise.is_empty();
    if by_verdicts { Figure::WinRate } else { Figure::Score }
}

/// The slices of a tag that a table or a marker names.
pub fn slices<'r>(report: &'r Report, tag: &str) -> Result<Vec<&'r Slice>> {
    let tags = report.plan().tags.iter().map(String::as_str);
    if !tags.clone().any(|known| known == tag) {
        let remedy = format!("{} A tag must be among the plan's `tags`.", suggest(tag, tags));
        return Err(Fatal::new(format!("names the unknown tag `{tag}`"), remedy));
    }
    Ok(report.grid().subsets_of(Some(tag)).iter().map(|subset| &subset.slice).collect())
}

struct Asked<'r, 'c> {
    report: &'r Report,
    column: &'c PrintedFigure,
    slice: &'c Slice,
    cells: Range<usize>,
}

impl<'r> Asked<'r, '_> {
    fn reading(
        &self,
        name: &str,
        lack: &str,
        entry: impl Fn(&'r CellFigures, &'r Summary) -> Option<Entry<'r>>,
    ) -> Reading<'r> {
        let entries = self.report.figures.cells[self.cells.clone()]
            .iter()
            .map(|cell| entry(cell, cell.over(self.slice)?))
            .collect();
        let (name, title, lack) = (name.to_owned(), capitalised(name), lack.to_owned());
        Reading { name, title, entries, lack, ..Reading::default() }
    }

    fn digits(&self, metric: &Metric) -> Digits {
        Digits::new(metric, self.report.plan()).styled(self.column.percent, self.column.digits)
    }

    fn interval(&self) -> String {
        format!("{} interval", number::level(self.report.benchmark.confidence))
    }

    fn named(&self, name: &str) -> Result<Reading<'r>> {
        let (metrics, amounts) = (&self.report.grid().metrics, self.report.benchmark.amounts());
        let metric = |name: &str| metrics.iter().find(|metric| metric.name == name).map(|metric| self.score(metric));
        let amount = || {
            let (measure, statistic) = name.rsplit_once('.')?;
            let statistic = STATISTICS.iter().find(|known| known.0 == statistic)?;
            Some(self.amount(amounts.clone().find(|amount| amount.name == measure)?, statistic))
        };
        // With `.mean`, a metric can be named that is called like one of our figures.
        metric(name).or_else(amount).or_else(|| metric(name.strip_suffix(".mean")?)).ok_or_else(|| {
            let of_amounts = amounts.clone().flat_map(|it| STATISTICS.map(|known| format!("{}.{}", it.name, known.0)));
            let known = Vec::from_iter(metrics.iter().map(|metric| metric.name.clone()).chain(of_amounts));
            let remedy = match amounts.clone().any(|amount| amount.name == name) {
                true => format!("Write `{name}.mean`, or `.median`, `.p95`, `.total` or `.per_success`."),
                false => suggest(name, Figure::WORDS.into_iter().chain(known.iter().map(String::as_str))),
            };
            Fatal::new(format!("names the unknown figure `{name}`"), remedy)
        })
    }

    fn score(&self, metric: &'r Metric) -> Reading<'r> {
        let (digits, lower) = (self.digits(metric), metric.better == Better::Lower);
        let entry = |_, summary: &Summary| {
            let it = summary.scores.get(&metric.name)?.estimate?;
            let remarks = Vec::from_iter(lower.then(|| "lower is better".to_owned()));
            Some(Entry { remarks, ..Entry::estimate(it.mean, digits.score(it.mean), digits.range(it.low, it.high)) })
        };
        // The method's line gives the headline's.
        let range = |it: &Metric| (it.min, it.max, it.better);
        let own =
            self.report.grid().metrics.first().is_some_and(|headline| range(headline) != range(metric)).then(|| {
                let worst = caveats::worst_score(self.report.plan(), metric);
                format!(
                    "{} runs from {} to {}. {}",
                    metric.name,
                    metric.min,
                    metric.max,
                    worst.replacen("Failed", "On it, failed", 1)
                )
            });
        Reading {
            notes: Vec::from_iter(own),
            qualifier: Some(self.interval() + if lower { ", lower is better" } else { "" }),
            metric: Some(metric),
            ..self.reading(&metric.name, "it was not scored", entry)
        }
    }

    fn difference(&self, metric: &'r Metric) -> Reading<'r> {
        let (plan, digits) = (self.report.plan(), self.digits(metric));
        let comparisons = against_baseline(self.report, metric, self.slice);
        let baseline = plan.compared_baseline().map_or("the baseline", |id| plan.rival_label(id));
        let unit = if digits.is_percent() { " points" } else { "" };
        let entry = |cell: &CellFigures, _| {
            let comparison = *comparisons.get(&cell.id)?;
            let estimate = comparison.inference.estimate()?;
            let difference = digits.difference(estimate.mean) + unit;
            let (lead, remark) = match comparison.inference.favours() {
                Some(Side::A) => (difference, format!("better than {baseline}")),
                Some(Side::B) => (difference, format!("worse than {baseline}")),
                None => ("no established difference".to_owned(), format!("{difference} against {baseline}")),
            };
            Some(Entry {
                value: estimate.mean,
                in_table: inference_text(&comparison.inference, digits, true),
                lead,
                interval: Some(digits.difference_range(&estimate)),
                remarks: vec![remark],
                against: Some(&comparison.b),
            })
        };
        let plan = self.report.plan();
        let baselines = plan.cells.iter().filter(|cell| plan.is_baseline(cell.tool, cell.model)).count();
        let lack = match comparisons.is_empty() {
            true => "there is no baseline to compare with",
            false if baselines < plan.rivals().len() => "it is the baseline, or its model has none",
            false => "it is the baseline",
        };
        Reading {
            title: format!("Against {baseline}"),
            qualifier: Some(format!("{}{}", if digits.is_percent() { "points, " } else { "" }, self.interval())),
            ..self.reading(&format!("difference in {}", metric.name), lack, entry)
        }
    }

    fn rank(&self) -> Reading<'r> {
        let (plan, cells) = (self.report.plan(), &self.report.figures.cells);
        let by_verdicts = (headline(self.report) == Figure::WinRate).then(|| self.win_rate());
        let entry = |cell: &CellFigures, _| {
            let rank = cell.rank.filter(|_| self.slice.is_all())?;
            let is_rival = |other: &&CellFigures| plan.is_leaderboard() || other.id.model == cell.id.model;
            let rivals = cells.iter().filter(is_rival).filter(|other| other.rank.is_some()).count();
            let range = match rank.best.zip(rank.worst) {
                Some((best, worst)) if best < worst => Some(format!("the tests leave {best} to {worst} open")),
                Some(_) => None,
                None => Some("untested".to_owned()),
            };
            let entry = Entry::plain(rank.place as f64, rank_text(Some(rank))?);
            // A rank by win rate counts the forfeits of the opponent.
            let against = by_verdicts.as_ref().and_then(|wins| {
                let index = cells[self.cells.clone()].iter().position(|other| other.id == cell.id)?;
                wins.entries[index].as_ref()?.against
            });
            Some(Entry {
                lead: format!("{} of {rivals}", rank.place),
                remarks: Vec::from_iter(range),
                against,
                ..entry
            })
        };
        let by = if self.report.grid().metrics.is_empty() { "the win rate" } else { "the mean" };
        let within = if plan.tools.len() > 1 && plan.models.len() > 1 { ", under each model" } else { "" };
        let lack = if self.slice.is_all() { "there is nothing to rank it among" } else { "ranks are of all prompts" };
        let notes = vec![RANKED.replace("the mean", &format!("{by}{within}"))];
        Reading { notes, ..self.reading("rank", lack, entry) }
    }

    fn passed(&self, metric: &Metric) -> Reading<'r> {
        let entry = |_, summary: &Summary| {
            let (passed, runs) = (summary.scores.get(&metric.name)?.passed?, summary.tally.runs.planned());
            Some(Entry::plain(passed as f64 / runs as f64, format!("{passed}/{runs}")))
        };
        let lack = format!("{} is not pass or fail", metric.name);
        Reading { title: "Passed".to_owned(), ..self.reading("passed runs", &lack, entry) }
    }

    fn pass(&self, metric: &Metric, every: bool, k: Option<u32>) -> Reading<'r> {
        let k = k.unwrap_or(self.report.plan().repeat_range().1);
        let digits = self.digits(&Metric::unit(""));
        let chances = |cell: &CellFigures, score: &Score| match k == cell.repeats {
            true => score.pass_at_k.zip(score.pass_all_k),
            false => score.pass_curve.iter().find(|it| it.k == k as usize).map(|it| (it.pass_at_k, it.pass_all_k)),
        };
        let entry = |cell: &CellFigures, summary: &Summary| {
            let (any, all) = chances(cell, summary.scores.get(&metric.name)?)?;
            let chance = if every { all } else { any };
            let remarks = Vec::from_iter(
                (summary.cached > 0 && k > 1).then(|| format!("with {} from a cache", count(summary.cached, "answer"))),
            );
            let in_table =
                Vec::from_iter([digits.score(chance)].into_iter().chain(remarks.iter().cloned())).join(", ").into();
            Some(Entry { in_table, remarks, ..Entry::plain(chance, digits.score(chance)) })
        };
        let (sign, which) = if every { ('^', "each") } else { ('@', "at least one") };
        let name = format!("pass{sign}{k}");
        let lack = format!("it needs a pass/fail score and {}", count(k, "repeat"));
        let notes = vec![format!("{name} is the chance that a prompt passes in {which} of {}.", count(k, "try"))];
        Reading { title: name.clone(), notes, ..self.reading(&name, &lack, entry) }
    }

    /// On the overall preference, against the baseline or else the one tool that all were judged against.
    fn win_rate(&self) -> Reading<'r> {
        let report = self.report;
        let digits = Digits::new(&Metric::unit(""), report.plan()).styled(true, self.column.digits);
        let metric = report.counted.pairings.overall_name();
        let is_wanted = |row: &&Pairwise| Some(&*row.metric) == metric && row.slice == *self.slice;
        let rows = Vec::from_iter(report.figures.pairwise.iter().filter(is_wanted));
        let is_common = |tool: &&str| rows.iter().all(|row| row.a.tool == *tool || row.b.tool == *tool);
        let common = rows.first().and_then(|row| [&*row.b.tool, &*row.a.tool].into_iter().find(is_common));
        let is_judged = |tool: &&str| rows.iter().any(|row| row.a.tool == *tool || row.b.tool == *tool);
        // With no scores, a rank goes by the common one.
        let baseline = report.plan().compared_baseline().filter(is_judged);
        let opponent = baseline.filter(|it| is_common(it) || !report.grid().metrics.is_empty()).or(common).or(baseline);
        // Asked for alone, a tool is held against one that it met.
        let asked = &report.figures.cells[self.cells.clone()];
        let opponent = match (asked, &report.plan().tools[..]) {
            ([only], both @ [_, _]) if opponent == Some(&only.id.tool) && report.plan().baseline.is_none() => {
                both.iter().map(|tool| &*tool.id).find(|id| *id != only.id.tool)
            }
            ([only], _) => {
                let is_pair = |row: &Pairwise, other: &str| {
                    [(&row.a, &row.b), (&row.b, &row.a)]
                        .iter()
                        .any(|(ours, theirs)| **ours == only.id && theirs.tool == other)
                };
                let has_met = |other: &&str| rows.iter().any(|row| is_pair(row, other));
                [opponent, baseline, common].into_iter().flatten().find(has_met).or(opponent)
            }
            _ => opponent,
        };
        let label = opponent.map_or("", |tool| report.plan().tool_label(tool));
        let entry = |cell: &CellFigures, _| {
            let faces = |ours: &CellId, theirs: &CellId| *ours == cell.id && Some(&*theirs.tool) == opponent;
            let row = *rows.iter().find(|row| faces(&row.a, &row.b) || faces(&row.b, &row.a))?;
            let it = row.inference.estimate()?;
            let (side, [rate, low, high], [wins, losses], against) = match row.a == cell.id {
                true => (Side::A, [it.mean, it.low, it.high], [row.wins, row.losses], &row.b),
                false => (Side::B, [it.mean, it.high, it.low].map(|it| 1.0 - it), [row.losses, row.wins], &row.a),
            };
            let standing = match row.inference.favours() {
                Some(favoured) if favoured == side => "ahead",
                Some(_) => "behind",
                None => "not established",
            };
            let forfeits = Some(row.forfeits.wins + row.forfeits.losses + row.forfeits.ties).filter(|&it| it > 0);
            let forfeits = forfeits.map(|it| format!(", {it} of them by forfeit")).unwrap_or_default();
            let counts = format!("won {wins}, lost {losses}, tied {}, indeterminate {}", row.ties, row.indeterminate);
            let both = report.figures.cells.iter().filter(|it| it.id == row.a || it.id == row.b);
            let remark = format!("{standing}: {counts}{forfeits}{}", caveats::paired(both.map(|it| it.repeats)));
            let entry = Entry::estimate(rate, digits.score(rate), digits.range(low, high));
            let in_table = entry.in_table.clone().then(format!(", {remark}"));
            Some(Entry {
                in_table,
                remarks: vec![format!("against {label}, {remark}")],
                against: Some(against),
                ..entry
            })
        };
        let on = metric.filter(|name| *name != "overall").map(|name| format!(" on {name}")).unwrap_or_default();
        let lack = match opponent {
            Some(_) => format!("it is {label}, or was not judged against it"),
            None => "the tools were not judged against one opponent".to_owned(),
        };
        Reading {
            qualifier: Some(format!("against {label}, {}", self.interval())),
            notes: vec!["A win rate counts a tie or an indeterminate as half a win.".to_owned()],
            ..self.reading(&format!("win rate{on}"), &lack, entry)
        }
    }

    fn amount(&self, amount: &Amount, &(key, word, value): &Statistic) -> Reading<'r> {
        let summaries = || self.report.figures.cells.iter().filter_map(|cell| cell.over(self.slice));
        let drops_runs =
            |summary: &Summary| amount.over == Over::Answers && summary.tally.runs.those(Outcome::is_failure) > 0;
        let unanswered = caveats::unanswered(self.report.plan());
        let entry = |cell: &CellFigures, summary: &Summary| {
            let (usage, spread) = (summary.usage(amount), summary.usage(amount).all?);
            let value = value(usage, &spread)?;
            let lead = number::amount_to(&amount.unit, value, self.column.digits);
            let partial = spread.is_partial().then(|| format!("from only {} of {} runs", spread.runs, spread.of));
            let dropped = drops_runs(summary).then(|| format!("{unanswered} left out"));
            let dropped =
                dropped.or(caveats::leaves_out_attempts(cell, amount).then(|| "replaced attempts left out".to_owned()));
            let marked = caveats::of_amount(usage.marked, true);
            let in_table = [counted(unbroken(&lead), &spread)].into_iter().chain(marked.iter().cloned());
            let (in_table, remarks) =
                (Vec::from_iter(in_table).join(", ").into(), partial.into_iter().chain(dropped).chain(marked));
            Some(Entry { value, in_table, lead, remarks: remarks.collect(), ..Entry::default() })
        };
        let heading = title(self.report, amount);
        let noun = self.report.benchmark.token_label.as_deref().filter(|_| amount == Amount::TOKENS);
        let noun = noun.unwrap_or(&amount.label);
        let (name, title) = match key {
            "per_success" => (format!("{noun} {word}"), format!("{heading} {word}")),
            _ => (format!("{word} {noun}"), format!("{heading}, {word}")),
        };
        let lack = match summaries().any(|summary| summary.usage(amount).all.is_some()) {
            true if key == "per_success" => "it needs a value for every run, and a pass of a pass/fail score",
            false if summaries().any(|summary| summary.usage(amount).approximate > 0) => "it is only approximate",
            _ if summaries().any(|it| drops_runs(it) && it.tally.runs.those(Outcome::is_answer) == 0) => {
                "no answer records it"
            }
            _ => "it was not recorded",
        };
        let is_partial = summaries().any(|summary| summary.usage(amount).all.is_some_and(|it| it.is_partial()));
        let partial = is_partial.then(|| format!("{PARTIAL} From fewer runs than it should be. It supports no claim."));
        let dropped =
            summaries().any(drops_runs).then(|| format!("{} are left out of {noun}.", capitalised(unanswered)));
        let is_retried = self.report.figures.cells.iter().any(|cell| caveats::leaves_out_attempts(cell, amount));
        let dropped = dropped.or(is_retried.then(|| format!("Attempts that a retry replaced are left out of {noun}.")));
        let uneven = caveats::of_totals(self.report).filter(|_| key == "total");
        Reading {
            title,
            notes: partial.into_iter().chain(dropped).chain(uneven).collect(),
            ..self.reading(&name, lack, entry)
        }
    }
}
