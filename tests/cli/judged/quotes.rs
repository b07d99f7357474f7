//! What a judge's record says of its run must be true of that run.

use serde_json::{Value, json};

use super::{config, judgment, verdict};
use crate::support::{Project, merged, plan, run};

const ANSWERS: [&str; 2] = ["Open the file with a context manager.", "Sort the list by a key function, in place."];

/// The first judgment quotes its answer, and the second has `more`.
fn with_second(more: Value, source: &str) -> Project {
    let records = [
        run("t", "m", 1, json!({"output": ANSWERS[0], "tool_version": "2.0"})),
        run("t", "m", 2, json!({"output": ANSWERS[1], "tool_version": "2.0"})),
        judgment("t", 1, json!({"score": 1, "output": ANSWERS[0]})),
        judgment("t", 2, merged(json!({"score": 1}), more)),
    ];
    Project::with(&plan(&["t"], &["m"], 2, 1), source, &records)
}

#[test]
fn a_judgment_of_another_answer_or_version_is_stale() {
    for more in [json!({"output": ANSWERS[0]}), json!({"tool_version": "1.0"})] {
        let project = with_second(more.clone(), "");
        let summary = project.build(1);
        let finding = summary.finding("stale-judgment");
        assert_eq!(finding["line"], 4);
        let line = finding["remedy"].as_str().unwrap().split_once("jq = ").unwrap().1;
        with_second(more, &format!("jq = {line}")).build(0);
    }
}

#[test]
fn a_quotation_that_is_not_in_the_answer_is_a_caution_and_an_excerpt_is_none() {
    for (quote, codes) in [
        ("Use the sorted built-in, which copies the list.", &["ambiguous-record"][..]),
        ("Sort the list by a key\nfunction…", &[]),
        ("correct", &[]),
    ] {
        let project = with_second(json!({"output": quote, "tool_version": "v2.0"}), "");
        assert_eq!(project.build(0).codes(), codes, "{quote}");
        project.run(&["build", "--slim", "--out", "slim"]).exits(0);
        project.run(&["report", "slim"]).exits(0);
    }
}

#[test]
fn a_verdict_whose_sides_are_swapped_is_stale() {
    for ([a, b], code) in [([0, 1], 0), ([1, 0], 1)] {
        let answers = ANSWERS.map(|answer| format!("{} {answer}", "You asked how this is done. ".repeat(4)));
        let records = [
            run("web", "m", 1, json!({"output": answers[0]})),
            run("mcp", "m", 1, json!({"output": answers[1]})),
            merged(verdict(1, "web", "A"), json!({"output_a": answers[a], "output_b": answers[b]})),
        ];
        let summary = Project::with(&config(1, ""), "", &records).build(code);
        assert_eq!(summary.codes().contains(&"stale-judgment"), code == 1);
    }
}
