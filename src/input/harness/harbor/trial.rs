//! One trial as a log, and as a record.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::ending::{Ending, ending};
use super::habits::HABITS;
use super::job::{self, Job};
use super::{settings, trajectory};
use crate::container::read_text;
use crate::domain::{Metric, Timeouts};
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::harness::log::{Body, Fields, Log, LogCell, LogRun, RetryChain, Trial, Visit, Weights};
use crate::input::harness::values::{document, fields, hash, owned, plain, whole};
use crate::input::harness::{names, tree};
use crate::input::mapping::{Likeness, Owner, says_failed, sign_of_failure};
use crate::json::{Json, time};
use crate::text::loose;

/// Short, since a finding quotes only the start of a reason.
const STEP_UNSCORED: &str =
    r#"A step has no reward (to count 0: format = "harbor", jq = 'if .reason then .status = "error" else . end')."#;

const IDLE: &str = "ended with no error, no output tokens and a reward of 0, so the model may never have answered.";

const UNTESTED: &str =
    "got a reward of 0 from a test script that ended in `command not found`, so its tests may never have run.";

pub struct TrialResult {
    file: Found,
    /// The verifier's output, if that shows that it could not start its tests.
    untested: Option<Found>,
    trajectories: Vec<Found>,
    result: Json<'static>,
    /// Where the result has no `model_usage`: how many steps each model took.
    stepped: BTreeMap<Option<String>, usize>,
    /// Null if it is absent, as in older versions, or adds nothing.
    lock: Json<'static>,
}

/// The name of the data set that a trial or task is from.
pub fn data_set(of: &Json<'_>) -> String {
    of.at("source").as_str().unwrap_or("Harbor tasks").to_owned()
}

impl TrialResult {
    pub fn read(folder: &Found, file: &Found) -> Result<Self, ReadError> {
        let mut result = document(&file.path)?;
        if ["task_name", "agent_info.name"].iter().any(|key| result.at(key).as_str().is_none()) {
            return Err(ReadError::new("not a Harbor trial: it has no `task_name` and `agent_info.name`", None));
        }
        drop_rollouts(&mut result);
        let lock = tree::file(folder, &["lock.json"]).filter(|_| settings::needs_lock(result.at("config")));
        let lock = lock.and_then(|file| document(&file.path).ok()).unwrap_or_default();
        let trajectories = trajectory::files(folder);
        let has_usage = !result.at("agent_result.model_usage").entries().is_empty();
        let stepped = if has_usage { BTreeMap::new() } else { trajectory::steps_by_model(&trajectories) };
        let lacks_a_command = |output: &Found| {
            result.at("verifier_result.rewards.reward").as_f64() == Some(0.0)
                && read_text(&output.path).is_ok_and(|text| text.trim_end().ends_with(": command not found"))
        };
        let untested = tree::file(folder, &["verifier/test-stdout.txt"]).filter(lacks_a_command);
        Ok(Self { file: file.clone(), untested, trajectories, result, stepped, lock })
    }

    pub fn name(&self) -> &str {
        self.result.at("trial_name").as_str().unwrap_or_default()
    }

    pub fn task(&self) -> &str {
        self.result.at("task_name").as_str().unwrap_or_default()
    }

    pub fn finished(&self) -> bool {
        self.ending().0 != Ending::Cancelled
    }

    pub fn reward(&self, key: &str) -> Option<f64> {
        self.rewards().into_iter().find(|(name, _)| name == key)?.1.as_f64()
    }

