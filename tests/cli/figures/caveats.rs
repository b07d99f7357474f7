//! Amounts that cannot be read, or that need a word beside them.

use serde_json::{Value, json};

use super::{claiming, runs};
use crate::support::{Project, merged, plan, run};

fn project(more: Value) -> Project {
    Project::with(&plan(&["t"], &["m"], 1, 1), "", &[merged(run("t", "m", 1, json!({"score": 1})), more)])
}

#[test]
fn only_a_list_or_a_count_gives_a_number_of_calls() {
    for (calls, count, warns) in [
        (json!("[{'name': 'a'}, {'name': 'b'}]"), Some(2.0), false),
        (json!("[{'name': 'a', 'at': Time(1)}]"), None, true),
        (json!("search(q=1), fetch(2)"), None, true),
        (json!("['a', 'b"), None, true),
        (json!({"search": 5, "fetch": 3}), None, true),
        (json!("N/A"), None, false),
        (json!("['a', 'b']"), Some(2.0), false),
        (json!("1,200"), Some(1200.0), false),
        (json!({"name": "a"}), Some(1.0), false),
    ] {
        let summary = project(json!({"tool_calls": calls})).build(0);
        assert_eq!(summary.cell("t", "m")["measures"]["calls"]["mean"].as_f64(), count, "{calls}");
        assert_eq!(summary.codes().contains(&"partial-figure"), warns, "{calls}");
    }
}

#[test]
fn text_that_is_no_list_is_no_item_of_evidence() {
    for (evidence, items) in [
        ("[{'url': 'https://a.test/1'}, {'url': 'https://a.test/2'}]", 2),
        ("[{'url': 'https://a.test/1'}, {'url': 'https://a.t...", 0),
        ("N/A", 0),
        ("['https://a.test/1', 'https://a.test/2?q=1']", 2),
        ("https://a.test/1,2", 1),
        ("It opened in May, or so.", 1),
    ] {
        let project = project(json!({"evidence": evidence}));
        project.build(0);
        assert_eq!(project.query("SELECT url FROM evidence").len(), items, "{evidence}");
    }
    let passage = project(json!({"evidence": "{'text': 'It opened in May.'}"}));
    let summary = passage.build(0);
    let remedy = summary.finding("partial-figure")["remedy"].as_str().unwrap();
    passage.append("bench-report.toml", remedy.split_once("source: ").unwrap().1);
    passage.build(0);
    assert_eq!(passage.query("SELECT text FROM evidence"), [json!({"text": "{'text': 'It opened in May.'}"})]);
}

#[test]
fn the_summary_says_which_amounts_are_cached_or_zero() {
    for (more, note) in [
        (json!({"latency_ms": 3, "cached": true}), "Latency of t with m: with 1 answer from a cache."),
        (json!({"tokens": 0}), "Tokens of t with m: with 1 answer recorded as 0."),
    ] {
        let project = project(more);
        project.build(0);
        assert!(project.read("reports/summary.md").contains(note), "{note}");
    }
}

#[test]
fn a_query_that_averages_the_scores_of_several_metrics_is_warned() {
    let project = project(json!({"scores": {"style": 0}, "latency_ms": 5}));
    project.build(0);
    let warns = |sql: &str| project.run(&["query", sql]).exits(0).stderr.contains("mixes metrics");
    assert!(warns("SELECT model, AVG(score) FROM results GROUP BY model"));
    assert!(!warns("SELECT model, tool, metric, AVG(score) FROM results GROUP BY ALL"));
    assert!(!warns("SELECT model, AVG(latency_ms) FROM results GROUP BY model"));
}

