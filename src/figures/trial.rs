//! The test of one claim on one cell, against one other.

use serde::Serialize;

use super::all::Figures;
use super::amounts::Interval;
use super::cells::CellId;
use super::compare::{difference, mean_scores, run_to_run};
use super::contrast::{Contrast, Inference, RunToRun, Side, Tested, establish};
use super::outlook::Outlook;
use super::preferences::{Pairwise, win_rates};
use super::ratios::Paired;
use super::tally::Tally;
use crate::count::{Counted, Subset};
use crate::domain::{Amount, Assertion, Better, Claim, Metric, Over, Slice};
use crate::stats::{Confidence, Design, Estimate};

/// What a claim says, with its names resolved.
#[derive(Debug, Clone, Copy)]
pub enum Test<'a> {
    Better(&'a Metric),
    NotWorse {
        metric: &'a Metric,
        margin: f64,
    },
    AtLeast {
        metric: &'a Metric,
        value: f64,
    },
    /// By its index among the verdicts' preferences.
    Preferred(usize),
    /// The ratio is below `bar`.
    Less {
        amount: &'a Amount,
        bar: f64,
    },
}

impl Test<'_> {
    /// For a claim on scores.
    fn bar(self) -> f64 {
        match self {
            Self::NotWorse { metric, margin } if metric.better == Better::Higher => -margin,
            Self::NotWorse { margin, .. } => margin,
            Self::AtLeast { value, .. } => value,
            _ => 0.0,
        }
    }
}

