//! Claims, with their standing.

use super::caveats;
use super::doc::Block;
use super::number::{self, Digits, Toward};
use super::text::Text;
use crate::domain::{Assertion, Better, Claim, Metric, Over, Quantity, Reach, Subject};
use crate::figures::{FailureRates, Interval, Outlook, Trial, Undercut};
use crate::gate::{Publishable, Report, Ruling, Standing};
use crate::text::{count, list};

/// Models whose figures are spelt out for one claim.
const MODELS: usize = 40;

/// Before the models or prompts that a claim is narrowed to. Without it, "only" would say that it fails on the others.
pub const TESTED: &str = ", tested ";

pub const WITHDRAWN: &str = "A claim was withdrawn here: the current results do not support it.";

/// For the full report, the page and the terminal.
pub fn blocks(report: &Report) -> Vec<Block> {
    let item = |ruling: &Ruling| {
        let standing = Text::strong(ruling.standing.as_str());
        Text::code(&ruling.claim.id).then(" is ").then(standing).then(". ").then(explanation(report, ruling))
    };
    match report.claims.is_empty() {
        true => Vec::new(),
        false => vec![Block::Heading(2, "Claims".to_owned()), Block::List(report.claims.iter().map(item).collect())],
    }
}

/// What goes into a README. `link` leads from that file to the methodology.
pub fn published(report: Publishable<'_>, ruling: &Ruling, link: Option<&str>) -> Text {
    let Some(sentence) = sentence(&report, ruling) else {
        return WITHDRAWN.into();
    };
    let mut text = Text::from(sentence);
    for told in caveats::of_claim(&report, ruling) {
        text = text.then(format!(" {}: {}", told.topic, told.text));
    }
    text = match link {
        Some(link) => text.then(" (").then(Text::link("Methodology", link)).then("; plan "),
        None => text.then(" (Plan "),
    };
    text.then(Text::code(&report.hashes.plan[..16])).then(".)")
}

/// Only a supported claim has one.
pub fn sentence(report: &Report, ruling: &Ruling) -> Option<String> {
    let words = Words::new(report, ruling);
    let first = ruling.trials.first().filter(|_| ruling.standing == Standing::Supported)?;
    let mut opening = if report.benchmark.simulated { "On simulated data" } else { "In this benchmark" }.to_owned();
    let mut caveat = "";
    if ruling.claim.reach == Reach::ThesePrompts {
        opening += &format!(", on these {}", count(first.prompts, "prompt"));
        caveat = " This does not show that it does on other prompts.";
    }
    Some(format!("{opening}, {}.{}{caveat}", words.statement(), words.evidence(&ruling.trials)))
}

/// The sentence, or what stands in its way.
pub fn explanation(report: &Report, ruling: &Ruling) -> String {
    sentence(report, ruling).unwrap_or_else(|| {
        let words = Words::new(report, ruling);
        let opening = if report.benchmark.simulated { "The simulated data" } else { "The data" };
        let obstacles = match ruling.obstacles.is_empty() {
            true => String::new(),
            false => format!(" It cannot be tested: {}.", list(&ruling.obstacles, 4)),
        };
        format!("{opening} does not show that {}.{obstacles}{}", words.statement(), words.evidence(&ruling.trials))
    })
}

struct Words<'r> {
    report: &'r Report,
    claim: &'r Claim,
    /// The metric, for a claim about scores.
    scored: Option<(&'r Metric, Digits)>,
    leads_by_forfeits: bool,
}

impl<'r> Words<'r> {
    fn new(report: &'r Report, Ruling { claim, trials, .. }: &'r Ruling) -> Self {
        let metric = report.grid().metrics.iter().find(|metric| claim.scored_on() == Some(&*metric.name));
        let scored = metric.map(|metric| (metric, Digits::new(metric, report.plan())));
        Self { report, claim, scored, leads_by_forfeits: trials.iter().any(|trial| trial.won_by_forfeit.is_some()) }
    }

    /// Of the claim's subject, or another of its kind.
    fn label<'a>(&'a self, id: &'a str) -> &'a str {
        match self.claim.subject {
            Subject::Tool(_) => self.report.plan().tool_label(id),
            Subject::Model(_) => self.report.plan().model_label(id),
        }
    }

    fn measure(&self, of: &Quantity) -> String {
        let amount = self.report.benchmark.amounts().find(|amount| amount.name == of.name());
        amount.map_or_else(|| of.name().to_owned(), |amount| amount.label.to_string())
    }

