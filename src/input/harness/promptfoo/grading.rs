//! What a row's assertions say of its answer, if they worked.

use crate::input::mapping::tells_of_a_failed_call;
use crate::json::Json;
use crate::stats;

/// How the reason starts when an assertion's own code or service failed. promptfoo marks none of these.
const BROKEN: [&str; 21] = [
    "Custom function threw error",
    "Python code execution failed",
    "Ruby code execution failed",
    // A script in a file, which any type of assertion may take its value from.
    "Error running Python script",
    "Error running Ruby script",
    "Python 3 not found",
    "Ruby not found",
    "Python assertion must return",
    "Ruby assertion must return",
    // An assertion that was not set up to run.
    "Inline JavaScript execution is disabled",
    "METEOR assertion requires",
    "Provider did not supply stop/finish reason",
    "G-Eval assertion requires",
    "Provider does not have functionality for checking function call",
    "No tools configured in provider",
    "Expected tools to be an array of tool definitions",
    // A red team's grader, which then passes the answer.
    "Some grading calls failed",
    "Webhook error",
    "Invalid regex pattern",
    "Scoring function error",
    "Assertion aggregation error",
];

/// How the types of assertion that ask a model start.
const MODEL_GRADED: [&str; 14] = [
    "llm-rubric",
    "search-rubric",
    "model-graded-",
    "g-eval",
    "factuality",
    "answer-relevance",
    "context-",
    "conversation-relevance",
    "classifier",
    "moderation",
    "agent-rubric",
    "trajectory:goal-success",
    "promptfoo:redteam:",
    "pi",
];

/// How the reason starts when that model failed, in versions before `graderError`.
const NO_GRADE: [&str; 12] = [
    "API error",
    "API call error",
    "Moderation API error",
    "Could not extract JSON",
    "Could not perform remote grading",
    "Error parsing output",
    "Factuality checker output did not match",
    "llm-rubric produced malformed response",
    "Model grader produced a malformed response",
    "Search rubric evaluation failed",
    "No embedding",
    "Unknown error fetching",
];

/// The types that work a number out from a model's replies, and the word before it in their reason. Any other is a failure.
const MEASURED: [(&str, &str); 4] = [
    ("context-faithfulness", "faithfulness "),
    ("context-recall", "recall "),
    ("context-relevance", "relevance "),
    ("answer-relevance", "relevance "),
];

pub enum Grade<'a> {
    Given {
        pass: Json<'a>,
        score: Json<'a>,
        why: Json<'a>,
    },
    /// The grader failed, for this reason.
    Failed(String),
    /// Nothing but its rank among the other answers was recorded.
    OnlyRanked,
}

pub fn grade<'a>(row: &'a Json<'a>) -> Grade<'a> {
    if ran_out_of_time(row) {
        return Grade::Failed("Either the answer or its grading reached `timeoutMs`.".to_owned());
    }
    let result = row.at("gradingResult");
    let parts = result.at("componentResults").items();
    let judged = parts.iter().filter(|part| !is_relative(part));
    if let Some(why) =
        thrown(row).or_else(|| judged.chain([result]).find_map(failure)).or_else(|| stripped_failure(row))
    {
        return Grade::Failed(why.to_owned());
    }
    if rank(row) != Some(false) && (rank(row).is_none() || parts.iter().any(|part| !is_relative(part))) {
        let why = result.at("reason").clone();
        return Grade::Given { pass: row.at("success").clone(), score: row.at("score").clone(), why };
    }
    without_rank(row).unwrap_or(Grade::OnlyRanked)
}

/// A named score. Some versions state 0 for one whose assertions weigh nothing, so it is their mean that counts.
pub fn named<'a>(row: &Json<'_>, name: &str, stated: &Json<'a>) -> Json<'a> {
    let weight = row.at("gradingResult.namedScoreWeights").get(name).and_then(Json::as_f64);
    if (weight, stated.as_f64()) != (Some(0.0), Some(0.0)) {
        return stated.clone();
    }
    let parts = row.at("gradingResult.componentResults").items().iter();
    let own = parts.filter(|part| part.at("assertion.metric").as_str() == Some(name));
    stats::mean(&Vec::from_iter(own.filter_map(|part| part.at("score").as_f64()))).map_or(Json::Null, Json::Float)
}

/// Whether the test reached `timeoutMs`, and a grader may have been the slow one. The row keeps no answer either way.
pub fn ran_out_of_time(row: &Json<'_>) -> bool {
    row.at("error").as_str().is_some_and(|error| error.starts_with("Evaluation timed out after"))
        && row.at("testCase.assert").items().iter().any(waits)
}

/// Whether an assertion asks a model or a service.
fn waits(assertion: &Json<'_>) -> bool {
    let kind = assertion.at("type").as_str().unwrap_or_default().trim_start_matches("not-");
    MODEL_GRADED.iter().chain(&["similar", "webhook"]).any(|start| kind.starts_with(start))
        || assertion.at("assert").items().iter().any(waits)
}

/// `PROMPTFOO_STRIP_GRADING_RESULT` leaves only the reason of the assertion that failed last.
fn stripped_failure<'r>(row: &'r Json<'_>) -> Option<&'r str> {
    let is_stripped = row.at("gradingResult").is_null() && row.at("failureReason").as_f64() == Some(1.0);
    let asks = row.at("testCase.assert").items().iter().any(waits);
    row.at("error").as_str().filter(|why| is_stripped && (starts(why, &BROKEN) || (asks && starts(why, &NO_GRADE))))
}

