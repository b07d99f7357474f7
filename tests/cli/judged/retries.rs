//! What a judge said of a failed attempt does not count for its retry.

use serde_json::{Value, json};

use super::{config, counts, judgment, verdict};
use crate::support::{Project, merged, run};

const RETRIES: &str = "retries = 'replace-failed'";

/// The other tool's answer, the failed attempt, and its retry.
fn attempts(failed_with: &str) -> [Value; 3] {
    [
        run("web", "m", 1, json!({"status": "ok", "output": "Four"})),
        run("mcp", "m", 1, json!({"status": "error", "output": failed_with})),
        run("mcp", "m", 1, json!({"status": "ok", "output": "It is four"})),
    ]
}

fn project(records: &[&Value]) -> Project {
    Project::with(&config(1, ""), RETRIES, &Vec::from_iter(records.iter().copied().cloned()))
}

#[test]
fn a_verdict_that_quotes_the_failed_attempt_is_stale() {
    let [web, failed, retry] = &attempts("It is");
    for (first, choice, key) in [("web", "A", "output_b"), ("mcp", "B", "a_answer")] {
        let quoting = |text: &str| merged(verdict(1, first, choice), json!({key: text}));
        let stale = project(&[web, failed, retry, &quoting("It is")]);
        assert_eq!(stale.build(1).codes(), ["missing-verdict", "stale-judgment"]);
        stale.run(&["build", "--slim", "--out", "reports"]).exits(1);
        stale.run(&["report", "reports"]).says("a retry replaced");
        assert_eq!(project(&[web, failed, retry, &quoting("It is four")]).build(0).codes(), [""; 0]);
    }
}

#[test]
fn the_order_of_the_records_does_not_say_which_attempt_was_judged() {
    let ([web, failed, retry], lost) = (&attempts(""), &verdict(1, "web", "A"));
    for records in [[web, failed, lost, retry], [web, failed, retry, lost]] {
        let summary = project(&records).build(0);
        assert_eq!((counts(&summary), summary.codes()), (json!([0, 1, 0, 0]), vec!["ambiguous-record"]));
    }
}

#[test]
fn an_undated_record_that_fits_the_failed_attempt_carries_a_caution() {
    let score = |score: u8| vec![judgment("web", 1, json!({"score": 1})), judgment("mcp", 1, json!({"score": score}))];
    for (failed_with, judged, is_in_doubt) in [
        ("", vec![verdict(1, "web", "A")], true),
        ("", vec![verdict(1, "web", "B")], false),
        ("It is", vec![verdict(1, "web", "B")], true),
        ("", score(0), true),
        ("", score(1), false),
    ] {
        let project = Project::with(&config(1, ""), RETRIES, &attempts(failed_with));
        project.write_lines("judged.jsonl", &judged);
        project.append("bench-report.toml", "[[sources]]\npath = 'judged.jsonl'\n");
        project.build(0);
        let is_cautioned = project.read("reports/summary.md").contains("may have seen the failed attempt");
        assert_eq!(is_cautioned, is_in_doubt, "{judged:?}");
        project.append("bench-report.toml", "set = { completed_at = '2026-03-01' }");
        assert_eq!(project.build(0).codes(), [""; 0]);
    }
}
