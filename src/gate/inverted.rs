//! Verdicts that go against the scores of the same answers, as when `a` and `b` are the wrong way round.

use super::case::Case;
use crate::count::{Grid, PairOutcome, PairSet};
use crate::domain::{Better, Measure, Metric};
use crate::finding::{Code, Collector, Notice, Scope};
use crate::json::scalar::same_name;
use crate::stats::sign_test;
use crate::text::{count, loose};

/// As for the other doubts about a judge.
const ALPHA: f64 = 0.01;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let (grid, pairings) = (case.grid, &case.counted.pairings);
    let Some(preference) = pairings.overall_name() else { return };
    let is_overall = |name: &str| loose(name).contains("overall");
    let own = grid
        .metrics
        .iter()
        .find(|it| same_name(&it.name, preference) || (is_overall(&it.name) && is_overall(preference)));
    // An overall preference with no score of its own may go against any one score, but not against them all.
    let metrics = Vec::from_iter(grid.metrics.iter().filter(|it| own.map_or(is_overall(preference), |own| own == *it)));
    for set in &pairings.sets {
        let counts = Vec::from_iter(
            metrics.iter().map(|metric| prompts_against(grid, (set, &set.outcomes[pairings.overall]), metric)),
        );
        let is_inverted = |&(against, with): &(usize, usize)| sign_test(against, with).above < ALPHA;
        let Some((against, with)) = counts.first().filter(|_| counts.iter().all(is_inverted)) else { continue };
        let [a, b] = [set.a, set.b].map(|cell| grid.tool(&grid.cells[cell]));
        let cause = format!(
            "the verdicts between {a} and {b} go to the answer with the worse {} on {against} of {}",
            metrics[0].name,
            count(with + against, "prompt")
        );
        let remedy = "Check that `a` and `b` are the tools that were shown as A and as B, and that the metric's \
            `better` is right. If so, waive `judges-disagree`.";
        let model = Scope::new(None, Some(grid.model(&grid.cells[set.a])), None, None);
        found.add(Notice::new(Code::JudgesDisagree, cause).remedy(remedy).about(model));
    }
}

/// The prompts on which most verdicts go against the scores, and those on which most go with them.
fn prompts_against(grid: &Grid, (set, outcomes): (&PairSet, &[PairOutcome]), metric: &Metric) -> (usize, usize) {
    let mut leads = vec![0_i64; grid.plan.prompts.len()];
    for slot in set.contested(&grid.cells) {
        let [a, b] = [set.a, set.b].map(|cell| grid.value(&grid.cells[cell], Measure::Score(metric), slot));
        let Some((a, b)) = a.zip(b).filter(|(a, b)| a != b) else { continue };
        leads[grid.plan.prompt_at(slot)] += match (outcomes[slot], (a > b) == (metric.better == Better::Higher)) {
            (PairOutcome::Win, true) | (PairOutcome::Loss, false) => 1,
            (PairOutcome::Win, false) | (PairOutcome::Loss, true) => -1,
            _ => 0,
        };
    }
    (leads.iter().filter(|lead| **lead < 0).count(), leads.iter().filter(|lead| **lead > 0).count())
}
