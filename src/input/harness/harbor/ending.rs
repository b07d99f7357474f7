//! Whose failure a trial's exception is.

use crate::input::harness::values::plain;
use crate::json::{Json, time};

const VERIFIER_FAILURES: [&str; 7] = [
    "VerifierTimeoutError",
    "RewardFileNotFoundError",
    "RewardFileEmptyError",
    "VerifierOutputParseError",
    "AddTestsDirError",
    "DownloadVerifierDirError",
    "RegradeError",
];
const SANDBOX_FAILURES: [&str; 3] = ["EnvironmentStartTimeoutError", "SandboxBuildFailedError", "HealthcheckError"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Answered,
    /// The agent ended, and the verifier failed.
    Unverified,
    Timeout,
    /// The sandbox failed, or a step of the task was never ready, so the agent had no fair try.
    Unavailable,
    Error,
    Cancelled,
}

/// Harbor keeps only the first exception of a phase. One of no known type belongs to the stage that raised it.
pub fn ending(phase: &Json<'_>) -> Ending {
    let exception = phase.at("exception_info");
    let kind = exception.at("exception_type").as_str().unwrap_or_default();
    let zoned = |value: &Json<'_>| time::parse(value).filter(|time| time.zoned).map(|time| time.micros);
    let while_verifying = match zoned(exception.at("occurred_at")).zip(zoned(phase.at("verifier.started_at"))) {
        Some((raised, verifying)) => raised > verifying,
        // Older versions write the exception's time in the machine's own zone.
        None => exception
            .at("exception_traceback")
            .as_str()
            .is_some_and(|stack| ["in _run_verif", "verifier/verifier.py"].iter().any(|frame| stack.contains(frame))),
    };
    // An agent's own failure is raised once the sandbox has returned, so the last exception's deeper frame decides.
    let stack = plain(exception.at("exception_traceback")).replace('\\', "/");
    let stack = stack.rsplit("Traceback (most recent call last)").next().unwrap_or_default();
    let in_sandbox = stack.rfind("/harbor/environments/") > stack.rfind("/harbor/agents/");
    let lacks = |phase: &Json<'_>, keys: &[&str]| keys.iter().all(|key| phase.at(key).is_null());
    let is_untried = |step: &Json<'_>| lacks(step, &["agent_execution", "agent_result"]);
    let last_step = phase.at("step_results").items().last();
    let before_agent = match last_step {
        Some(step) => is_untried(step),
        // Only a trial names its task, so this is a step.
        None if phase.at("task_name").is_null() => is_untried(phase),
        None => {
            !phase.at("environment_setup").is_null()
                && lacks(phase, &["agent_setup", "agent_execution", "step_results"])
        }
    };
    match kind {
        _ if exception.is_null() => Ending::Answered,
        "CancelledError" | "KeyboardInterrupt" => Ending::Cancelled,
        "AgentTimeoutError" => Ending::Timeout,
        _ if VERIFIER_FAILURES.contains(&kind) => Ending::Unverified,
        // What failed after the reward was given, such as stopping the sandbox, takes nothing from it.
        _ if (while_verifying || last_step.is_some()) && !phase.at("verifier_result").is_null() => Ending::Answered,
        _ if while_verifying => Ending::Unverified,
        _ if SANDBOX_FAILURES.contains(&kind) || in_sandbox || before_agent => Ending::Unavailable,
        _ => Ending::Error,
    }
}
