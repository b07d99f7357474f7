//! How each judge behaves. Like every figure, these stay within one model.

use std::collections::BTreeMap;

use serde::Serialize;

use super::versions::Versions;
use crate::count::{Ballots, CellRuns, Counted, PairOutcome, Subset, UNNAMED, Votes, is_runs_own, own_judges};
use crate::domain::{Assertion, Benchmark, Field, Measure, Outcome};
use crate::json::scalar::same_name;
use crate::stats::{self, Tails, TwoByTwo};
use crate::store::{Column, Records, Runs};
use crate::text::loose;

#[derive(Debug, Clone, Default, Serialize)]
pub struct JudgeFigures {
    pub judge: String,
    pub model: String,
    /// Whether its scores or verdicts are the ones that count.
    pub counts: bool,
    pub versions: Vec<String>,
    /// Where a version is pinned or stated: how many of its records give a score or preference, and no version.
    #[serde(skip)]
    pub unversioned: u64,
    pub position: Option<Position>,
    pub length: Option<Length>,
    /// Between an answer's length and its headline score, within each tool.
    pub length_correlation: Option<Share<f64>>,
    /// The same for each further metric that a claim names, by its place.
    #[serde(skip)]
    pub claimed_correlations: Vec<(usize, Share<f64>)>,
    /// Its position on each further preference that a claim names.
    #[serde(skip)]
    pub claimed_positions: Vec<(String, Position)>,
    /// Its position on the overall preference, within each subset that a claim of preference is about.
    #[serde(skip)]
    pub positions_within: Vec<(usize, Position)>,
    /// How often the overall score is the rounded mean of the others, where those differ.
    pub overall_is_mean: Option<Share<u64>>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Share<T> {
    pub value: T,
    pub of: u64,
}

/// On the overall preference.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Position {
    pub verdicts: u64,
    pub chose_a: u64,
    pub chose_b: u64,
    /// That the order makes no difference to which tool wins, and the position that gains.
    pub p: Option<f64>,
    /// The same with a prompt's repeats taken together, since they may share both their order and their winner.
    #[serde(skip)]
    pub p_by_prompt: Option<f64>,
    pub leans: Option<&'static str>,
    pub both_orders: u64,
    /// Of those, the pairs with the same result both times.
    pub consistent: u64,
    /// For each two tools: the one shown first more often.
    pub shown_first: Vec<ShownFirst>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ShownFirst {
    pub tool: String,
    pub against: String,
    pub times: u64,
    pub of: u64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Length {
    /// Pairs with a winner and answers of different lengths.
    pub decided: u64,
    pub longer_won: u64,
    /// That being the longer one makes no difference to whether a tool wins. Null when one tool
    /// is nearly always the longer, so that length and tool cannot be told apart.
    pub p: Option<f64>,
    /// With repeats: that the longer one does not win on most prompts.
    #[serde(skip)]
    pub p_by_prompt: Option<f64>,
}

pub fn all(benchmark: &Benchmark, counted: &Counted, records: &Records) -> Vec<JudgeFigures> {
    let (Counted { grid, pairings, scoring, .. }, runs) = (counted, &records.runs);
    let Versions { named: mut versions, mut unversioned } = Versions::of_records(benchmark, counted, records);
    let is_due = |versions: &Column| benchmark.judge.version.is_some() || !versions.is_absent();
    for cell in &grid.cells {
        for judge in own_judges(&runs.keys, cell) {
            versions.entry((grid.model(cell), judge)).or_default();
        }
    }
    // A run's unnamed score is published as the counting judge's, so its version is held against that judge's.
    let of_verdicts = pairings.judge.as_deref().filter(|_| benchmark.judge.verdicts_by.is_none());
    let credited =
        scoring.judge.as_deref().or(of_verdicts).filter(|_| benchmark.judge.panel.is_empty()).unwrap_or(UNNAMED);
    let mut unnamed_counts = false;
    let names_judges = !runs.field(Field::JudgeVersion).is_absent() || !runs.keys.judge.is_absent();
    for cell in grid.cells.iter().filter(|_| names_judges) {
        for (_, row) in cell.rows_where(Outcome::is_answer) {
            if let Some(version) = runs.field(Field::JudgeVersion).text(row) {
                let judge = runs.keys.judge.text(row).unwrap_or(credited);
                versions.entry((grid.model(cell), judge)).or_default().insert(version);
                unnamed_counts |= judge == UNNAMED;
            } else if let Some(judge) = runs.keys.judge.text(row).filter(|_| is_due(runs.field(Field::JudgeVersion))) {
                *unversioned.entry((grid.model(cell), judge)).or_default() += 1;
            }
        }
    }
    // A judge's habits are not read from scores that it did not give.
    let own = Vec::from_iter((0..grid.metrics.len()).map(|it| scoring.judge.is_some() && is_runs_own(&grid.cells, it)));
    let is_preferred = |subset: &Subset| {
        benchmark
            .claims
            .iter()
            .any(|it| it.slice == subset.slice && matches!(it.assertion, Assertion::Preferred { .. }))
    };
    let preferred = Vec::from_iter(grid.subsets.iter().enumerate().skip(1).filter(|(_, subset)| is_preferred(subset)));
    let (whole, mut all) = (&grid.subsets[0], Vec::new());
    for (index, model) in grid.plan.models.iter().enumerate() {
        for ((_, judge), versions) in versions.iter().filter(|((of, _), _)| *of == model.id) {
            let scores = scoring.jury.has(judge) || (unnamed_counts && *judge == UNNAMED);
            let score = |cell: usize, metric: usize, slot: usize| match scoring.jury.is_panel() {
                true => scoring.score_by(judge, cell, metric, slot),
                false if own[metric] => None,
                false => grid.value(&grid.cells[cell], Measure::Score(&grid.metrics[metric]), slot),
            };
            let ballots = pairings.ballots.get(*judge);
            let correlation =
                |metric: usize| scores.then(|| length_correlation(counted, runs, (index, metric), &score))?;
            let claimed = pairings.metrics.iter().enumerate();
            let claimed = claimed.filter(|(at, name)| *at != pairings.overall && benchmark.claims_preference(name));
            all.push(JudgeFigures {
                judge: (*judge).to_owned(),
                model: model.id.clone(),
                counts: scores || pairings.jury.has(judge),
                unversioned: unversioned.get(&(model.id.as_str(), *judge)).copied().unwrap_or(0),
                versions: versions.iter().take(20).map(|&version| version.to_owned()).collect(),
                position: ballots.and_then(|ballots| position(counted, ballots, (index, pairings.overall), whole)),
                positions_within: preferred
                    .iter()
                    .filter_map(|&(at, subset)| {
                        Some((at, position(counted, ballots?, (index, pairings.overall), subset)?))
                    })
                    .collect(),
                claimed_positions: claimed
                    .filter_map(|(at, name)| Some((name.clone(), position(counted, ballots?, (index, at), whole)?)))
                    .collect(),
                length: ballots.and_then(|ballots| length(counted, runs, ballots, index)),
                length_correlation: correlation(0),
                claimed_correlations: benchmark
                    .watched(&grid.metrics)
                    .skip(1)
                    .filter_map(|(at, _)| Some((at, correlation(at)?)))
                    .collect(),
                overall_is_mean: scores.then(|| overall_is_mean(benchmark, counted, index, &score)).flatten(),
            });
        }
    }
    all
}

/// The index of each of a model's pair sets, with its votes on one preference by slot.
fn votes_under<'c>(
    counted: &'c Counted,
    ballots: &'c Ballots,
    (model, at): (usize, usize),
) -> impl Iterator<Item = (usize, Vec<(usize, Votes)>)> + 'c {
    let sets =
        counted.pairings.sets.iter().enumerate().filter(move |(_, set)| counted.grid.cells[set.a].model == model);
    sets.map(move |(set, _)| {
        (set, ballots.range((set, at, 0)..(set, at + 1, 0)).map(|(key, votes)| (key.2, *votes)).collect())
    })
}

