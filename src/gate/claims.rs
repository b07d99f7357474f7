//! Gives each claim its standing.

use serde::Serialize;

use super::case::Case;
use super::claim_names::{Stop, resolve};
use super::disclosures::Disclosure;
use super::obstacles::{self, Obstacle};
use crate::count::CellRuns;
use crate::domain::{Claim, Model, Reach, Subject};
use crate::error::{Fatal, Result};
use crate::figures::{Question, Side, Test, Trial};
use crate::finding::{Code, Collector, Notice};
use crate::text::{count, list};

const ONCE: &str = "Choose the size once: testing again as prompts are added makes a false claim likelier.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Supported,
    Inconclusive,
    Contradicted,
    Blocked,
}

impl Standing {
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
    #[serde(rename = "verdict")]
    pub standing: Standing,
    /// Why it could not be tested, under one model or at all.
    pub obstacles: Vec<String>,
    /// What removes the first obstacle that has a remedy of its own.
    #[serde(skip)]
    remedy: Option<String>,
    /// The table's cautions that bear on this claim.
    #[serde(skip)]
    pub cautions: Vec<Disclosure>,
    /// One for each model that it could be tested under, and each other tool or model.
    pub trials: Vec<Trial>,
}

/// `sound` says that nothing else is an error.
pub fn rule(case: &Case<'_>, sound: bool, found: &mut Collector) -> Result<Vec<Ruling>> {
    let config = case.benchmark.config.as_deref().unwrap_or_default();
    let mut rulings = Vec::new();
    for claim in &case.benchmark.claims {
        let mut ruling = Ruling {
            claim: claim.clone(),
            standing: Standing::Blocked,
            obstacles: Vec::new(),
            remedy: None,
            cautions: Vec::new(),
            trials: Vec::new(),
        };
        match resolve(case, &mut ruling.claim) {
            Err(Stop::Config(Fatal { cause, remedy })) => {
                let cause = format!("the claim `{}` of \"{}\" {cause}", claim.id, case.benchmark.name);
                return Err(Fatal::new(cause, remedy).at(config, claim.line));
            }
            Err(Stop::Blocked(why)) => ruling.obstacles.push(why),
            Ok(test) if sound => try_each(case, test, &mut ruling, found),
            Ok(_) | Err(Stop::OtherErrors) => {
                ruling.obstacles.push("the benchmark has other errors".to_owned());
                ruling.remedy = Some("Mend those first.".to_owned());
            }
        }
        if let Some(notice) = notice(&ruling) {
            found.add(notice.at(config, claim.line));
        }
        rulings.push(ruling);
    }
    Ok(rulings)
}

/// It must hold under each of its models, and against each of the others.
fn try_each(case: &Case<'_>, test: Test<'_>, ruling: &mut Ruling, found: &mut Collector) {
    let (grid, claim) = (case.grid, &ruling.claim);
    let question = Question {
        counted: case.counted,
        figures: case.figures,
        confidence: case.benchmark.confidence,
        test,
        slice: &claim.slice,
        these_prompts: claim.reach == Reach::ThesePrompts,
        of_model: matches!(claim.subject, Subject::Model(_)),
    };
    let is_wanted = |model: &&Model| match &claim.subject {
        Subject::Tool(_) => claim.models.as_ref().is_none_or(|ids| ids.contains(&model.id)),
        Subject::Model(id) => *id == model.id,
    };
    let others = Vec::from_iter(claim.others().iter().map(Some).chain((!claim.compares()).then_some(None)));
    for (model, other) in
        grid.plan.models.iter().filter(is_wanted).flat_map(|model| others.iter().map(move |other| (model, other)))
    {
        let cell = |id: &str| {
            let is_it = |cell: &CellRuns| match claim.subject {
                Subject::Tool(_) => grid.tool(cell) == id && grid.model(cell) == model.id,
                Subject::Model(_) => grid.model(cell) == id,
            };
            let at = grid.cells.iter().position(is_it).ok_or_else(|| format!("{id} is excluded"))?;
            match &grid.plan.models[grid.cells[at].model] {
                Model { ineligible: None, .. } => Ok(at),
                Model { id, .. } if *id == model.id => Err("that model supports no claim".to_owned()),
                Model { id, .. } => Err(format!("{id} supports no claim")),
            }
        };
        let mut trial = || -> std::result::Result<Trial, Obstacle> {
            let (a, b) = (cell(claim.subject.id())?, other.map(|id| cell(id)).transpose()?);
            obstacles::check(case, (test, &claim.slice), (a, b), found)?;
            if question.these_prompts {
                obstacles::copies(case, std::iter::once(a).chain(b))?;
            }
            Ok(question.trial(a, b)?)
        };
        match trial() {
            Ok(trial) => ruling.trials.push(trial),
            Err(Obstacle { why, remedy }) => {
                let why = if question.of_model { why } else { format!("under {}, {why}", model.id) };
                ruling.obstacles.extend((!ruling.obstacles.contains(&why)).then_some(why));
                ruling.remedy = ruling.remedy.take().or(remedy);
            }
        }
    }
    ruling.standing = if ruling.trials.iter().any(|trial| trial.favours == Some(Side::B)) {
        Standing::Contradicted
    } else if !ruling.obstacles.is_empty() || ruling.trials.is_empty() {
        Standing::Blocked
    } else if ruling.trials.iter().all(|trial| trial.favours == Some(Side::A)) {
        Standing::Supported
    } else {
        Standing::Inconclusive
    };
}

