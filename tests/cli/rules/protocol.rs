//! The opt-in rules of a two-lane protocol, at their edges.

use serde_json::{Value, json};

use super::{example, ruled, two_lanes};
use crate::support::{Project, merged, plan, run};

#[test]
fn a_run_is_held_against_its_own_evidence_and_calls() {
    let timed = |retrieved: &str, published: Value| {
        let item = json!({"retrieved_at": format!("2026-03-01T{retrieved}Z"), "published_at": published});
        json!({"started_at": "2026-03-01T20:00:00.5Z", "latency_ms": 60_000, "evidence": [item]})
    };
    let answer = |output: &str| json!({"output": output, "evidence": ["https://a.test/x_(y)"]});
    let (times, snapshot, urls) = ("evidence_times = true", "same_snapshot = true", "backed_urls = true");
    let tools = "required_tools = ['web_search', 'get*']";
    for (rule, run, code) in [
        (times, timed("20:00:00", json!("2026-03-02")), None),
        (times, timed("19:59:59", Value::Null), Some("evidence-time")),
        (times, timed("20:01:02", Value::Null), Some("evidence-time")),
        (times, timed("20:00:30", json!("2026-03-01T21:00:00Z")), Some("evidence-time")),
        (times, merged(timed("20:00:30", Value::Null), json!({"latency_ms": null})), Some("missing-metadata")),
        (times, merged(timed("20:00:30", Value::Null), json!({"evidence": [{"id": 1}]})), Some("incomplete-evidence")),
        (snapshot, json!({"snapshot_version": 3, "evidence": [{"snapshot_version": "3"}, {"id": 1}]}), None),
        (snapshot, json!({"evidence": [{"snapshot_version": "3"}]}), Some("missing-metadata")),
        (urls, answer("See [it](http://www.a.test/x_(y)?utm_source=z#top)."), None),
        (urls, answer("See https://a.test/x."), Some("unbacked-url")),
        (urls, json!({"output": "See https://a.test/x."}), Some("missing-metadata")),
        (tools, json!({"tool_calls": ["WebSearch", "get_page"]}), None),
        (tools, json!({"tool_calls": ["web_search"]}), Some("missing-call")),
        (tools, json!({}), Some("missing-metadata")),
    ] {
        let summary = ruled(rule, std::slice::from_ref(&run)).build(i32::from(code.is_some()));
        assert_eq!(summary.codes(), Vec::from_iter(code), "{run}");
    }
}

#[test]
fn only_a_long_answer_can_be_a_copy() {
    let output = |gap: &str, times: usize| json!({"output": vec!["word"; times].join(gap)});
    two_lanes("distinct_answers = true", output(" ", 5), output(" ", 5)).build(0);
    two_lanes("distinct_answers = true", output(" ", 40), output(" ", 41)).build(0);
    let summary = two_lanes("tool = 'b'\ndistinct_answers = true", output(" ", 40), output("\n", 40)).build(1);
    assert_eq!((summary.list("findings").len(), &summary.finding("crossed-lanes")["line"]), (1, &json!(2)));
}

#[test]
fn an_id_is_foreign_as_a_whole_word_or_an_item() {
    let owner = json!({"evidence": [{"id": "doc-17"}, {"id": 1}, {"id": 2024}]});
    for (other, code) in [
        (json!({"output": "In 2024, doc-170 and https://a.test/doc-17", "evidence": [{"id": 1}]}), 0),
        (json!({"output": "As [doc-17] says."}), 1),
        (json!({"evidence": [{"id": "doc-17"}]}), 1),
    ] {
        two_lanes("tool = 'a'\nexclusive_ids = true", owner.clone(), other).build(code);
    }
}

#[test]
fn the_scores_that_count_need_rationales() {
    for (judged, is_explained) in [
        (json!({"score": 1, "rationale": "Right."}), true),
        (json!({"scores": {"score": {"score": 1, "reason": "Right."}}}), true),
        (json!({"reply": "It names the right year.\n{\"score\": 1}"}), true),
        (json!({"reply": "```json\n{\"score\": 1}\n```"}), false),
        (json!({"score": 1, "rationale": "n/a"}), false),
    ] {
        let judgment = |judge: &str, more| run("t", "m", 1, merged(json!({"type": "judgment", "judge": judge}), more));
        let records = [
            run("t", "m", 1, json!({"output": "x"})),
            judgment("j", judged.clone()),
            judgment("k", json!({"score": 1})),
        ];
        let config = plan(&["t"], &["m"], 1, 1) + "[judge]\nname = 'j'\n[[rules]]\nrationales = true";
        let summary = Project::with(&config, "", &records).build(i32::from(!is_explained));
        assert!(is_explained || summary.finding("missing-rationale")["line"] == 2, "{judged}");
    }
    assert_eq!(ruled("rationales = true", &[json!({})]).build(1).codes(), ["missing-rationale"]);
    let project = example();
    project.edit("judged/plover-verdicts.jsonl", "Simulated comparison.", "");
    assert_eq!(project.build(1).finding("missing-rationale")["path"], "judged/plover-verdicts.jsonl");
}

#[test]
fn a_private_detail_is_found_in_an_excluded_run_and_not_quoted() {
    let project = ruled("no_private_details = true", &[json!({}), json!({"meta": [{"by": "ab@made-up-lab.org"}]})]);
    project.append("bench-report.toml", "[[exclusions]]\nprompt = 'q2'\nreason = 'Unclear.'");
    let summary = project.build(1);
    assert!(summary.finding("private-detail")["message"].as_str().unwrap().contains("`meta` holds an email address"));
    assert!(!summary.0.to_string().contains("made-up-lab"));
}

#[test]
fn no_other_finding_quotes_a_private_detail() {
    let project = ruled("no_private_details = true", &[json!({"score": "ab@made-up-lab.org"})]);
    let ran = project.run(&["build"]).exits(1).says("`score` is the text `[masked]`");
    assert!(!ran.stderr.contains("made-up-lab"));
}