/// `of` is the model and the preference.
fn position(counted: &Counted, ballots: &Ballots, of: (usize, usize), subset: &Subset) -> Option<Position> {
    use PairOutcome::{Loss, Win};
    let mut position = Position::default();
    let (mut tables, mut always) = (Vec::<TwoByTwo>::new(), [0, 0]);
    let (mut by_prompt, mut always_by_prompt, mut has_repeats) = (BTreeMap::new(), BTreeMap::new(), false);
    for (set, votes) in votes_under(counted, ballots, of) {
        let (mut table, mut shown, mut decided) = (TwoByTwo::default(), [0, 0], Vec::new());
        let is_within = |slot: usize| subset.prompts.binary_search(&counted.grid.plan.prompt_at(slot)).is_ok();
        for (slot, votes) in votes.into_iter().filter(|&(slot, _)| is_within(slot)) {
            let orders = votes.outcomes().map(|vote| vote.filter(|outcome| !outcome.is_gap()));
            for (order, outcome) in orders.iter().enumerate().filter_map(|(order, vote)| Some((order, (*vote)?))) {
                shown[order] += 1;
                table[order][0] += u64::from(outcome == Win);
                table[order][1] += u64::from(outcome == Loss);
                decided.extend([Win, Loss].contains(&outcome).then_some((slot, order == 0, outcome == Win)));
            }
            if let [Some(first), Some(second)] = orders {
                position.both_orders += 1;
                position.consistent += u64::from(first == second);
                always[0] += usize::from((first, second) == (Win, Loss));
                always[1] += usize::from((first, second) == (Loss, Win));
                *always_by_prompt.entry(counted.grid.plan.prompt_at(slot)).or_insert(0) +=
                    i64::from((first, second) == (Win, Loss)) - i64::from((first, second) == (Loss, Win));
            }
        }
        position.verdicts += shown[0] + shown[1];
        position.chose_a += table[0][0] + table[1][1];
        position.chose_b += table[0][1] + table[1][0];
        let share = |count: u64| count as f64 / decided.len() as f64;
        let (first, won) = (share(table[0][0] + table[0][1]), share(table[0][0] + table[1][0]));
        for &(slot, is_first, has_won) in &decided {
            has_repeats |= slot >= counted.grid.plan.prompts.len();
            *by_prompt.entry(counted.grid.plan.prompt_at(slot)).or_insert(0.0) +=
                (f64::from(is_first) - first) * (f64::from(has_won) - won);
        }
        tables.push(table);
        let set = &counted.pairings.sets[set];
        let [tool, against] = (if shown[0] >= shown[1] { [set.a, set.b] } else { [set.b, set.a] })
            .map(|cell| counted.grid.tool(&counted.grid.cells[cell]).to_owned());
        position.shown_first.push(ShownFirst { tool, against, times: shown[0].max(shown[1]), of: shown[0] + shown[1] });
    }
    // A better tool that is often shown first is no bias, so the test holds the tools fixed.
    let test = match position.both_orders * 4 >= position.verdicts {
        true => {
            position.p_by_prompt =
                has_repeats.then(|| sign_test_of(&always_by_prompt)).flatten().map(|tails| tails.two_sided());
            Some((stats::sign_test(always[0], always[1]).two_sided(), always[0] > always[1]))
        }
        false => {
            let sums = Vec::from_iter(by_prompt.into_values());
            let leaning = [1.0, -1.0].map(|side| sums.iter().filter(|&sum| sum * side > 1e-9).count());
            position.p_by_prompt = stats::mean_test(&sums).filter(|_| has_repeats && needs_a_test(leaning, sums.len()));
            stats::mantel_haenszel(&tables)
        }
    };
    position.p = test.map(|(p, _)| p);
    position.leans = test.filter(|(p, _)| *p < 1.0).map(|(_, first)| if first { "A" } else { "B" });
    (position.verdicts > 0).then_some(position)
}

