//! Gives each claim its standing.

use serde::Serialize;

use super::case::Case;
use super::claim_names::{Stop, resolve};
use super::disclosures::Disclosure;
use super::obstacles::{self, Obstacle};
use crate::domain::Claim;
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
    /// One for each model that it could be tested under.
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
            Ok(test) if sound => try_each_model(case, test, &mut ruling, found),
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

fn try_each_model(case: &Case<'_>, test: Test<'_>, ruling: &mut Ruling, found: &mut Collector) {
    let (plan, claim) = (&case.grid.plan, &ruling.claim);
    let question = Question {
        counted: case.counted,
        figures: case.figures,
        confidence: case.benchmark.confidence,
        test,
        slice: &claim.slice,
    };
    for model in plan.models.iter().filter(|model| claim.models.as_ref().is_none_or(|ids| ids.contains(&model.id))) {
        let cell = |tool: &str| {
            let at = case.figures.cells.iter().position(|cell| cell.id.tool == tool && cell.id.model == model.id);
            at.ok_or_else(|| format!("{tool} is excluded"))
        };
        let mut trial = || -> std::result::Result<Trial, Obstacle> {
            if model.ineligible.is_some() {
                return Err("that model supports no claim".to_owned().into());
            }
            let (a, b) = (cell(&claim.tool)?, claim.assertion.against().map(cell).transpose()?);
            obstacles::check(case, (test, &claim.slice), (a, b), found)?;
            Ok(question.trial(a, b)?)
        };
        match trial() {
            Ok(trial) => ruling.trials.push(trial),
            Err(Obstacle { why, remedy }) => {
                ruling.obstacles.push(format!("under {}, {why}", model.id));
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
    let under = |side: Option<Side>| {
        list(ruling.trials.iter().filter(|trial| trial.favours == side).map(|trial| &trial.model), 6)
    };
    let outlooks = || ruling.trials.iter().filter_map(|trial| Some((trial.prompts, trial.outlook.as_ref()?)));
    let undercuts = || ruling.trials.iter().filter_map(|trial| Some(trial.undercut?.as_str()));
    let (why, remedy) = match ruling.standing {
        Standing::Supported => return None,
        Standing::Contradicted => {
            (format!(": the opposite is established under {}", under(Some(Side::B))), "Remove the claim.".to_owned())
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
                    None => "Weaken or remove the claim: more results like these would not establish it.".to_owned(),
                };
                (format!(" under {}", under(None)), remedy)
            }
        },
    };
    let cause = format!("the claim `{}` is {}{why}", ruling.claim.id, ruling.standing.as_str());
    Some(Notice::new(Code::ClaimNotSupported, cause).remedy(remedy))
}
