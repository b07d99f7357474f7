//! A hash of all that a judge is shown of one run, by which a reply is known to be stale.

use crate::domain::{Benchmark, Metric, Prompt};
use crate::store::Answer;
use crate::text::sha256;

pub struct Shown {
    rubric: String,
}

impl Shown {
    /// Metrics that are not declared hold no rubric, and their names follow the replies.
    pub fn new(benchmark: &Benchmark) -> Self {
        let mut metrics: Vec<&Metric> = benchmark.metrics.iter().flatten().collect();
        metrics.sort_by_key(|metric| &metric.name);
        Self { rubric: digest(&(metrics, &benchmark.judge.instructions)) }
    }

    /// Keys hold it, so the recipe must stay.
    pub fn hash(&self, prompt: &Prompt, answer: &Answer) -> String {
        digest(&(answer.hash(), prompt.text.as_ref().or(answer.prompt_text.as_ref()), &self.rubric))
    }
}

/// Line ends make no difference.
fn digest(content: &impl serde::Serialize) -> String {
    sha256(serde_json::to_string(content).unwrap_or_default().replace("\\r\\n", "\\n").as_bytes())[..16].to_owned()
}