/// The notice gives no figure, since the summary of a blocked build prints it.
fn notice(ruling: &Ruling) -> Option<Notice<'static>> {
    let place = |trial: &Trial| match (&ruling.claim.subject, &trial.against) {
        (Subject::Model(_), Some(other)) => format!("against {other}"),
        (_, Some(other)) if ruling.claim.others().len() > 1 => format!("against {other} under {}", trial.model),
        _ => format!("under {}", trial.model),
    };
    let under = |side: Option<Side>| {
        let places = list(ruling.trials.iter().filter(|trial| trial.favours == side).map(place), 6);
        if ruling.claim.others().len() > 1 { places } else { places.replace(" under ", " ") }
    };
    let outlooks = || ruling.trials.iter().filter_map(|trial| Some((trial.prompts, trial.outlook.as_ref()?)));
    let undercuts = || ruling.trials.iter().filter_map(|trial| Some(trial.undercut?.as_str(&ruling.claim)));
    let (why, remedy) = match ruling.standing {
        Standing::Supported => return None,
        Standing::Contradicted => {
            (format!(": the opposite is established {}", under(Some(Side::B))), "Remove the claim.".to_owned())
        }
        Standing::Blocked => {
            let remedy = ruling.remedy.as_deref();
            let remedy = remedy.unwrap_or("Supply what is lacking, narrow the claim with `models`, or remove it.");
            (format!(": {}", list(&ruling.obstacles, 4)), remedy.to_owned())
        }
        Standing::Inconclusive if undercuts().next().is_some() => {
            (format!(": {}", list(undercuts().take(1), 1)), "Remove the claim.".to_owned())
        }
        Standing::Inconclusive => match outlooks().find(|(_, outlook)| outlook.too_few) {
            Some((prompts, outlook)) => (
                format!(": no result can pass with {}", count(prompts, "prompt")),
                outlook.fewest_prompts.map_or("Lower the bar: no sample shows a perfect mean.".to_owned(), |fewest| {
                    format!("Even a perfect result needs {fewest} prompts, and more repeats do not help. {ONCE}")
                }),
            ),
            None => {
                let needed: Option<Vec<u64>> = outlooks().map(|(_, outlook)| outlook.prompts_needed).collect();
                let remedy = match needed.into_iter().flatten().max() {
                    Some(most) => {
                        format!("Weaken or remove the claim, or plan for about {}. {ONCE}", count(most, "prompt"))
                    }
                    None if outlooks().next().is_none() => {
                        format!("Weaken or remove the claim, or gather more data. {ONCE}")
                    }
                    None => "Weaken or remove the claim: more results like these would not establish it.".to_owned(),
                };
                (format!(" {}", under(None)), remedy)
            }
        },
    };
    let cause = format!("the claim `{}` is {}{why}", ruling.claim.id, ruling.standing.as_str());
    Some(Notice::new(Code::ClaimNotSupported, cause).remedy(remedy))
}
