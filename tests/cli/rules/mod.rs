//! Protocol rules: the search example follows them all, and each breach has its own code.

mod asserts;
mod holes;
mod own;
mod protocol;
mod texts;

use serde_json::{Value, json};

use crate::outputs::strip_publishing;
use crate::support::{Project, assert_near, merged, plan, repository, run};

fn example() -> Project {
    let project = Project::copy_of(&repository("benchmark/search"));
    strip_publishing(&project);
    project
}

/// The codes of the errors after changing one lane's records. The first three are the repeats of one prompt.
fn errors_after(lane: &str, change: fn(&mut [Value])) -> Vec<String> {
    let (project, file) = (example(), format!("runs/{lane}.jsonl"));
    let mut records: Vec<Value> = project.read(&file).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(records[..3].iter().all(|record| record["status"] == "ok"));
    change(&mut records);
    project.write_lines(&file, &records);
    let summary = project.build(1);
    let mut codes: Vec<String> = summary
        .list("findings")
        .iter()
        .filter(|finding| finding["severity"] == "error")
        .map(|finding| finding["code"].as_str().unwrap().to_owned())
        .collect();
    codes.dedup();
    codes
}

/// One tool and model, with a scored run of each prompt that has these further fields.
fn ruled(rule: &str, runs: &[Value]) -> Project {
    let records =
        runs.iter().zip(1..).map(|(more, prompt)| run("t", "m", prompt, merged(json!({"score": 1}), more.clone())));
    Project::with(&plan(&["t"], &["m"], runs.len(), 1), &format!("[[rules]]\n{rule}"), &Vec::from_iter(records))
}

/// The tools `a` and `b`, each with a run of one prompt.
fn two_lanes(rule: &str, a: Value, b: Value) -> Project {
    let records = [("a", a), ("b", b)].map(|(tool, more)| run(tool, "m", 1, merged(json!({"score": 1}), more)));
    Project::with(&plan(&["a", "b"], &["m"], 1, 1), &format!("[[rules]]\n{rule}"), &records)
}