/// Of the prompts with a net lead against those with a net loss.
fn sign_test_of(by_prompt: &BTreeMap<usize, i64>) -> Option<Tails> {
    let [up, down] = [1, -1].map(|sign| by_prompt.values().filter(|net| net.signum() == sign).count());
    needs_a_test([up, down], by_prompt.len()).then(|| stats::sign_test(up, down))
}

/// Few prompts could pass none. It is then enough that most lean one way, and none the other.
fn needs_a_test([up, down]: [usize; 2], prompts: usize) -> bool {
    prompts >= 10 || up.min(down) > 0 || 2 * up.max(down) <= prompts
}

fn length(counted: &Counted, runs: &Runs, ballots: &Ballots, model: usize) -> Option<Length> {
    /// Each tool must be the longer one this often before length and tool can be told apart.
    const EACH_WAY: u64 = 5;
    let (mut tables, mut by_prompt, mut has_repeats) = (Vec::<TwoByTwo>::new(), BTreeMap::new(), false);
    for (set, votes) in votes_under(counted, ballots, (model, counted.pairings.overall)) {
        let set = &counted.pairings.sets[set];
        let mut table = TwoByTwo::default();
        for (slot, votes) in votes {
            let [a, b] = [set.a, set.b].map(|cell| runs.output_bytes.int(counted.grid.cells[cell].row(slot)?));
            if let (Some(a), Some(b), outcome @ (PairOutcome::Win | PairOutcome::Loss)) = (a, b, votes.combined()) {
                table[usize::from(a < b)][usize::from(outcome == PairOutcome::Loss)] += u64::from(a != b);
                has_repeats |= slot >= counted.grid.plan.prompts.len();
                *by_prompt.entry(counted.grid.plan.prompt_at(slot)).or_insert(0) +=
                    (a - b).signum() * if outcome == PairOutcome::Win { 1 } else { -1 };
            }
        }
        tables.push(table);
    }
    let decided: u64 = tables.iter().flatten().flatten().sum();
    let longer_won = tables.iter().map(|table| table[0][0] + table[1][1]).sum();
    let separable =
        tables.iter().map(|table| (table[0][0] + table[0][1]).min(table[1][0] + table[1][1])).sum::<u64>() >= EACH_WAY;
    let p = stats::mantel_haenszel(&tables).map_or(1.0, |(p, helps)| if helps { p } else { 1.0 });
    (decided > 0).then_some(Length {
        decided,
        longer_won,
        p: separable.then_some(p),
        p_by_prompt: has_repeats.then(|| sign_test_of(&by_prompt)).flatten().map(|tails| tails.above),
    })
}

