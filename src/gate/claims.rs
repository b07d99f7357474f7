//! Gives each claim its verdict.

use serde::Serialize;

use super::Case;
use crate::domain::{Claim, ClaimKind};
use crate::error::{Fatal, Result};
use crate::figures::{Question, Side, Test, Trial};
use crate::finding::{Code, Collector, Notice};
use crate::text::{count, list, suggest};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Supported,
    Inconclusive,
    Contradicted,
    Blocked,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Supported => "supported",
            Self::Inconclusive => "inconclusive",
            Self::Contradicted => "contradicted",
            Self::Blocked => "blocked",
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Ruling {
    /// With `against` and `metric` filled in where they were left to their defaults.
    #[serde(flatten)]
    pub claim: Claim,
    pub verdict: Verdict,
    /// Why it could not be tested, under one model or at all.
    pub obstacles: Vec<String>,
    /// One for each model that it could be tested under.
    pub trials: Vec<Trial>,
}

/// Why a claim has no test.
enum Stop {
    Config(Fatal),
    Blocked(String),
}

const NOT_PUBLISHABLE: &str = "the benchmark has other errors";

/// `sound` says that nothing else is an error.
pub fn rule(case: &Case<'_>, sound: bool, found: &mut Collector) -> Result<Vec<Ruling>> {
    let config = case.benchmark.config.as_deref().unwrap_or_default();
    let mut rulings = Vec::new();
    for claim in &case.benchmark.claims {
        let mut ruling =
            Ruling { claim: claim.clone(), verdict: Verdict::Blocked, obstacles: Vec::new(), trials: Vec::new() };
        match resolve(case, &mut ruling.claim) {
            Err(Stop::Config(Fatal { cause, remedy })) => {
                let cause = format!("the claim `{}` of \"{}\" {cause}", claim.id, case.benchmark.name);
                return Err(Fatal::new(cause, remedy).at(config, claim.line));
            }
            Err(Stop::Blocked(why)) => ruling.obstacles.push(why),
            Ok(_) if !sound => ruling.obstacles.push(NOT_PUBLISHABLE.to_owned()),
            Ok(test) => try_each_model(case, test, &mut ruling),
        }
        if let Some(notice) = notice(&ruling) {
            found.add(notice.at(config, claim.line));
        }
        rulings.push(ruling);
    }
    Ok(rulings)
}

fn try_each_model(case: &Case<'_>, test: Test, ruling: &mut Ruling) {
    let (plan, claim) = (&case.grid.plan, &ruling.claim);
    let question = Question {
        counted: case.counted,
        figures: case.figures,
        confidence: case.benchmark.confidence,
        test,
        category: claim.category.as_deref(),
    };
    for model in plan.models.iter().filter(|model| claim.models.as_ref().is_none_or(|ids| ids.contains(&model.id))) {
        let cell = |tool: &String| {
            let at = case.figures.cells.iter().position(|cell| cell.id.tool == *tool && cell.id.model == model.id);
            at.ok_or_else(|| format!("{tool} is excluded"))
        };
        let trial = || match &model.ineligible {
            Some(_) => Err("that model supports no claim".to_owned()),
            None => question.trial(cell(&claim.tool)?, claim.against.as_ref().map(cell).transpose()?),
        };
        match trial() {
            Ok(trial) => ruling.trials.push(trial),
            Err(why) => ruling.obstacles.push(format!("under {}, {why}", model.id)),
        }
    }
    ruling.verdict = if ruling.trials.iter().any(|trial| trial.favours == Some(Side::B)) {
        Verdict::Contradicted
    } else if !ruling.obstacles.is_empty() || ruling.trials.is_empty() {
        Verdict::Blocked
    } else if ruling.trials.iter().all(|trial| trial.favours == Some(Side::A)) {
        Verdict::Supported
    } else {
        Verdict::Inconclusive
    };
}

