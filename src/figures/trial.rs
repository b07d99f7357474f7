//! The test of one claim under one model.

use serde::Serialize;

use super::compare::adjust;
use super::{Cell, Counted, Figures, Interval, Side, Tally};
use crate::domain::{Better, Outcome};
use crate::stats::{self, Confidence, Estimate, Power, Scale, Sorted, Tails};

/// What a claim says, with its names resolved to indices.
#[derive(Debug, Clone, Copy)]
pub enum Test {
    Better {
        metric: usize,
    },
    NotWorse {
        metric: usize,
        margin: f64,
    },
    AtLeast {
        metric: usize,
        value: f64,
    },
    /// The index is among the verdicts' metrics.
    Preferred {
        metric: usize,
    },
    Faster,
    FewerTokens,
}

pub struct Question<'a> {
    pub counted: &'a Counted,
    pub figures: &'a Figures,
    pub confidence: Confidence,
    pub test: Test,
    pub category: Option<&'a str>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Trial {
    pub model: String,
    /// A difference, a mean, a win rate or a median ratio, by the claim's kind.
    pub effect: f64,
    #[serde(flatten)]
    pub interval: Option<Interval>,
    pub prompts: usize,
    /// Prompts with no token ratio, since the other tool answered none of their repeats.
    pub unpaired: usize,
    pub p: f64,
    pub p_adjusted: f64,
    pub family: usize,
    /// `a` when the claim is established, and `b` when its opposite is.
    pub favours: Option<Side>,
    /// The claiming tool's, then the other's.
    pub failures: Vec<Failures>,
    /// For a preference: wins, losses, ties and indeterminates.
    pub counts: Option<[u64; 4]>,
    /// When neither side is established.
    pub outlook: Option<Outlook>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Failures {
    pub tool: String,
    pub error_rate: Option<f64>,
    pub timeout_rate: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Outlook {
    /// No result at all could pass with this many prompts.
    pub too_few: bool,
    /// The fewest prompts at which a perfect result passes.
    pub fewest_prompts: Option<u64>,
    /// The effect that this benchmark finds four times in five. For a ratio, the share of prompts won.
    pub detectable: Option<f64>,
    /// Whether the observed effect is on the claim's side of the bar.
    pub ahead: bool,
    pub prompts_needed: Option<u64>,
}

/// One value a prompt, from 0 to 1, higher being better for the claim.
struct Sample {
    /// With whatever is undecided counted against the claim, and for it.
    worst: Vec<f64>,
    best: Vec<f64>,
    bar: f64,
    /// What 0 and 1 stand for.
    ends: (f64, f64),
    /// In the effect's own unit.
    values: Vec<f64>,
}

impl Sample {
    fn scores(values: Vec<f64>, ends: (f64, f64), bar: f64) -> Self {
        let unit = |value: f64| ((value - ends.0) / (ends.1 - ends.0)).clamp(0.0, 1.0);
        let worst: Vec<f64> = values.iter().copied().map(unit).collect();
        Self { best: worst.clone(), worst, bar: unit(bar), ends, values }
    }

    fn tails(&self) -> Tails {
        let of = |values| stats::tails(values, Scale::UNIT, self.bar);
        Tails { above: of(&self.worst).above, below: of(&self.best).below }
    }
}

impl Question<'_> {
    /// Tests cell `a`, against `b` unless the claim is about one tool. The error says why it cannot be tested.
    pub fn trial(&self, a: usize, b: Option<usize>) -> Result<Trial, String> {
        let grid = &self.counted.grid;
        let groups = grid.groups();
        let own = groups.iter().position(|(name, _)| *name == self.category).ok_or("the category has no figures")?;
        let prompts = &groups[own].1;
        let sample = self.sample(a, b, prompts)?;
        let tails = sample.tails();

        // Like the table's, a category's comparisons form one family with those of the other categories.
        let spans = self.category.is_some() && matches!(self.test, Test::Better { .. } | Test::Preferred { .. });
        let scope = if spans { 1..groups.len() } else { own..own + 1 };
        let (p_adjusted, family) = self.in_table(a, b).unwrap_or_else(|| {
            let rivals = (0..grid.cells.len()).filter(|&c| grid.cells[c].model == grid.cells[a].model && Some(c) != b);
            let others = rivals.flat_map(|c| scope.clone().map(move |group| (c, group))).filter(|&it| it != (a, own));
            let p = others.map(|(c, group)| Some(self.sample(c, b, &groups[group].1).ok()?.tails().two_sided()));
            let p: Vec<Option<f64>> = std::iter::once(Some(tails.two_sided())).chain(p).collect();
            (adjust(p.iter().copied())[0].unwrap_or(1.0), p.len())
        });
        let alpha = self.confidence.alpha();
        let favours = (p_adjusted < alpha).then_some(if tails.above < tails.below { Side::A } else { Side::B });
        let outlook = favours.is_none().then(|| {
            // Holm's method can spare a test only the rivals that have more prompts than it.
            let no_larger = groups[scope.clone()].iter().filter(|(_, other)| other.len() <= prompts.len()).count();
            let rivals = if sample.values.len() < prompts.len() { 1 } else { family / scope.len() * no_larger };
            outlook(&sample, alpha / 2.0 / rivals.max(1) as f64, alpha / 2.0 / family as f64)
        });
        let (effect, interval) = self.effect(&sample).ok_or("no prompt can be compared")?;
        let failures = |cell: usize| {
            let cell = &self.figures.cells[cell];
            let Tally { error_rate, timeout_rate, .. } = *self.tally(cell);
            Failures { tool: cell.id.tool.clone(), error_rate, timeout_rate }
        };
        Ok(Trial {
            model: grid.model(&grid.cells[a]).to_owned(),
            effect,
            interval,
            prompts: sample.values.len(),
            unpaired: prompts.len() - sample.values.len(),
            p: tails.two_sided(),
            p_adjusted,
            family,
            favours,
            failures: std::iter::once(a).chain(b).map(failures).collect(),
            counts: b.and_then(|b| self.pairwise(a, b)).map(|row| match row.a == self.figures.cells[a].id {
                true => [row.wins, row.losses, row.ties, row.indeterminate],
                false => [row.losses, row.wins, row.ties, row.indeterminate],
            }),
            outlook,
        })
    }

    fn tally<'c>(&self, cell: &'c Cell) -> &'c Tally {
        self.category.and_then(|name| cell.category_runs.get(name)).map_or(&cell.tally, |part| &part.tally)
    }

    /// The table's own adjusted p and family, so that a claim and the table never disagree.
    fn in_table(&self, a: usize, b: Option<usize>) -> Option<(f64, usize)> {
        if let Some(row) = self.pairwise(a, b?) {
            return Some((row.p_adjusted?, row.family));
        }
        let Test::Better { metric } = self.test else { return None };
        let (a, b) = (&self.figures.cells[a].id, &self.figures.cells[b?].id);
        let row = self.figures.comparisons.iter().find(|row| {
            [(a, b), (b, a)].contains(&(&row.a, &row.b))
                && row.metric == self.counted.grid.metrics[metric].name
                && row.category.as_deref() == self.category
        })?;
        Some((row.p_adjusted?, row.family))
    }

    fn pairwise(&self, a: usize, b: usize) -> Option<&super::Pairwise> {
        let Test::Preferred { metric } = self.test else { return None };
        let (a, b) = (&self.figures.cells[a].id, &self.figures.cells[b].id);
        self.figures.pairwise.iter().find(|row| {
            [(a, b), (b, a)].contains(&(&row.a, &row.b))
                && row.metric == self.counted.pairings.metrics[metric]
                && row.category.as_deref() == self.category
        })
    }

    fn sample(&self, a: usize, b: Option<usize>, prompts: &[usize]) -> Result<Sample, String> {
        let grid = &self.counted.grid;
        let other = b.ok_or("there is no tool to compare with");
        let means = |cell: usize, metric: usize| -> Result<Vec<f64>, String> {
            let all = grid.prompt_means(&grid.cells[cell], metric).ok_or("the data is incomplete")?;
            Ok(prompts.iter().map(|&prompt| all[prompt]).collect())
        };
        let differences = |metric: usize, margin: f64| {
            let values = means(a, metric)?.iter().zip(means(other?, metric)?).map(|(a, b)| a - b).collect();
            let scale = &grid.metrics[metric];
            let (lead, bar) =
                (scale.best() - scale.worst(), if scale.better == Better::Higher { -margin } else { margin });
            Ok(Sample::scores(values, (-lead, lead), bar))
        };
        match self.test {
            Test::Better { metric } => differences(metric, 0.0),
            Test::NotWorse { metric, margin } => differences(metric, margin),
            Test::AtLeast { metric, value } => {
                let scale = &grid.metrics[metric];
                Ok(Sample::scores(means(a, metric)?, (scale.worst(), scale.best()), value))
            }
            Test::Preferred { metric } => self.preferences(a, other?, metric, prompts),
            Test::Faster | Test::FewerTokens => self.ratios(a, other?, prompts),
        }
    }

    fn preferences(&self, a: usize, b: usize, metric: usize, prompts: &[usize]) -> Result<Sample, String> {
        let set = self.counted.pairings.sets.iter().find(|set| [(a, b), (b, a)].contains(&(set.a, set.b)));
        let set = set.filter(|set| !set.outcomes[metric].iter().any(|outcome| outcome.is_gap()));
        let set = set.ok_or("the two tools were not judged against each other")?;
        let [worst, values, best] = [0.0, 0.5, 1.0].map(|undecided| {
            let turned = |rate: f64| if set.a == a { rate } else { 1.0 - rate };
            set.prompt_rates(&self.counted.grid, metric, prompts, turned(undecided)).into_iter().map(turned).collect()
        });
        Ok(Sample { worst, best, bar: 0.5, ends: (0.0, 1.0), values })
    }

    /// On wins and losses the `bounded` test is the sign test. A tie is evidence for neither side.
    fn ratios(&self, a: usize, b: usize, prompts: &[usize]) -> Result<Sample, String> {
        let grid = &self.counted.grid;
        let mut values = Vec::new();
        for &prompt in prompts {
            let (ours, theirs) = (self.cost(a, prompt)?, self.cost(b, prompt)?);
            let failed = grid.cells[a].outcomes[grid.slots(prompt)].iter().any(|outcome| outcome.is_failure());
            let ratio = ours.zip(theirs).map(|(ours, theirs)| if ours == theirs { 1.0 } else { ours / theirs });
            values.extend(if failed { Some(f64::INFINITY) } else { ratio });
        }
        let share = |wins: fn(f64) -> bool| values.iter().map(|&ratio| f64::from(wins(ratio))).collect();
        let (worst, best) = (share(|ratio| ratio < 1.0), share(|ratio| ratio <= 1.0));
        Ok(Sample { worst, best, bar: 0.5, ends: (0.0, 1.0), values })
    }

    /// A prompt's mean latency over all its runs, or its mean tokens over those that were answered.
    fn cost(&self, cell: usize, prompt: usize) -> Result<Option<f64>, String> {
        let (grid, runs) = (&self.counted.grid, &self.counted.records.runs);
        let (cell, timed) = (&grid.cells[cell], matches!(self.test, Test::Faster));
        let value = |slot: usize| match cell.row(slot)? {
            row if timed => runs.latency_ms.get(row),
            row => runs.tokens.get(row).filter(|_| runs.tokens_approximate.flag(row) != Some(true)),
        };
        let slots = grid.slots(prompt).filter(|&slot| timed || cell.outcomes[slot] == Outcome::Ok);
        let values: Option<Vec<f64>> = slots.map(value).collect();
        let lack = if timed { "no latency" } else { "an approximate token count, or none" };
        values.map(|values| stats::mean(&values)).ok_or_else(|| format!("some runs of {} have {lack}", grid.tool(cell)))
    }

    fn effect(&self, sample: &Sample) -> Option<(f64, Option<Interval>)> {
        let estimate = |values: &[f64], scale| stats::estimate(values, scale, self.confidence);
        let Estimate { mean, low, high, .. } = match self.test {
            Test::Faster | Test::FewerTokens => {
                let ratios = Sorted::new(sample.values.clone())?;
                let interval = ratios.median_interval(self.confidence).map(|(low, high)| Interval { low, high });
                return Some((ratios.median(), interval));
            }
            Test::Preferred { .. } => Estimate {
                low: estimate(&sample.worst, Scale::UNIT)?.low,
                high: estimate(&sample.best, Scale::UNIT)?.high,
                ..estimate(&sample.values, Scale::UNIT)?
            },
            _ => {
                let (one, other) = sample.ends;
                estimate(&sample.values, Scale::new(one.min(other), one.max(other))?)?
            }
        };
        Some((mean, Some(Interval { low, high })))
    }
}

/// `kindest` and `level` are the one-sided levels that Holm's method may set at best and at worst.
fn outlook(sample: &Sample, kindest: f64, level: f64) -> Outlook {
    let (n, power) = (sample.worst.len(), Power::new(&sample.worst, sample.bar, level));
    let fewest_prompts = Power::fewest(sample.bar, kindest);
    Outlook {
        too_few: fewest_prompts.is_none_or(|fewest| fewest > n as u64),
        fewest_prompts,
        detectable: power.detectable(n).map(|unit| sample.ends.0 + unit * (sample.ends.1 - sample.ends.0)),
        ahead: power.is_ahead(),
        prompts_needed: power.needed().map(|needed| needed.max(n as u64 + 1)),
    }
}