/// One judge's score, by cell, metric and slot.
type Scores<'s> = &'s dyn Fn(usize, usize, usize) -> Option<f64>;

fn length_correlation(
    counted: &Counted,
    runs: &Runs,
    (model, metric): (usize, usize),
    scores: Scores<'_>,
) -> Option<Share<f64>> {
    counted.grid.metrics.first()?;
    let points = |(index, cell): (usize, &CellRuns)| {
        let point = |(slot, row)| Some(((runs.output_bytes.int(row)? as f64).ln_1p(), scores(index, metric, slot)?));
        cell.rows_where(|outcome| outcome == Outcome::Ok).filter_map(point).collect()
    };
    let groups: Vec<Vec<(f64, f64)>> =
        counted.grid.cells.iter().enumerate().filter(|(_, cell)| cell.model == model).map(points).collect();
    Some(Share { value: stats::correlation_within(&groups)?, of: groups.iter().map(Vec::len).sum::<usize>() as u64 })
}

fn overall_is_mean(benchmark: &Benchmark, counted: &Counted, model: usize, scores: Scores<'_>) -> Option<Share<u64>> {
    let metrics = &counted.grid.metrics;
    let is_overall = |name: &str| {
        benchmark.judge.overall.as_ref().map_or(loose(name).contains("overall"), |named| same_name(named, name))
    };
    let overall = metrics.iter().position(|metric| is_overall(&metric.name))?;
    let mut judged: Vec<(f64, f64)> = Vec::new();
    for (index, cell) in counted.grid.cells.iter().enumerate().filter(|(_, cell)| cell.model == model) {
        for (slot, _) in cell.rows_where(|outcome| outcome == Outcome::Ok) {
            let score = |metric: usize| scores(index, metric, slot);
            let others: Vec<f64> = (0..metrics.len()).filter(|&metric| metric != overall).filter_map(score).collect();
            // Where the others are all alike, any sensible judge matches their mean.
            if others.iter().any(|&score| score != others[0]) {
                judged.extend(score(overall).zip(stats::mean(&others)));
            }
        }
    }
    let whole_steps =
        metrics[overall].max - metrics[overall].min > 1.0 && judged.iter().all(|(given, _)| given.fract() == 0.0);
    let rounding = if whole_steps { 0.5 } else { 0.051 };
    let value = judged.iter().filter(|(given, mean)| (given - mean).abs() <= rounding).count() as u64;
    (!judged.is_empty()).then_some(Share { value, of: judged.len() as u64 })
}