pub struct Question<'a> {
    pub counted: &'a Counted,
    pub figures: &'a Figures,
    pub confidence: Confidence,
    pub test: Test<'a>,
    pub slice: &'a Slice,
    /// Whether it is about these very prompts, and not about prompts like them.
    pub these_prompts: bool,
    /// Whether its subject is a model.
    pub of_model: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Trial {
    pub model: String,
    /// The other tool, or the other model.
    pub against: Option<String>,
    /// A difference, a mean, a win rate or a median ratio, by the claim's kind.
    pub effect: f64,
    #[serde(flatten)]
    pub interval: Option<Interval>,
    /// For a claim about these very prompts: the usual interval, which always stands beside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompts_like_these: Option<Interval>,
    pub prompts: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    /// Prompts with no token ratio, since the other tool answered none of their repeats.
    pub unpaired: usize,
    /// For an amount: the ratio of the two tools' totals, over the prompts that both have a value for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of_totals: Option<f64>,
    /// What goes against a claim that the test establishes.
    #[serde(skip)]
    pub undercut: Option<Undercut>,
    /// For an amount: the two headline means, if the claiming tool's is established to be the worse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_scores: Option<[f64; 2]>,
    pub p: f64,
    pub p_adjusted: f64,
    pub family: usize,
    /// `a` when the claim is established, and `b` when its opposite is.
    pub favours: Option<Side>,
    /// The claiming tool's, then the other's.
    pub failures: Vec<FailureRates>,
    /// For a preference: wins, losses, ties and indeterminates.
    pub counts: Option<[u64; 4]>,
    /// The wins that are forfeits, if they outweigh the losses that are. The lead is then not the judge's alone.
    #[serde(skip)]
    pub won_by_forfeit: Option<u64>,
    /// When neither side is established.
    pub outlook: Option<Outlook>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Undercut {
    Totals,
    /// Failed runs, which the amount leaves out, used what the answers saved.
    Failures,
    /// Failed runs, which the amount takes in, make the saving.
    CheapFailures,
    /// Forfeits make the lead, and the judge itself gave no more wins than losses.
    Verdicts,
}

impl Undercut {
    pub fn as_str(self, claim: &Claim) -> &'static str {
        match self {
            Self::Totals if matches!(claim.assertion, Assertion::Less { by: Some(_), .. }) => {
                "the totals do not differ by that much"
            }
            Self::Totals => "the totals go the other way",
            Self::Failures => "its failed runs used what its answers saved",
            Self::CheapFailures => "the totals agree only because its failed runs took little",
            Self::Verdicts => "the lead comes from failed runs, not from the judge's verdicts",
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct FailureRates {
    #[serde(flatten)]
    pub id: CellId,
    pub repeats: u32,
    pub error_rate: Option<f64>,
    pub timeout_rate: Option<f64>,
}

impl Question<'_> {
    /// Tests cell `a`, against `b` unless the claim is about one cell. The error says why it cannot be tested.
    pub fn trial(&self, a: usize, b: Option<usize>) -> Result<Trial, String> {
        const NO_PROMPTS: &str = "no prompt can be compared";
        let grid = &self.counted.grid;
        let subset = grid.subset(self.slice).ok_or("the category has no figures")?;
        let contrast = self.contrast(a, b, subset)?;
        // As in the table, a slice's comparisons form one family with those of its tag's other values.
        let scope = match self.test {
            Test::Better(_) | Test::Preferred(_) => grid.subsets_of(self.slice.tag()),
            Test::NotWorse { .. } | Test::AtLeast { .. } | Test::Less { .. } => std::slice::from_ref(subset),
        };
        let rivals = grid.plan.rivals().into_iter().find(|rivals| rivals.contains(&a)).filter(|_| self.has_rivals(b));
        let others = rivals.unwrap_or(a..a + 1).filter(|&cell| Some(cell) != b);
        let others = others.flat_map(|cell| scope.iter().map(move |subset| (cell, subset)));
        let others = others.filter(|(cell, other)| (*cell, &other.slice) != (a, self.slice));
        let usual = b.and_then(|b| self.in_table(a, b, false)).unwrap_or_else(|| {
            let others = others.clone().map(|(cell, other)| self.contrast(cell, b, other).ok());
            establish(std::iter::once(Some(contrast.clone())).chain(others), self.confidence)[0]
        });
        let Inference { tested, family } = match self.these_prompts {
            false => usual,
            true => {
                let ours = self.run_to_run(a, b, subset)?;
                b.and_then(|b| self.in_table(a, b, true)).unwrap_or_else(|| {
                    let others = others.map(|(cell, other)| self.run_to_run(cell, b, other).ok());
                    establish(std::iter::once(Some(ours)).chain(others), self.confidence)[0]
                })
            }
        };
        let mut tested = tested.ok_or(NO_PROMPTS)?;
        let ends = |estimate: Estimate| Interval { low: estimate.low, high: estimate.high };
        let ((effect, interval), of_totals, by_totals) = match (self.test, b) {
            (Test::Less { amount, bar }, Some(b)) => {
                let paired = Paired::new(grid, amount, [a, b], &subset.prompts)?;
                let median = paired.median(self.confidence).ok_or(NO_PROMPTS)?;
                // The opposite is the other tool's claim, and neither tool's failures earn it that.
                let turned = Paired::new(grid, amount, [b, a], &subset.prompts)?.contrast(1.0 / bar);
                let is_opposed = establish([Some(turned)], self.confidence)[0].favours() == Some(Side::A);
                tested.favours = tested.favours.filter(|&side| side == Side::A || is_opposed);
                let by_totals = (paired.totals_favour(bar) != Some(Side::A)).then_some(Undercut::Totals);
                let by_failures =
                    if amount.over == Over::Answers { Undercut::Failures } else { Undercut::CheapFailures };
                (median, paired.of_totals(), by_totals.or(paired.is_outspent(bar).then_some(by_failures)))
            }
            // A run-to-run estimate is the same mean, summed in another order, and could round the other way.
            _ => ((usual.estimate().unwrap_or(tested.estimate).mean, Some(ends(tested.estimate))), None, None),
        };
        let pairs = b.and_then(|b| self.pairwise(a, b)).map(|row| {
            let Pairwise { wins, losses, ties, indeterminate, forfeits, lead, .. } = *row;
            let (side, counts, forfeited) = match row.a == self.figures.cells[a].id {
                true => (Some(Side::A), [wins, losses, ties, indeterminate], forfeits.wins),
                false => (Some(Side::B), [losses, wins, ties, indeterminate], forfeits.losses),
            };
            (counts, lead.by_verdicts == side, (lead.by_forfeits == side).then_some(forfeited))
        });
        let judge_agrees = pairs.is_none_or(|(_, agrees, _)| agrees);
        let undercut = by_totals.or((!judge_agrees).then_some(Undercut::Verdicts));
        let undercut = undercut.filter(|_| tested.favours == Some(Side::A));
        let failures = |index: usize| {
            let cell = &self.figures.cells[index];
            let Tally { error_rate, timeout_rate, .. } = cell.over(self.slice).unwrap_or(cell.whole()).tally;
            FailureRates { id: cell.id.clone(), repeats: cell.repeats, error_rate, timeout_rate }
        };
        let prompts = contrast.values.even.len();
        // Its formulas are those of independent prompts.
        let has_outlook =
            tested.favours.is_none() && matches!(contrast.design, Design::Independent) && !self.these_prompts;
        Ok(Trial {
            model: grid.model(&grid.cells[a]).to_owned(),
            against: b.map(|b| grid.rival(b).to_owned()),
            effect,
            interval,
            prompts_like_these: usual.estimate().filter(|_| self.these_prompts).map(ends),
            prompts,
            clusters: contrast.design.clusters(),
            unpaired: subset.prompts.len() - prompts,
            of_totals,
            undercut,
            lower_scores: b
                .filter(|_| matches!(self.test, Test::Less { .. }))
                .and_then(|b| self.lower_scores(a, b, subset)),
            p: tested.p,
            p_adjusted: tested.p_adjusted,
            family,
            favours: tested.favours.filter(|_| undercut.is_none()),
            failures: std::iter::once(a).chain(b).map(failures).collect(),
            counts: pairs.map(|(counts, ..)| counts),
            won_by_forfeit: pairs.and_then(|(.., won)| won),
            outlook: has_outlook.then(|| Outlook::new(&contrast, subset, scope, family, self.confidence)),
        })
    }

    /// A claim about one tool under each model is not weighed against the same claim under the other models.
    fn has_rivals(&self, b: Option<usize>) -> bool {
        !self.counted.grid.plan.is_leaderboard() || b.is_some() || self.of_model
    }

    /// The table's own result for `a`, so that a claim and the table never disagree.
    fn in_table(&self, a: usize, b: usize, these_prompts: bool) -> Option<Inference> {
        let ids = [a, b].map(|cell| &self.figures.cells[cell].id);
        let (first, inference) = match self.test {
            Test::Preferred(_) => self.pairwise(a, b).map(|row| (&row.a, row.inference))?,
            Test::Better(metric) => {
                let mut rows = self
                    .figures
                    .comparisons
                    .iter()
                    .filter(|row| *row.metric == metric.name && *row.slice == *self.slice);
                let row = rows.find(|row| ids.contains(&&*row.a) && ids.contains(&&*row.b))?;
                (&*row.a, if these_prompts { row.these_prompts? } else { row.inference })
            }
            Test::NotWorse { .. } | Test::AtLeast { .. } | Test::Less { .. } => return None,
        };
        let tested = inference.tested?;
        // Win rates turn about a half, and differences about zero.
        let whole = if matches!(self.test, Test::Preferred(_)) { 1.0 } else { 0.0 };
        let Estimate { mean, low, high, stderr } = tested.estimate;
        let estimate = Estimate { mean: whole - mean, low: whole - high, high: whole - low, stderr };
        let turned = Tested { estimate, favours: tested.favours.map(Side::other), ..tested };
        Some(Inference { tested: Some(if first == ids[0] { tested } else { turned }), ..inference })
    }

    fn pairwise(&self, a: usize, b: usize) -> Option<&Pairwise> {
        let Test::Preferred(metric) = self.test else { return None };
        let (ids, name) = ([a, b].map(|cell| &self.figures.cells[cell].id), &self.counted.pairings.metrics[metric]);
        let mut rows = self.figures.pairwise.iter().filter(|row| row.metric == *name && row.slice == *self.slice);
        rows.find(|row| ids.contains(&&row.a) && ids.contains(&&row.b))
    }

    /// Side A is the claim.
    fn contrast(&self, a: usize, b: Option<usize>, subset: &Subset) -> Result<Contrast, String> {
        const INCOMPLETE: &str = "the data is incomplete";
        let (grid, other) = (&self.counted.grid, b.ok_or("there is no tool to compare with"));
        let (prompts, design) = (&subset.prompts, subset.design.clone());
        Ok(match self.test {
            Test::Better(metric) | Test::NotWorse { metric, .. } => {
                Contrast { bar: self.test.bar(), ..difference(grid, [a, other?], metric, subset).ok_or(INCOMPLETE)? }
            }
            Test::AtLeast { metric, value } => {
                let values = mean_scores(grid, &grid.cells[a], metric, prompts).ok_or(INCOMPLETE)?;
                Contrast { values, design, scale: metric.scale(), bar: value, better: metric.better }
            }
            Test::Preferred(metric) => {
                let b = other?;
                let set = self.counted.pairings.sets.iter().find(|set| [(a, b), (b, a)].contains(&(set.a, set.b)));
                let rates = set.and_then(|set| {
                    win_rates(grid, set, metric, prompts).map(|rates| if set.a == a { rates } else { rates.turned() })
                });
                Contrast::of_wins(rates.ok_or("the two tools were not judged against each other")?, &design)
            }
            Test::Less { amount, bar } => Paired::new(grid, amount, [a, other?], prompts)?.contrast(bar),
        })
    }

    fn run_to_run(&self, a: usize, b: Option<usize>, subset: &Subset) -> Result<RunToRun, String> {
        let (Test::Better(metric) | Test::NotWorse { metric, .. } | Test::AtLeast { metric, .. }) = self.test else {
            return Err("only scores have a run-to-run interval".to_owned());
        };
        let contrast = run_to_run(&self.counted.grid, &self.figures.cells, (a, b), metric, subset)?;
        Ok(RunToRun { bar: self.test.bar(), ..contrast })
    }

    /// Empty, cut-off and wrong answers are cheap, so a claim on an amount must say when its tool scores worse.
    fn lower_scores(&self, a: usize, b: usize, subset: &Subset) -> Option<[f64; 2]> {
        let metric = self.counted.grid.metrics.first()?;
        let inference = establish([difference(&self.counted.grid, [a, b], metric, subset)], self.confidence)[0];
        let mean =
            |cell: usize| Some(self.figures.cells[cell].over(self.slice)?.scores.get(&metric.name)?.estimate?.mean);
        Some([mean(a)?, mean(b)?]).filter(|_| inference.favours() == Some(Side::B))
    }
}