fn remove(record: &mut Value, key: &str) {
    record.as_object_mut().unwrap().remove(key).unwrap();
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

#[test]
fn the_example_follows_its_protocol_and_states_its_limits() {
    let project = example();
    let summary = project.build(0);
    assert_eq!((summary.codes(), summary.list("pairwise").len()), (vec![], 5 * 7));
    let page = project.read("reports/summary.md");
    assert!(
        page.contains("Simulated data")
            && page.contains("MCP search (2026-01)")
            && page.contains("fit for clinical use")
    );
}

#[test]
fn each_breach_has_its_own_code() {
    type Change = fn(&mut [Value]);
    let cases: [(&str, Change, &[&str]); 27] = [
        ("direct", |r| remove(&mut r[0], "harness_version"), &["missing-metadata"]),
        ("direct", |r| remove(&mut r[0], "temperature"), &["missing-metadata", "unfair-comparison"]),
        ("direct", |r| remove(&mut r[0], "tool_calls"), &["missing-metadata"]),
        ("direct", |r| r[0]["status"] = json!("error"), &["missing-metadata"]),
        ("direct", |r| r[0]["completed_at"] = json!("2026-01-01T00:00:00Z"), &["invalid-times", "evidence-time"]),
        ("direct", |r| r[0]["prompt_text"] = json!("An easier question."), &["prompt-changed"]),
        ("direct", |r| r.iter_mut().for_each(|r| r["max_output_tokens"] = json!(512)), &["unfair-comparison"]),
        ("direct", |r| r[0]["started_at"] = json!("2026-02-01T00:00:00Z"), &["unfair-comparison"]),
        ("direct", |r| push(&mut r[0]["tool_calls"], json!({"name": "get_works"})), &["forbidden-call"]),
        ("direct", |r| r[0]["tool_calls"][0]["endpoint"] = json!("https://mcp.papers.example/v2"), &["forbidden-call"]),
        ("mcp", |r| r[0]["tool_calls"][1]["name"] = json!("web_search"), &["forbidden-call"]),
        ("direct", |r| r[0]["tool_calls"][0]["name"] = json!("open_page"), &["missing-call"]),
        ("direct", |r| r[0]["top_p"] = json!(1), &["unfair-comparison"]),
        ("direct", |r| remove(&mut r[0]["evidence"][0], "rank"), &["incomplete-evidence", "failed-assertion"]),
        ("direct", |r| r[0]["evidence"][0]["rank"] = json!(2), &["failed-assertion"]),
        ("direct", |r| r[0]["evidence"][0]["published_at"] = json!("2027-01-01"), &["evidence-time"]),
        ("mcp", |r| r[0]["evidence"][0]["snapshot_version"] = json!("2025-12"), &["snapshot-mismatch"]),
        ("direct", |r| r[0]["output"] = json!("See https://papers.example/W1."), &["unbacked-url"]),
        ("direct", |r| r[0]["output"] = json!("See W3471."), &["crossed-lanes"]),
        ("direct", |r| r[0]["note"] = json!("http://10.0.0.7/"), &["private-detail"]),
        ("mcp", |r| r[0]["tool_calls"][1]["endpoint"] = json!("https://mcp.papers.example/v20"), &["forbidden-call"]),
        ("mcp", |r| r[0]["tool_calls"].as_array_mut().unwrap().swap(0, 1), &["wrong-first-call"]),
        ("mcp", |r| r[0]["evidence"][0]["id"] = json!("W1"), &["unfetched-citation"]),
        (
            "mcp",
            |r| r[1] = crate::support::merged(r[0].clone(), json!({"repeat": 2, "run_id": "new"})),
            &["copied-repeat"],
        ),
        ("mcp", |r| remove(&mut r[0]["evidence"][1], "snapshot_version"), &["incomplete-evidence"]),
        (
            "direct",
            |r| r[0]["evidence"] = r[89]["evidence"].clone(),
            &["too-many-items", "evidence-time", "unbacked-url"],
        ),
        (
            "direct",
            |r| r[0]["evidence"][1]["url"] = json!(format!("{}/#top", r[0]["evidence"][0]["url"].as_str().unwrap())),
            &["duplicate-item"],
        ),
    ];
    for (index, (lane, change, codes)) in cases.into_iter().enumerate() {
        assert_eq!(errors_after(lane, change), codes, "case {index}");
    }
}

#[test]
fn categories_must_have_their_declared_counts() {
    let project = example();
    project.edit("bench-report.toml", "funding = 5", "funding = 6");
    assert_eq!(project.build(1).codes(), ["category-count"]);
}

#[test]
fn a_required_time_needs_its_zone() {
    let records = [run("t", "m", 1, json!({"score": 1, "started_at": "2026-03-01 09:00"}))];
    Project::with("", "", &records).build(0);
    Project::with("", "[[rules]]\nrequire = ['started_at']", &records)
        .run(&["build"])
        .exits(1)
        .says("error[invalid-times]: a time has no zone");
}

#[test]
fn evidence_is_counted_and_its_times_stay_apart() {
    let dated = |published: &str| json!({"url": "https://a.test/1", "published_at": published, "observed_at": "2026-02-20", "snapshot_at": "2026-02-25", "retrieved_at": "2026-03-01T00:00:00Z"});
    let evidence = [
        json!([dated("2026-02-19"), dated("2026-01-30"), {"title": "Hearsay"}]),
        json!(["https://a.test/2"]),
        json!([]),
    ];
    let project = Project::with(
        "",
        "",
        &Vec::from_iter(
            evidence
                .iter()
                .zip(1..)
                .map(|(items, prompt)| run("t", "m", prompt, json!({"score": 1, "evidence": items}))),
        ),
    );
    let summary = project.build(0);
    let figures = &summary.cell("t", "m")["evidence"];
    assert_near(&figures["items_per_answer"], 4.0 / 3.0, 1e-9);
    assert_eq!(json!([figures["traceable"], figures["median_age_days"], figures["dated"]]), json!([0.75, 20.0, 2]));
    let times = project.query("SELECT published_at, observed_at, snapshot_at FROM evidence LIMIT 1");
    assert_eq!(
        times,
        [
            json!({"published_at": "2026-02-19T00:00:00Z", "observed_at": "2026-02-20T00:00:00Z", "snapshot_at": "2026-02-25T00:00:00Z"})
        ]
    );
}

#[test]
fn a_rule_that_cannot_be_checked_does_not_pass() {
    let calls = |calls: Value| json!({"tool_calls": calls});
    let (tools, endpoints) = ("forbidden_tools = ['web_search']", "forbidden_endpoints = ['https://mcp.test']");
    let fetch = |item: Value, arguments: Value| json!({"evidence": [item], "tool_calls": [{"name": "get", "arguments": arguments}]});
    for (rule, more, code) in [
        (tools, calls(json!("search, web_search")), Some("forbidden-call")),
        (tools, calls(json!("search web_search")), Some("forbidden-call")),
        (tools, calls(json!([{"type": "web_search_call"}])), Some("forbidden-call")),
        (tools, calls(json!({"web_search": 3})), Some("forbidden-call")),
        (tools, calls(json!([{"type": "file_search_call"}])), None),
        ("allowed_tools = ['search', 'get']", calls(json!("search, get")), None),
        (endpoints, calls(json!([{"name": "get", "url": "https://mcp.test/v1"}])), Some("forbidden-call")),
        (
            endpoints,
            calls(json!([{"name": "get", "server": "docs", "url": "https://mcp.test"}])),
            Some("forbidden-call"),
        ),
        (endpoints, calls(json!([{"name": "get", "endpoint": "mcp.test/v1"}])), Some("forbidden-call")),
        (
            "forbidden_endpoints = ['mcp.test']",
            calls(json!([{"endpoint": "https://mcp.test/v1"}])),
            Some("forbidden-call"),
        ),
        ("call_per_item = 'get'", fetch(json!({"id": 5}), json!({"id": 9, "limit": 5})), Some("unfetched-citation")),
        (
            "call_per_item = 'get'",
            fetch(json!("https://w.test/Zürich"), json!(r#"{"url": "https:\/\/w.test\/Z\u00fcrich"}"#)),
            None,
        ),
        ("require = ['model_version']", json!({"model_version": " "}), Some("missing-metadata")),
        ("same = ['harness']", json!({"harness": ""}), Some("unfair-comparison")),
    ] {
        let record = merged(run("t", "m", 1, json!({"score": 1})), more);
        let config = format!("{}[[rules]]\n{rule}", plan(&["t"], &["m"], 1, 1));
        let summary = Project::with(&config, "", std::slice::from_ref(&record)).build(i32::from(code.is_some()));
        // A tally of calls also warns that it gives no count.
        let codes = Vec::from_iter(summary.codes().into_iter().filter(|code| *code != "partial-figure"));
        assert_eq!(codes, Vec::from_iter(code), "{record}");
    }
}
