//! Supported claims in one short sentence.
//!
//! The sentence says what the tests established, and no estimate. The estimates follow in brackets, where every
//! number is rounded against the claim.

use super::caveats::{self, Rates};
use super::number::{self, Digits, Toward};
use crate::domain::{Assertion, Better, Claim, Metric, Reach, Subject};
use crate::figures::{Interval, Trial};
use crate::gate::{Publishable, Report, Ruling, Standing};
use crate::text::{capitalised, list};

/// `None` unless every claim is supported: "cheaper" alone is not what "as good, and cheaper" said.
pub fn sentence(report: Publishable<'_>, rulings: &[&Ruling]) -> Option<String> {
    if rulings.iter().any(|ruling| ruling.standing != Standing::Supported) {
        return None;
    }
    let claims = Vec::from_iter(rulings.iter().map(|ruling| Short::new(&report, ruling)));
    let clauses = claims.chunk_by(|a, b| a.frame() == b.frame()).map(clause);
    let simulated = if report.benchmark.simulated { "on simulated data, " } else { "" };
    let mut sentences = vec![capitalised(&format!("{simulated}{}.", Vec::from_iter(clauses).join("; ")))];
    let narrow = rulings.iter().filter(|ruling| ruling.claim.reach == Reach::ThesePrompts).count();
    if narrow == rulings.len() {
        sentences.push("This does not show that it does on other prompts.".to_owned());
    } else if narrow > 0 {
        sentences.push("What holds on these very prompts is not shown to hold on others.".to_owned());
    }
    sentences.extend(claims.iter().flat_map(Short::lower_scores));
    let shown = |tool: &str| rulings.iter().any(|ruling| ruling.claim.is_about(tool));
    let exceptions = report.disclosures.iter().filter(|told| told.goes_with(shown));
    let told = exceptions.chain(rulings.iter().flat_map(|ruling| &ruling.cautions));
    sentences.extend(told.map(|told| format!("{}: {}", told.topic, told.text)));
    Some(distinct(sentences).join(" "))
}