    /// With `reward` first, which is all that the first versions had.
    fn rewards(&self) -> Fields<'static> {
        let verified = self.result.at("verifier_result");
        let mut all = fields([("reward", owned(verified.at("reward")))]);
        all.extend(verified.at("rewards").entries().iter().map(|(key, value)| (key.to_string().into(), owned(value))));
        all.sort_by_key(|(key, _)| key != "reward");
        all
    }

    /// The trial, and each of its steps if its task has several.
    fn phases(&self) -> impl Iterator<Item = &Json<'static>> {
        std::iter::once(&self.result).chain(self.result.at("step_results").items())
    }

    /// The gravest ending of any phase, with its exception.
    fn ending(&self) -> (Ending, &Json<'static>) {
        let endings = self.phases().map(|phase| (ending(phase), phase.at("exception_info")));
        let (ending, exception) = endings.max_by_key(|(ending, _)| *ending).unwrap_or((Ending::Answered, &Json::Null));
        // A timeout hides a later failure of the verifier, which shows only in the lack of a sound reward.
        let unverified = || {
            let (scores, is_sound) = (self.scores(), |value: &Json<'_>| value.as_f64().is_some_and(f64::is_finite));
            let was_tried = self.phases().last().is_some_and(|phase| !phase.at("verifier").is_null());
            (was_tried && scores.is_empty()) || !scores.iter().all(|(_, value)| is_sound(value))
        };
        let ending = match ending {
            Ending::Timeout if unverified() => Ending::Unverified,
            Ending::Error if self.has_simulated_user() => Ending::Unavailable,
            _ => ending,
        };
        (ending, exception)
    }

    /// Harbor then runs the user in the agent's place, and records the user's errors, time and tokens as the agent's.
    fn has_simulated_user(&self) -> bool {
        !self.result.at("config.user_agent").is_null()
    }

    /// The `named` model if the agent used it at all, and else its busiest. It may ask a smaller one for chores.
    fn served(&self, named: Option<&str>) -> Option<String> {
        let stated = self.phases().flat_map(|phase| phase.at("agent_result.model_usage").entries());
        let mut used =
            Vec::from_iter(stated.map(|(model, usage)| (model.to_string(), whole(usage.at("n_output_tokens")))));
        if used.is_empty() {
            used.extend(self.stepped.iter().filter_map(|(model, &steps)| {
                let model = model.as_deref()?;
                Some((
                    named.filter(|named| trajectory::is_short_for(model, named)).unwrap_or(model).to_owned(),
                    Some(steps),
                ))
            }));
        }
        let (busiest, _) = used.iter().max_by_key(|(_, amount)| *amount)?;
        // Only a date, a revision or an option in brackets may follow the name.
        let is_named = |model: &str, named: &str| {
            let bare = |it: &str| {
                it.split('[').next().unwrap_or(it).to_lowercase().replace("latest", "").replace("preview", "")
            };
            let (model, name) = (bare(model), bare(named.rsplit('/').next().unwrap_or(named)));
            let rest = loose(&model).split_once(&loose(&name)).map(|(_, rest)| rest.to_owned());
            !model.contains(&format!("{name}."))
                && rest.is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit() || c == 'v'))
        };
        match named {
            _ if self.has_simulated_user() => None,
            Some(named) if used.iter().any(|(model, _)| is_named(model, named)) => Some(named.to_owned()),
            // It may have broken down after the chores.
            Some(_) if !self.result.at("exception_info").is_null() => None,
            _ => Some(busiest.to_string()),
        }
    }

    /// Of the whole trial if it states one, and else the sum of its steps'.
    fn total(&self, amount: impl Fn(&Json<'_>) -> Option<f64>) -> Json<'static> {
        let steps = self.result.at("step_results").items().iter().filter(|step| !step.at("agent_execution").is_null());
        let summed = || steps.map(&amount).reduce(|sum, more| Some(sum? + more?))?;
        amount(&self.result).or_else(summed).filter(|_| !self.has_simulated_user()).map_or(Json::Null, Json::Float)
    }

    /// Whether a step has no reward, so that the trial's is a mean of the others alone.
    fn lacks_a_step(&self) -> bool {
        self.result.at("step_results").items().iter().any(|step| {
            matches!(ending(step), Ending::Timeout | Ending::Unavailable)
                && step.at("verifier_result.rewards").entries().is_empty()
        })
    }

    /// A regrade copies what the agent used. With no tokens, that could be any run's.
    fn usage(&self) -> Option<u64> {
        let used = Vec::from_iter(self.phases().map(|phase| phase.at("agent_result")));
        let is_counted = used.iter().any(|it| it.at("n_input_tokens").as_f64().is_some_and(|tokens| tokens > 0.0));
        is_counted.then(|| hash(&format!("{} {:?} {used:?}", self.task(), self.result.at("agent_info"))))
    }

    /// The rewards that stand.
    fn scores(&self) -> Fields<'static> {
        // A verifier can report its own failure only as a reward.
        let own_failure = |(key, value): &(_, Json<'_>)| key == "judge_error" && says_failed(value);
        let is_valid = self.result.at("reward_valid").as_bool() != Some(false)
            && !self.rewards().iter().any(own_failure)
            && !self.lacks_a_step()
            && self.phases().all(|phase| ending(phase) != Ending::Unverified);
        if is_valid { self.rewards() } else { Vec::new() }
    }

    fn record(&self, mut scores: Fields<'static>) -> Fields<'static> {
        let (ending, exception) = self.ending();
        let (status, failed) = match ending {
            Ending::Answered | Ending::Unverified => ("ok", false),
            Ending::Timeout => ("timeout", true),
            Ending::Error => ("error", true),
            Ending::Unavailable | Ending::Cancelled => ("unavailable", false),
        };
        let kind = exception.at("exception_type");
        let why = kind.as_str().map(|kind| match exception.at("exception_message").as_str() {
            None | Some("") => kind.to_owned(),
            Some(message) => names::without_paths(&format!("{kind}: {message}")),
        });
        let reason = (!failed && (scores.is_empty() || ending == Ending::Unavailable)).then(|| match &why {
            Some(why) if kind.as_str() != Some("AgentTimeoutError") => why.clone(),
            _ => "The verifier gave no reward.".to_owned(),
        });
        let is_of_step = self.lacks_a_step() || (ending == Ending::Unavailable && self.phases().count() > 1);
        let reason = reason.map(|why| if is_of_step { format!("{STEP_UNSCORED} {why}") } else { why });
        // Any reward that is not named for the verifier may measure the agent.
        let doubt =
            scores.iter().find_map(|(key, value)| sign_of_failure((key, value), Owner::Other, Likeness::Lowest));
        if status == "ok" && scores.is_empty() {
            scores.push(("reward".into(), Json::Null));
        }
        let used = |phase: &Json<'_>, key: &str| phase.at("agent_result").at(key).as_f64();
        let moment =
            |phase: &Json<'_>, key: &str| Some(time::parse(phase.at("agent_execution").at(key))?.micros as f64);
        fields([
            ("prompt_id", self.task().to_owned().into()),
            ("status", status.into()),
            ("scores", (!scores.is_empty()).then_some(Json::Object(scores)).into()),
            ("error", why.filter(|_| failed).into()),
            ("reason", reason.into()),
            ("verifier_error", doubt.into()),
            ("ending", owned(kind)),
            (
                "latency_ms",
                self.total(|phase| Some((moment(phase, "finished_at")? - moment(phase, "started_at")?) / 1e3)),
            ),
            // The input includes what was read from a cache.
            ("tokens", self.total(|phase| Some(used(phase, "n_input_tokens")? + used(phase, "n_output_tokens")?))),
            ("cost_usd", self.total(|phase| used(phase, "cost_usd"))),
            ("started_at", owned(self.result.at("started_at"))),
            ("completed_at", owned(self.result.at("finished_at"))),
            ("trial", self.name().to_owned().into()),
        ])
    }

    pub fn into_log(self, job: &Job) -> Log {
        let (result, ending) = (&self.result, self.ending().0);
        let (config, agent) = (result.at("config"), plain(result.at("agent_info.name")));
        let scores = self.scores();
        let given = || scores.iter().filter(|(_, value)| !value.is_null());
        let in_range = |value: &Json<'_>| value.as_f64().is_some_and(|number| (0.0..=1.0).contains(&number));
        let started = time::parse(result.at("started_at")).map_or(0, |time| time.micros);
        let is_regrade = !config.at("source_trial").is_null();
        let original = config.at("source_trial.trial_id").or(self.lock.at("source_trial.trial_id"));
        let is_partial =
            self.lacks_a_step() && !self.rewards().is_empty() && result.at("reward_valid").as_bool() != Some(false);
        let model = result.at("agent_info.model_info");
        let named = model.at("name").or(config.at("agent.model_name")).as_str();
        let served = self.served(named);
        let other = served.as_deref().filter(|&served| named.is_some_and(|named| named != served));
        let version = result.at("agent_info.version").as_str().filter(|version| !matches!(*version, "" | "unknown"));
        let notes = [
            ("hit the agent's time limit. A verified reward stands, as in Harbor.", ending == Ending::Timeout),
            (
                "ended in an error of the agent, and still had a reward. Harbor counts that; here they are failures.",
                ending == Ending::Error && given().any(|(_, value)| value.as_f64() != Some(0.0)),
            ),
            (
                "could not be graded, because the verifier failed. Harbor counts 0; here that is no failure of the tool.",
                ending == Ending::Unverified && !is_partial,
            ),
            (
                "had a sandbox or a simulated user that failed. Such runs are unavailable unless the config says otherwise.",
                ending == Ending::Unavailable && !is_partial,
            ),
            (
                "had a step with no reward. Harbor takes the mean of the other steps; here that does not stand.",
                is_partial,
            ),
            (
                "had a simulated user, and so gave no latency, tokens or cost of the agent's own.",
                self.has_simulated_user(),
            ),
            ("had a second grading, which replaces the first.", is_regrade),
        ];
        let notes = notes.iter().filter(|(_, holds)| *holds).map(|(note, _)| (note.to_string(), Some(1)));
        let is_idle = named.is_some()
            && ending == Ending::Answered
            // Some agents write 0 for a usage that they do not know.
            && self.stepped.is_empty()
            && given().all(|(_, value)| value.as_f64() == Some(0.0))
            && self.total(|phase| phase.at("agent_result.n_output_tokens").as_f64()).as_f64() == Some(0.0);
        let doubts = [(IDLE, is_idle), (UNTESTED, self.untested.is_some())];
        let doubts = doubts.iter().filter(|(_, holds)| *holds).map(|(note, _)| (note.to_string(), Some(1)));
        let cancelled = Notice::new(Code::UnfinishedRun, "this trial was cancelled").remedy(job::RESUME);
        let body = Run {
            record: self.finished().then(|| self.record(scores.clone())),
            agent: owned(config.at("agent")),
            trajectories: self.trajectories.iter().map(|file| file.path.clone()).collect(),
        };
        Log {
            version: job.version(),
            attempt: original.or(result.at("id")).as_str().map(|id| RetryChain {
                id: id.to_owned(),
                settings: format!("{agent} {}", self.task()),
                rank: [is_regrade.into(), started, 0, 0],
                digest: hash(&format!("{} {scores:?}", self.name())),
            }),
            cells: vec![LogCell {
                tool: agent.clone(),
                // The oracle, for one, calls no model.
                model: named.unwrap_or("none").to_owned(),
                notes: Vec::from_iter(other.map(|other| format!("the agent used {other} in place of that model."))),
                weights: Weights { served, ..Weights::default() },
                fields: fields([
                    ("tool_version", version.map(String::from).into()),
                    ("agent", agent.clone().into()),
                    ("agent_kwargs", owned(config.at("agent.kwargs"))),
                    ("provider", owned(model.at("provider"))),
                    ("dataset", owned(result.at("source"))),
                    ("job", job.name.clone().into()),
                ]),
                ..LogCell::default()
            }],
            conditions: settings::conditions(result, self.task()).into_iter().chain(job.conditions()).collect(),
            traits: settings::traits(&agent, config),
            minor_traits: settings::minor_traits(config),
            origins: settings::origins(config, &self.lock),
            model_traits: Vec::from_iter(model.at("provider").as_str().map(|name| ("provider".into(), name.into()))),
            prompts: vec![(self.task().to_owned(), None)],
            timeouts: Some(Timeouts::KeepScore),
            repeats: job.attempts(),
            trial: Some(Trial {
                started,
                failed: matches!(ending, Ending::Error | Ending::Unavailable | Ending::Cancelled),
                id: result.at("id").as_str().map(String::from),
                regrades: is_regrade.then(|| original.as_str().unwrap_or_default().to_owned()),
                usage: self.usage(),
            }),
            calls_tools: !self.trajectories.is_empty(),
            metrics: given().map(|(name, value)| (Metric::unit(name), in_range(value))).collect(),
            notes: notes.chain(job.note_on_tasks().map(|note| (note, None))).collect(),
            exceptions: job.note_on_retries().map(|note| (note, None)).into_iter().chain(doubts).collect(),
            notices: Vec::from_iter((!self.finished()).then_some(cancelled)),
            companions: self.trajectories.iter().chain(&self.untested).cloned().collect(),
            ..Log::new(&HABITS, self.file.clone(), &data_set(result), body)
        }
    }
}

/// They hold every token of a run.
fn drop_rollouts(value: &mut Json<'_>) {
    match value {
        Json::Object(entries) => {
            entries.retain(|(key, _)| key != "rollout_details" && key != "all_messages");
            entries.iter_mut().for_each(|(_, value)| drop_rollouts(value));
        }
        Json::List(items) => items.iter_mut().for_each(drop_rollouts),
        _ => {}
    }
}

struct Run {
    /// A cancelled trial has none.
    record: Option<Fields<'static>>,
    /// Its config, where older versions wrote API keys.
    agent: Json<'static>,
    trajectories: Vec<PathBuf>,
}

impl Body for Run {
    fn parts(&self) -> Vec<usize> {
        vec![self.trajectories.iter().filter_map(|path| path.metadata().ok()).map(|meta| meta.len() as usize).sum()]
    }

    fn read(&self, _: usize, visit: Visit<'_>) -> Result<(), ReadError> {
        let Some(mut fields) = self.record.clone() else { return Ok(()) };
        let outcome = trajectory::read(&self.trajectories).map(|more| fields.extend(more));
        let written = Json::Object([&fields[..], &[("config".into(), self.agent.clone())]].concat());
        visit(&written, 1, Some(LogRun { cell: 0, index: 1, repeat: 1, fields }));
        outcome
    }
}