/// Checks every name, and fills in the defaults.
fn resolve(case: &Case<'_>, claim: &mut Claim) -> std::result::Result<Test, Stop> {
    let (benchmark, grid, plan) = (case.benchmark, case.grid, &case.grid.plan);
    let refuse = |cause: &str, remedy: String| Stop::Config(Fatal::new(cause, remedy));
    let unknown = |what: &str, name: &str, known: Vec<&str>| {
        let remedy = if known.is_empty() { format!("This benchmark has no {what}.") } else { suggest(name, known) };
        refuse(&format!("names the unknown {what} `{name}`"), remedy)
    };
    let tools: Vec<&str> = plan.tools.iter().map(|tool| &*tool.id).collect();
    if claim.kind != ClaimKind::AtLeast && claim.against.is_none() {
        claim.against = benchmark.plan.baseline.clone().filter(|baseline| *baseline != claim.tool);
        if claim.against.is_none() {
            let remedy = match tools.len() {
                1 => "Claims compare tools under one model. With a single tool, use `at-least`.",
                _ => "Name the other tool in `against`, or give the plan another `baseline`.",
            };
            return Err(refuse("has no tool to compare with", remedy.to_owned()));
        }
    }
    // A slip in any name is reported before an exclusion is.
    let mut excluded = None;
    for tool in std::iter::once(&claim.tool).chain(&claim.against).filter(|tool| !tools.contains(&tool.as_str())) {
        let planned = benchmark.plan.tools.iter().flatten().any(|known| known.id == *tool);
        if !planned && !benchmark.exclusions.iter().any(|exclusion| exclusion.tool.as_ref() == Some(tool)) {
            return Err(unknown("tool", tool, tools));
        }
        excluded = Some(tool.clone());
    }
    let models: Vec<&str> = plan.models.iter().map(|model| &*model.id).collect();
    for model in claim.models.iter().flatten().filter(|model| !models.contains(&model.as_str())) {
        let planned = benchmark.plan.models.iter().flatten().any(|known| known.id == *model);
        if !planned && !benchmark.exclusions.iter().any(|exclusion| exclusion.model.as_ref() == Some(model)) {
            return Err(unknown("model", model, models));
        }
        excluded = Some(model.clone());
    }
    // A name that only the records give may be absent because those records are.
    let gaps = grid.cells.iter().any(|cell| !cell.is_complete());
    if let Some(name) = claim.category.as_ref().filter(|name| !grid.categories.iter().any(|(known, _)| known == *name))
    {
        let mut prompts = plan.prompts.iter().chain(benchmark.plan.prompts.iter().flatten());
        return Err(if prompts.any(|prompt| prompt.category.as_ref() == Some(name)) {
            Stop::Blocked(format!("the category {name} has no figures"))
        } else if gaps && plan.prompts.iter().any(|prompt| prompt.category.is_none()) {
            Stop::Blocked(NOT_PUBLISHABLE.to_owned())
        } else {
            unknown("category", name, grid.categories.iter().map(|(name, _)| &**name).collect())
        });
    }
    let preferred = claim.kind == ClaimKind::Preferred;
    let names: Vec<&str> = match preferred {
        true => case.counted.pairings.metrics.iter().map(String::as_str).collect(),
        false => grid.metrics.iter().map(|metric| &*metric.name).collect(),
    };
    let mut metric = || {
        let overall = benchmark.judge.overall.as_deref().into_iter().chain(["overall"]);
        let default = overall.filter(|name| preferred && names.contains(name)).chain(names.first().copied()).next();
        let name = claim.metric.as_deref().or(default).unwrap_or_default();
        match names.iter().position(|known| *known == name) {
            Some(index) => {
                claim.metric = Some(names[index].to_owned());
                Ok(index)
            }
            None if names.is_empty() => {
                Err(Stop::Blocked(format!("there are no {}", if preferred { "verdicts" } else { "scores" })))
            }
            None if preferred && may_be_judged(case, name) => {
                Err(Stop::Blocked(format!("there are no verdicts on {name}")))
            }
            None if gaps && benchmark.metrics.is_none() => Err(Stop::Blocked(NOT_PUBLISHABLE.to_owned())),
            None => Err(unknown("metric", name, names.clone())),
        }
    };
    let test = match claim.kind {
        ClaimKind::Better => Test::Better { metric: metric()? },
        ClaimKind::NotWorse => Test::NotWorse { metric: metric()?, margin: claim.margin.unwrap_or_default() },
        ClaimKind::AtLeast => Test::AtLeast { metric: metric()?, value: claim.value.unwrap_or_default() },
        ClaimKind::Preferred => Test::Preferred { metric: metric()? },
        ClaimKind::Faster => Test::Faster,
        ClaimKind::FewerTokens => Test::FewerTokens,
    };
    let off_scale = match test {
        Test::NotWorse { metric, margin } => Some(&grid.metrics[metric]).filter(|m| margin >= m.max - m.min),
        Test::AtLeast { metric, value } => Some(&grid.metrics[metric]).filter(|m| !(m.min..=m.max).contains(&value)),
        _ => None,
    };
    if let Some(metric) = off_scale {
        let remedy =
            format!("Give it in the units of {}, which runs from {} to {}.", metric.name, metric.min, metric.max);
        return Err(refuse("has a `margin` or `value` that does not fit the scale", remedy));
    }
    excluded.map_or(Ok(test), |name| Err(Stop::Blocked(format!("{name} is excluded"))))
}