    fn statement(&self) -> String {
        let (claim, plan) = (self.claim, self.report.plan());
        let (tool, others) =
            (self.label(claim.subject.id()), list(claim.others().iter().map(|id| self.label(id)), MODELS));
        let other = if claim.others().len() > 1 { format!("each of {others}") } else { others };
        let lower = self.scored.is_some_and(|(metric, _)| metric.better == Better::Lower);
        let on = |metric: &Option<String>| {
            let name = metric.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
            if lower { name + " (lower is better)" } else { name }
        };
        let mut text = match &claim.assertion {
            Assertion::Better { metric } => format!("{tool} scores better than {other}{}", on(metric)),
            Assertion::NotWorse { metric, margin } => {
                format!("{tool} is not worse than {other}{} by more than {margin}", on(metric))
            }
            Assertion::AtLeast { metric, value } => {
                format!("{tool} averages at {} {value}{}", if lower { "most" } else { "least" }, on(metric))
            }
            Assertion::Preferred { metric } => {
                let judge = self.report.counted.pairings.named_judge().map(|name| format!(" {name}"));
                let on = if metric.as_deref() == Some("overall") { String::new() } else { on(metric) };
                let judge = judge.unwrap_or_default();
                match self.leads_by_forfeits {
                    true => {
                        format!("{tool} beats {other}{on}, by forfeits and the verdicts of the judge{judge} together")
                    }
                    false => format!("the judge{judge} prefers {tool} to {other}{on}"),
                }
            }
            Assertion::Less { of, by } => {
                let by = by
                    .map(|share| format!("at least {} ", number::percent_toward(share, Toward::Down)))
                    .unwrap_or_default();
                match of.name() {
                    "latency_ms" if by.is_empty() => format!("{tool} is faster than {other}"),
                    "latency_ms" => format!("{tool} takes {by}less time than {other}"),
                    "tokens" => {
                        let label = self.report.benchmark.token_label.as_ref().map(|label| format!(" ({label})"));
                        format!("{tool} uses {by}fewer tokens{} than {other}", label.unwrap_or_default())
                    }
                    "cost_usd" => format!("{tool} costs {by}less than {other}"),
                    _ => format!("{tool} is {by}lower than {other} in {}", self.measure(of)),
                }
            }
        };
        if matches!(claim.subject, Subject::Model(_)) {
            text += &format!(", with {}", plan.tools[0].label());
        }
        text.extend(claim.slice.only().map(|only| format!("{TESTED}{only}")));
        let named = claim.models.as_ref().filter(|ids| plan.models.iter().any(|model| !ids.contains(&model.id)));
        let opening = if claim.slice.is_all() { TESTED } else { ", " };
        text.extend(
            named.map(|ids| format!("{opening}under {} only", list(ids.iter().map(|id| plan.model_label(id)), MODELS))),
        );
        text
    }

    fn evidence(&self, trials: &[Trial]) -> String {
        let mut text: String = trials.iter().take(MODELS).map(|trial| self.trial(trial)).collect();
        if trials.len() > MODELS {
            text += &format!(
                " summary.json has {}.",
                count(trials.len() - MODELS, if self.claim.others().len() > 1 { "more test" } else { "more model" })
            );
        }
        text
    }

    fn trial(&self, trial: &Trial) -> String {
        let plan = self.report.plan();
        let name = match &self.claim.assertion {
            Assertion::Better { .. } | Assertion::NotWorse { .. } => "difference".to_owned(),
            Assertion::AtLeast { .. } => "mean".to_owned(),
            Assertion::Preferred { .. } => "win rate".to_owned(),
            Assertion::Less { of, .. } if of.name() == "tokens" => "median token ratio".to_owned(),
            Assertion::Less { of: of @ Quantity::Time, .. } => format!("median {} ratio", self.measure(of)),
            Assertion::Less { of, .. } => format!("median ratio of {}", self.measure(of)),
        };
        let usual = number::level(self.report.benchmark.confidence);
        let level = if trial.prompts_like_these.is_some() { format!("{usual} run-to-run") } else { usual.clone() };
        // A failed prompt has no finite ratio.
        let mut parts = Vec::from_iter(match trial.interval {
            None if trial.clusters.is_some() => None,
            None => Some("too few prompts for an interval".to_owned()),
            Some(Interval { low, .. }) if low.is_infinite() => None,
            Some(Interval { low, high }) if high.is_infinite() => {
                Some(format!("{level} interval from {}, with no upper end", self.effect(low)))
            }
            Some(Interval { low, high }) => {
                Some(format!("{level} interval {} to {}", self.effect(low), self.effect(high)))
            }
        });
        parts.extend(caveats::verdicts(trial));
        parts.extend(trial.prompts_like_these.map(|Interval { low, high }| {
            format!("for prompts like these, {usual} interval {} to {}", self.effect(low), self.effect(high))
        }));
        // The sentences of the two older kinds keep their words, unless the totals save far less than they suggest.
        let least_saving = trial.interval.map_or(trial.effect, |interval| interval.high);
        let shows_totals = matches!(
            self.claim.assertion,
            Assertion::Less { of: Quantity::Named(_), .. } | Assertion::Less { by: Some(_), .. }
        );
        let totals =
            trial.of_totals.filter(|&it| (shows_totals || it > least_saving + 0.05) && trial.undercut.is_none());
        let has_failures = trial.failures.iter().any(|it| it.error_rate > Some(0.0) || it.timeout_rate > Some(0.0));
        let is_of_answers =
            |of: &Quantity| self.report.benchmark.amounts().any(|it| it.name == of.name() && it.over == Over::Answers);
        let basis = match &self.claim.assertion {
            Assertion::Less { of, .. } if has_failures && is_of_answers(of) => ", taking each prompt's mean answer",
            _ => "",
        };
        parts.extend(totals.map(|ratio| format!("ratio of the totals {}{basis}", self.effect(ratio))));
        parts.push(format!(
            "n = {}",
            number::size(trial.prompts, trial.clusters, trial.failures.iter().map(|it| it.repeats))
        ));
        parts.extend(caveats::of_amount_claimed(self.report, self.claim, std::iter::once(trial)));
        if trial.unpaired > 0 {
            parts.push(format!("{} left out, which only the other tool failed", trial.unpaired));
        }
        parts.push(format!("failed runs: {}", list(trial.failures.iter().map(|rates| self.failures(rates)), 2)));
        let outlook = match (trial.undercut, &trial.outlook) {
            (Some(undercut), _) => {
                let ratio = trial
                    .of_totals
                    .filter(|_| undercut == Undercut::Totals)
                    .map(|ratio| format!(": their ratio is {}", self.effect(ratio)));
                format!(" But {}{}.", undercut.as_str(self.claim), ratio.unwrap_or_default())
            }
            (None, Some(outlook)) => self.outlook(trial, outlook),
            (None, None) if trial.favours.is_none() => {
                format!(" That is not established (adjusted p {}).", number::p_value(trial.p_adjusted))
            }
            (None, None) => String::new(),
        };
        let other = trial.against.as_deref().map(|id| self.label(id));
        let opening = match (&self.claim.subject, other) {
            (Subject::Model(_), Some(other)) => format!("Against {other}"),
            (_, Some(other)) if self.claim.others().len() > 1 => {
                format!("With {}, against {other}", plan.model_label(&trial.model))
            }
            _ => format!("With {}", plan.model_label(&trial.model)),
        };
        let scores = trial.lower_scores.zip(self.report.grid().metrics.first()).map(|(means, metric)| {
            let [ours, theirs] = means.map(|mean| Digits::new(metric, plan).score(mean));
            format!(" But it scores worse on {}: {ours} against {theirs}.", metric.name)
        });
        let losing = caveats::losing_win_rate(self.report, self.claim, trial);
        let scores = scores
            .or(losing
                .map(|rate| format!(" But it loses by the verdicts, with a win rate of {}.", number::percent(rate))));
        let result = match trial.effect.is_infinite() {
            true => format!("there is no {name}, since at least half of the prompts failed or have none"),
            false => format!("the {name} is {}", self.effect(trial.effect)),
        };
        format!(" {opening}, {result} ({}).{outlook}{}", parts.join("; "), scores.unwrap_or_default())
    }