/// Of claims with one subject, about the same models and prompts.
fn clause(claims: &[Short<'_>]) -> String {
    let has_same_others = |at: usize| at > 0 && claims.iter().all(|it| it.claim.others() == claims[at].claim.others());
    let predicates = claims.iter().enumerate().map(|(at, claim)| claim.predicate(has_same_others(at)));
    let trials = || claims.iter().flat_map(|claim| claim.trials.iter().map(move |trial| (claim, trial)));
    let mut facts = Vec::from_iter(claims.iter().filter_map(Short::estimate));
    let repeats = Vec::from_iter(trials().flat_map(|(_, trial)| &trial.failures).map(|it| it.repeats));
    let most = trials().map(|(_, trial)| trial).max_by_key(|trial| trial.prompts + trial.unpaired);
    facts.extend(most.map(|it| number::size(it.prompts + it.unpaired, it.clusters, repeats.iter().copied())));
    let rates = Vec::from_iter(trials().flat_map(|(claim, trial)| claim.rates(trial)));
    facts.extend(distinct(
        claims.iter().flat_map(|it| caveats::of_amount_claimed(it.report, it.claim, it.trials.iter())),
    ));
    facts.push(caveats::failures(&rates, |rate| number::percent_toward(rate, Toward::Up)));
    format!("{} {} ({})", claims[0].frame(), list(predicates, usize::MAX), facts.join("; "))
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    items.into_iter().for_each(|item| kept.extend((!kept.contains(&item)).then_some(item)));
    kept
}

struct Short<'r> {
    report: &'r Report,
    claim: &'r Claim,
    trials: &'r [Trial],
    /// For a claim about scores. A scale from 0 to 1 is given in percent, and its differences in points.
    scored: Option<(&'r Metric, Digits)>,
}

impl<'r> Short<'r> {
    fn new(report: &'r Report, Ruling { claim, trials, .. }: &'r Ruling) -> Self {
        let metric = report.grid().metrics.iter().find(|metric| claim.scored_on() == Some(&*metric.name));
        let digits = |metric: &Metric| Digits::new(metric, report.plan()).styled(metric.max == 1.0, None);
        Self { report, claim, trials, scored: metric.map(|metric| (metric, digits(metric))) }
    }

    fn label(&self, id: &'r str) -> &'r str {
        match self.claim.subject {
            Subject::Tool(_) => self.report.plan().tool_label(id),
            Subject::Model(_) => self.report.plan().model_label(id),
        }
    }

    fn each_of(names: Vec<&str>) -> String {
        format!("{}{}", if names.len() > 1 { "each of " } else { "" }, list(names, usize::MAX))
    }

    /// All that stands before the verb.
    fn frame(&self) -> String {
        let (claim, plan) = (self.claim, self.report.plan());
        let with = match claim.subject {
            Subject::Tool(_) => Self::each_of(distinct(self.trials.iter().map(|it| plan.model_label(&it.model)))),
            Subject::Model(_) => plan.tools[0].label().to_owned(),
        };
        let is_narrowed = claim.models.as_ref().is_some_and(|ids| plan.models.iter().any(|it| !ids.contains(&it.id)));
        let with = if is_narrowed { format!("tested with {with} only") } else { format!("with {with}") };
        let within = claim.slice.only().map(|only| format!("tested {only}, "));
        let these = if claim.reach == Reach::ThesePrompts { "on these very prompts, " } else { "" };
        format!("{with}, {}{these}{}", within.unwrap_or_default(), self.label(claim.subject.id()))
    }

    fn measure(&self, name: &str) -> String {
        let label = self.report.benchmark.token_label.clone().filter(|_| name == "tokens");
        let amount = self.report.benchmark.amounts().find(|amount| amount.name == name);
        label.or(amount.map(|amount| amount.label.to_string())).unwrap_or_else(|| name.to_owned())
    }

    /// `named` says that the words before it already name whom it is against.
    fn predicate(&self, named: bool) -> String {
        let others = Self::each_of(self.claim.others().iter().map(|id| self.label(id)).collect());
        let lower = self.scored.is_some_and(|(metric, _)| metric.better == Better::Lower);
        let on = match self.scored {
            Some((metric, _)) if lower => format!(" on {} (lower is better)", metric.name),
            Some((metric, _)) if metric.name != "score" || self.report.grid().metrics.len() > 1 => {
                format!(" on {}", metric.name)
            }
            _ => String::new(),
        };
        // A bar is the user's own number, and is given in full.
        let bar = |value: f64, toward: Toward, unit: &str| match self.scored {
            Some((_, digits)) if digits.is_percent() => number::bar(value * 100.0, toward) + unit,
            _ => number::bar(value, toward),
        };
        match &self.claim.assertion {
            Assertion::Better { .. } => format!("scores better than {others}{on}"),
            Assertion::NotWorse { margin, .. } if *margin == 0.0 => format!("scores no worse than {others}{on}"),
            Assertion::NotWorse { margin, .. } => {
                let margin = bar(*margin, Toward::Up, if *margin == 0.01 { " point" } else { " points" });
                format!("scores at most {margin} worse than {others}{on}")
            }
            Assertion::AtLeast { value, .. } if lower => {
                format!("averages at most {}{on}", bar(*value, Toward::Up, "%"))
            }
            Assertion::AtLeast { value, .. } => format!("averages at least {}{on}", bar(*value, Toward::Down, "%")),
            Assertion::Preferred { metric } => {
                let judge = self.report.counted.pairings.named_judge().map(|name| format!(" {name}"));
                let on = metric.as_ref().filter(|name| *name != "overall").map(|name| format!(" on {name}"));
                let (on, judge) = (on.unwrap_or_default(), judge.unwrap_or_default());
                match self.trials.iter().any(|trial| trial.won_by_forfeit.is_some()) {
                    true => format!("beats {others}{on} by forfeits and the verdicts of the judge{judge} together"),
                    false => format!("is preferred to {others}{on} by the judge{judge}"),
                }
            }
            Assertion::Less { of, by } => {
                let by = by.map(|by| format!("at least {}% ", number::bar(by * 100.0, Toward::Down)));
                let (by, than) =
                    (by.unwrap_or_default(), if named { String::new() } else { format!(" than {others}") });
                // The test is of the median prompt, and establishes nothing about the bill.
                match of.name() {
                    "latency_ms" => format!("takes {by}less time{than} on most prompts"),
                    "tokens" => format!("uses {by}fewer tokens{than} on most prompts"),
                    "cost_usd" => format!("costs {by}less{than} on most prompts"),
                    name => format!("is {by}lower{than} in {} on most prompts", self.measure(name)),
                }
            }
        }
    }

    /// That of its weakest trial, since no figure pools models.
    fn estimate(&self) -> Option<String> {
        let is_less = matches!(self.claim.assertion, Assertion::Less { .. });
        let lower = is_less || self.scored.is_some_and(|(metric, _)| metric.better == Better::Lower);
        let merit = |trial: &Trial| if lower { -trial.effect } else { trial.effect };
        let trial = self.trials.iter().min_by(|a, b| merit(a).total_cmp(&merit(b)))?;
        let shown = |value: f64, toward: Toward| match (&self.claim.assertion, self.scored) {
            (Assertion::AtLeast { .. }, Some((_, digits))) => digits.score(digits.rounded(value, toward)),
            (_, Some((_, digits))) => digits.difference(digits.rounded(value, toward)),
            (Assertion::Preferred { .. }, _) => number::percent_toward(value, toward),
            _ => number::ratio(toward.round(value, 2)),
        };
        let effect = shown(trial.effect, if lower { Toward::Up } else { Toward::Down });
        let mut parts = vec![match &self.claim.assertion {
            Assertion::AtLeast { .. } => format!("mean {effect}"),
            Assertion::Preferred { .. } => format!("win rate {effect}"),
            Assertion::Less { of, .. } => format!("median ratio of {} {effect}", self.measure(of.name())),
            _ if self.scored.is_some_and(|(_, digits)| digits.is_percent()) => format!("{effect} points"),
            _ => format!("difference {effect}"),
        }];
        let level = number::level(self.report.benchmark.confidence);
        let ends = |it: Interval| format!("{} to {}", shown(it.low, Toward::Down), shown(it.high, Toward::Up));
        let kind = if trial.prompts_like_these.is_some() { " run-to-run" } else { "" };
        parts
            .push(trial.interval.map_or("no interval".to_owned(), |it| format!("{level}{kind} interval {}", ends(it))));
        parts.extend(trial.prompts_like_these.map(|it| format!("for prompts like these {}", ends(it))));
        parts.extend(caveats::verdicts(trial));
        let unpaired = self.trials.iter().map(|trial| trial.unpaired).max().filter(|&most| most > 0);
        let up_to = if self.trials.len() > 1 { "up to " } else { "" };
        parts.extend(unpaired.map(|most| format!("leaving out {up_to}{most} that only the other failed")));
        let weakest = self.place(trial).map(|place| format!("at its weakest, {place}: "));
        Some(weakest.unwrap_or_default() + &parts.join(", "))
    }

    /// What tells a trial from the claim's others, if it has any.
    fn place(&self, trial: &'r Trial) -> Option<String> {
        let model = self.trials.iter().any(|other| other.model != trial.model);
        let model = model.then(|| format!("with {}", self.report.plan().model_label(&trial.model)));
        let other = trial.against.as_ref().filter(|_| self.claim.others().len() > 1);
        let words = Vec::from_iter(model.into_iter().chain(other.map(|id| format!("against {}", self.label(id)))));
        (!words.is_empty()).then(|| words.join(" "))
    }

    fn rates(&self, trial: &'r Trial) -> Vec<Rates<'r>> {
        let of_tool = matches!(self.claim.subject, Subject::Tool(_));
        let each = trial.failures.iter();
        each.map(|it| (self.label(if of_tool { &it.id.tool } else { &it.id.model }), it.error_rate, it.timeout_rate))
            .collect()
    }

    /// Wrong answers are cheap.
    fn lower_scores(&self) -> Vec<String> {
        let (plan, headline) = (self.report.plan(), self.report.grid().metrics.first());
        let worse = |trial: &'r Trial| {
            let (subject, other) = (self.label(self.claim.subject.id()), self.label(trial.against.as_ref()?));
            // The sentence may follow a claim about other prompts or models.
            let model = matches!(self.claim.subject, Subject::Tool(_)) && plan.models.len() > 1;
            let model = model.then(|| format!("with {}", plan.model_label(&trial.model)));
            let place = String::from_iter(model.into_iter().chain(self.claim.slice.only()).map(|it| format!(", {it}")));
            if let Some(rate) = caveats::losing_win_rate(self.report, self.claim, trial) {
                return Some(format!(
                    "But {subject} loses to {other} by the verdicts{place}, with a win rate of {}.",
                    number::percent(rate)
                ));
            }
            let (means, metric) = trial.lower_scores.zip(headline)?;
            let [ours, theirs] =
                means.map(|mean| Digits::new(metric, plan).styled(metric.max == 1.0, None).score(mean));
            Some(format!("But {subject} scores worse than {other} on {}{place}: {ours} against {theirs}.", metric.name))
        };
        self.trials.iter().filter_map(worse).collect()
    }
}