/// Wren is faster, briefer and better. `more` gives each run further fields, and `source` the source further lines.
fn racing(settings: &str, source: &str, more: impl Fn(&str, usize) -> Value) -> Project {
    let records = runs(&["base", "wren"], &["m"], 20, |tool, _, prompt| {
        let (score, took) = if tool == "wren" { (1, 500) } else { (0, 2000) };
        merged(json!({"score": score, "latency_ms": took + prompt, "tokens": took}), more(tool, prompt))
    });
    let claims = KINDS.map(|kind| format!("[[claims]]\nid = '{kind}'\nkind = '{kind}'\ntool = 'wren'\n")).concat();
    let plan = plan(&["base", "wren"], &["m"], 20, 1);
    let project =
        claiming(&format!("{plan}baseline = 'base'\n{settings}\n{claims}[publish]\nfiles = ['README.md']"), &records);
    project.append("bench-report.toml", source);
    let blocks = KINDS.map(|kind| format!("<!-- bench-report:claim {kind} -->\n<!-- /bench-report:claim -->\n\n"));
    project.write("README.md", blocks.concat());
    project
}

const KINDS: [&str; 3] = ["faster", "fewer-tokens", "better"];

/// The published claims that hold the text.
fn claims_with(project: &Project, text: &str) -> Vec<&'static str> {
    let readme = project.read("README.md");
    let blocks = KINDS.into_iter().zip(readme.split("<!-- bench-report:").skip(1));
    blocks.filter(|(_, block)| block.contains(text)).map(|(kind, _)| kind).collect()
}

#[test]
fn two_values_for_one_amount_are_a_caution_and_block_the_claim_on_it() {
    for (more, blocked, line) in [
        (json!({"latency_s": 9}), "faster", r#"fields = { latency_ms = "latency_ms" }"#),
        (json!({"Latency MS": 9000}), "faster", r#"fields = { latency_ms = "latency_ms" }"#),
        (json!({"Tokens": 9000}), "fewer-tokens", r#"fields = { tokens = "tokens" }"#),
    ] {
        let project = racing("", "", |tool, _| if tool == "wren" { more.clone() } else { json!({}) });
        let summary = project.build(1);
        assert_eq!(claims_with(&project, "withdrawn"), [blocked], "{more}");
        assert_eq!(claims_with(&project, "disagree"), [""; 0]);
        assert!(project.read("reports/summary.md").contains("disagree, and the figures use"));
        assert!(summary.finding("claim-not-supported")["remedy"].as_str().unwrap().contains(line));
        project.append("bench-report.toml", line);
        assert_eq!(project.build(0).codes(), [""; 0]);
    }
    let rounded = racing("", "", |tool, _| json!({"latency_s": if tool == "wren" { 0.5 } else { 2.0 }}));
    assert_eq!(rounded.build(0).codes(), [""; 0]);
    let late = racing("timeout_ms = 5000", "", |_, _| json!({"latency_s": 9}));
    assert_eq!(late.build(1).finding("ambiguous-record")["severity"], "error");
}

#[test]
fn a_flag_that_is_never_read_is_a_caution_on_the_amounts_that_rest_on_it() {
    for (field, claims) in
        [("cached", &KINDS[..2]), ("cold", &KINDS[..1]), ("tokens_approximate", &KINDS[1..2]), ("reason", &[])]
    {
        let project = racing("", &format!("fields = {{ {field} = 'flga' }}\n"), |_, _| json!({"flag": true}));
        project.build(0);
        assert_eq!(claims_with(&project, "flga"), claims);
        assert_eq!(project.read("reports/summary.md").contains("flga"), !claims.is_empty());
        project.append("bench-report.toml", r#"jq = '.["flga"] //= null'"#);
        assert_eq!(project.build(0).codes(), [""; 0]);
    }
}

#[test]
fn a_failure_that_took_no_time_is_a_caution_on_latency() {
    for status in ["timeout", "error"] {
        let failed = json!({"status": status, "score": null, "latency_ms": 0});
        let project =
            racing("", "", |tool, prompt| if (tool, prompt) == ("wren", 1) { failed.clone() } else { json!({}) });
        project.build(0);
        assert_eq!(claims_with(&project, "counts as instant"), ["faster"]);
        assert!(project.read("reports/summary.md").contains("A failed run with a latency of 0"));
    }
}