    fn effect(&self, value: f64) -> String {
        match (&self.claim.assertion, self.scored) {
            (Assertion::AtLeast { .. }, Some((_, digits))) => digits.score(value),
            (Assertion::Better { .. } | Assertion::NotWorse { .. }, Some((_, digits))) => digits.difference(value),
            (Assertion::Preferred { .. }, _) => number::percent(value),
            (Assertion::Less { .. }, _) | (_, None) => number::fixed(value, 2, &[0.0, 1.0]),
        }
    }

    fn failures(&self, rates: &FailureRates) -> String {
        let rate = match (rates.error_rate, rates.timeout_rate) {
            (Some(errors), Some(timeouts)) => number::percent(errors + timeouts),
            (None, Some(timeouts)) => format!("{} timed out, errors not recorded,", number::percent(timeouts)),
            (Some(errors), None) => format!("{} with an error, timeouts not recorded,", number::percent(errors)),
            (None, None) => "not recorded".to_owned(),
        };
        let id = if matches!(self.claim.subject, Subject::Tool(_)) { &rates.id.tool } else { &rates.id.model };
        format!("{rate} for {}", self.label(id))
    }

    fn outlook(&self, trial: &Trial, outlook: &Outlook) -> String {
        let prompts = count(trial.prompts, "prompt");
        if outlook.too_few {
            let fewest = outlook.fewest_prompts.map(|fewest| format!(": even a perfect one needs {fewest}"));
            return format!(" No result can pass with {prompts}{}.", fewest.unwrap_or_default());
        }
        let detectable = match (outlook.detectable, &self.claim.assertion) {
            (None, _) => "only a near-perfect result".to_owned(),
            (Some(share), Assertion::Less { .. }) => {
                format!("a lead on about {} of prompts", number::percent(share))
            }
            (Some(rate), Assertion::Preferred { .. }) => format!("a win rate of about {}", self.effect(rate)),
            (Some(mean), Assertion::AtLeast { .. }) => format!("a mean of about {}", self.effect(mean)),
            (Some(difference), Assertion::Better { .. } | Assertion::NotWorse { .. }) => {
                format!("a difference of about {}", self.effect(difference))
            }
        };
        let needed = match outlook.prompts_needed {
            Some(needed) => format!("would need about {}", count(needed, "prompt")),
            None if outlook.ahead => "would need over a million".to_owned(),
            None => "does not favour the claim, so no number of prompts would establish it".to_owned(),
        };
        format!(
            " That is not established (adjusted p {}): {prompts} can detect {detectable}, and the observed result {needed}.",
            number::p_value(trial.p_adjusted)
        )
    }
}