/// Whether verdicts that are still to come could state a preference on `name`.
fn may_be_judged(case: &Case<'_>, name: &str) -> bool {
    let none_yet = case.benchmark.metrics.is_none() && case.counted.records.verdicts.metric.names().is_empty();
    case.benchmark.judge.preferences.is_none()
        && (none_yet || name == "overall" || case.grid.metrics.iter().any(|metric| metric.name == name))
}

/// It holds no score, since a blocked summary lists it.
fn notice(ruling: &Ruling) -> Option<Notice<'static>> {
    let under = |side: Option<Side>| {
        list(ruling.trials.iter().filter(|trial| trial.favours == side).map(|trial| &trial.model), 6)
    };
    let outlooks = || ruling.trials.iter().filter_map(|trial| Some((trial.prompts, trial.outlook.as_ref()?)));
    let (why, remedy) = match ruling.verdict {
        Verdict::Supported => return None,
        Verdict::Contradicted => {
            (format!(": the opposite is established under {}", under(Some(Side::B))), "Remove the claim.".to_owned())
        }
        Verdict::Blocked => {
            let remedy = match ruling.obstacles.first().is_some_and(|why| why == NOT_PUBLISHABLE) {
                true => "Mend those first.",
                false => "Supply what is lacking, narrow the claim with `models`, or remove it.",
            };
            (format!(": {}", list(&ruling.obstacles, 4)), remedy.to_owned())
        }
        Verdict::Inconclusive => match outlooks().find(|(_, outlook)| outlook.too_few) {
            Some((prompts, outlook)) => (
                format!(": no result can pass with {}", count(prompts, "prompt")),
                outlook.fewest_prompts.map_or("Lower the bar: no sample shows a perfect mean.".to_owned(), |fewest| {
                    format!("Add prompts: even a perfect result needs {fewest}. More repeats do not help.")
                }),
            ),
            None => {
                let needed: Option<Vec<u64>> = outlooks().map(|(_, outlook)| outlook.prompts_needed).collect();
                let remedy = match needed.into_iter().flatten().max() {
                    Some(most) => format!("Weaken or remove the claim, or grow to about {}.", count(most, "prompt")),
                    None => "Weaken or remove the claim: more results like these would not establish it.".to_owned(),
                };
                (format!(" under {}", under(None)), remedy)
            }
        },
    };
    let cause = format!("the claim `{}` is {}{why}", ruling.claim.id, ruling.verdict.as_str());
    Some(Notice::new(Code::ClaimNotSupported, cause).remedy(remedy))
}