fn starts(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

/// The error of a row, if grading threw it. promptfoo records it as a provider's, and may drop the answer.
pub fn thrown<'r>(row: &'r Json<'_>) -> Option<&'r str> {
    let error = row.at("error").as_str().filter(|_| row.at("response.error").is_null())?;
    let stack_has = |name: &str| error.lines().any(|line| line.trim_start().starts_with("at ") && line.contains(name));
    let in_grader = stack_has(" runAssertion") || stack_has(" callGradingProvider");
    // A provider that threw was never timed. After one that returned come only transforms and grading.
    let timed = !row.at("metadata.errorContext").is_null() && row.at("latencyMs").as_f64().is_some_and(|ms| ms > 0.0);
    // A provider's transform is part of the tool. A test's is part of its grading, and the row does not say whose threw.
    let options = row.at("testCase.options");
    let test_transforms = !options.at("transform").or(options.at("postprocess")).is_null();
    let in_transform = stack_has("ransform") || error.contains("Transform failed");
    let after_answer = !row.at("response.output").is_null() || if in_transform { test_transforms } else { timed };
    let thrown = match row.at("failureReason").as_f64() {
        Some(reason) => reason == 2.0 && (in_grader || after_answer),
        None => in_grader && row.at("gradingResult").is_null(),
    };
    thrown.then_some(error)
}

fn failure<'r>(result: &'r Json<'_>) -> Option<&'r str> {
    if is_relative(result) {
        return None;
    }
    let reason = result.at("reason").as_str().unwrap_or("no reason is given");
    // A negated assertion turns the 0 of a failure into a pass.
    let is_default = result.at("score").as_f64() == Some(0.0)
        || (kind(result).starts_with("not-") && result.at("score").as_f64() == Some(1.0));
    let kind = kind(result).trim_start_matches("not-");
    let unmarked = starts(reason, &BROKEN)
        || tells_of_a_failed_call(reason)
        || (starts(kind, &MODEL_GRADED) && (reason == "No output" || starts(reason, &NO_GRADE)))
        || MEASURED.iter().any(|(measured, word)| kind == *measured && !measures(reason, word))
        // The grader's reply classified no sentence.
        || (kind == "context-recall" && result.at("metadata.totalSentences").as_f64() == Some(0.0))
        // A similarity that was measured is always held against its threshold.
        || (kind.starts_with("similar") && !reason.contains("threshold"))
        // Against a list it gives the best similarity, and one that could not be measured is exactly 0.
        || (kind.starts_with("similar") && reason.starts_with("None of the provided values") && result.at("score").as_f64() == Some(0.0));
    // With no weight and no name, an assertion is in no figure.
    let is_idle = result.at("assertion.weight").as_f64() == Some(0.0)
        && result.at("assertion.metric").is_null()
        && result.at("pass").as_bool() == Some(true);
    let failed = result.at("metadata.graderError").as_bool() == Some(true) || (unmarked && !is_idle && is_default);
    failed.then_some(reason).or_else(|| result.at("componentResults").items().iter().find_map(failure))
}

/// As `Context relevance 0.40 is < 0.5` does.
fn measures(reason: &str, word: &str) -> bool {
    reason
        .to_lowercase()
        .split_once(word)
        .is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit() || c == '-'))
}

fn kind<'r>(result: &'r Json<'_>) -> &'r str {
    result.at("assertion.type").as_str().unwrap_or_default()
}

/// These pass one answer of a test and fail the rest, even if all are equal.
fn is_relative(result: &Json<'_>) -> bool {
    matches!(kind(result), "max-score" | "select-best")
}

/// Whether the answer was chosen over the others, if any assertion chose.
pub fn rank(row: &Json<'_>) -> Option<bool> {
    let result = row.at("gradingResult");
    let parts = result.at("componentResults").items();
    let results = if parts.is_empty() { std::slice::from_ref(result) } else { parts };
    let chosen = results.iter().filter(|part| is_relative(part)).map(|part| part.at("pass").as_bool() == Some(true));
    chosen.reduce(|all, one| all && one)
}

/// promptfoo overwrites the grade of an answer that was not chosen, so it is worked out again.
fn without_rank<'a>(row: &'a Json<'a>) -> Option<Grade<'a>> {
    let mut parts = row.at("gradingResult.componentResults").items().iter();
    let (mut sum, mut weights, mut failed) = (0.0, 0.0, None);
    while let Some(part) = parts.next() {
        // The members of a set are listed again after it.
        parts.by_ref().take(part.at("componentResults").items().len()).for_each(drop);
        if !is_relative(part) {
            let weight =
                part.at("metadata.assertionSet.weight").or(part.at("assertion.weight")).as_f64().unwrap_or(1.0);
            (sum, weights) = (sum + part.at("score").as_f64()? * weight, weights + weight);
            failed = Some(part).filter(|part| part.at("pass").as_bool() != Some(true)).or(failed);
        }
    }
    let score = (weights > 0.0 && row.at("testCase.assertScoringFunction").is_null()).then(|| sum / weights)?;
    let pass = row.at("testCase.threshold").as_f64().map_or(failed.is_none(), |threshold| score >= threshold);
    let why = failed.map_or(Json::Null, |part| part.at("reason").clone());
    Some(Grade::Given { pass: Json::Bool(pass), score: Json::Float(score), why })
}
