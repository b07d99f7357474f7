//! The recipes in the docs, held against the figures that their authors published.

use serde_json::{Value, json};

use crate::support::{Project, Summary, assert_near, repository, shared};

/// The config under the heading that starts with `title`.
fn recipe(title: &str) -> String {
    let docs = std::fs::read_to_string(repository("docs/recipes.md")).unwrap().replace("\r\n", "\n");
    let section = docs.split("\n## ").find(|section| section.starts_with(title)).unwrap();
    section.split("```toml\n").nth(1).unwrap().split("```").next().unwrap().to_owned()
}

fn project(name: &str) -> Project {
    let project = Project::copy_of(&shared(&format!("data/{name}")));
    project.write("bench-report.toml", recipe(name));
    project
}

fn without_exceptions(project: &Project) {
    project.write("bench-report.toml", project.read("bench-report.toml").split("[[exclusions]]").next().unwrap());
}

/// Within half of the last printed digit of a percentage.
#[track_caller]
fn assert_percent(actual: &Value, printed: f64) {
    assert_near(actual, printed / 100.0, if (printed * 10.0).fract().abs() < 1e-9 { 5.001e-4 } else { 5.001e-5 });
}

const HAIKU: &str = "claude-haiku-4-5";
const OPUS: &str = "claude-opus-4-5";

#[test]
#[ignore = "needs the reference data in ../shared"]
fn bc_bench_publishes_its_figures_over_ten_repeats() {
    let project = project("bc-bench");
    let summary = project.build(0);
    let resolved = |tool, model| &summary.cell(tool, model)["metrics"]["resolved"];
    for (tool, model, mean) in [
        ("copilot", HAIKU, 45.45),
        ("copilot+altool", HAIKU, 49.27),
        ("copilot", OPUS, 59.6),
        ("mini-bc-agent", HAIKU, 36.5),
        ("mini-bc-agent", OPUS, 62.2),
    ] {
        assert_percent(&resolved(tool, model)["mean"], mean);
    }
    for (tool, once, always) in [("copilot", 74.55, 21.82), ("copilot+altool", 85.45, 18.18)] {
        assert_percent(&resolved(tool, HAIKU)["pass_at_k"], once);
        assert_percent(&resolved(tool, HAIKU)["pass_all_k"], always);
    }
    let gain = summary
        .list("comparisons")
        .iter()
        .find(|c| c["a"]["tool"] == "copilot+altool" && c["category"].is_null())
        .unwrap();
    assert_percent(&gain["difference"], 3.82);
    assert!(gain["favours"].is_null());
    assert!(project.read("reports/summary.md").contains("not established (+0.038"));
    assert!(!summary.codes().contains(&"secret") && !summary.codes().contains(&"plan-inferred"));
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn bc_bench_gives_its_first_five_figures() {
    let project = project("bc-bench");
    project.edit("bench-report.toml", "repeats = 10", "repeats = 5");
    project.edit("bench-report.toml", "repeat = 11\n", "");
    let summary = project.build(0);
    for (tool, model, figures) in [
        ("copilot", HAIKU, [44.7, 67.3, 23.6]),
        ("copilot+altool", HAIKU, [47.6, 76.4, 23.6]),
        ("mini-bc-agent", HAIKU, [37.5, 65.5, 10.9]),
        ("mini-bc-agent", OPUS, [60.4, 72.7, 43.6]),
        ("copilot", OPUS, [59.6, 81.8, 34.5]),
    ] {
        for (key, printed) in ["mean", "pass_at_k", "pass_all_k"].into_iter().zip(figures) {
            assert_percent(&summary.cell(tool, model)["metrics"]["resolved"][key], printed);
        }
    }
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn bc_bench_names_the_duplicate_and_the_run_that_it_hides() {
    let project = project("bc-bench");
    without_exceptions(&project);
    project
        .run(&["build"])
        .exits(1)
        .says("NAV-217797, repeat 1")
        .says("20518532901.jsonl:55")
        .says("20518532901.jsonl:48")
        .says("repeat 11");
    let summary = project.summary("reports");
    let codex = summary.cell("copilot", "gpt-5-1-codex-mini");
    assert_eq!(
        (&codex["metrics"]["resolved"]["mean"], &codex["runs"]["missing"], &codex["runs"]["timeout"]),
        (&Value::Null, &json!(1), &json!(1))
    );
    assert_near(&codex["metrics"]["resolved"]["possible"]["low"], 251.0 / 550.0, 1e-9);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn axi_gives_its_success_rates_and_loses_a_late_success() {
    let project = project("axi");
    let mean = |summary: &Summary, tool| summary.cell(tool, "claude-sonnet-4-6")["metrics"]["score"]["mean"].clone();
    let limited = project.build(0);
    assert_near(&mean(&limited, "agent-browser-axi"), 79.0 / 80.0, 1e-9);
    let pinchtab = limited.cell("pinchtab", "claude-sonnet-4-6");
    assert_eq!((&pinchtab["timeout_rate"], &pinchtab["error_rate"]), (&json!(0.075), &Value::Null));
    assert_near(&pinchtab["cost_usd"]["total"], 12.72, 0.005);
    assert_eq!(limited.finding("failure-scored")["count"], 1);

    project.edit("bench-report.toml", "timeout_ms = 300000\n", "");
    let published = project.build(0);
    for (tool, percent) in [
        ("agent-browser", 100.0),
        ("pinchtab", 86.0),
        ("agent-browser-axi", 100.0),
        ("chrome-devtools-mcp", 99.0),
        ("chrome-devtools-mcp-search", 88.0),
        ("chrome-devtools-mcp-compressed-cli", 100.0),
        ("chrome-devtools-mcp-code", 99.0),
    ] {
        assert_near(&mean(&published, tool), percent / 100.0, 0.00501);
    }
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn toon_is_blocked_until_csv_is_excluded() {
    let project = project("toon");
    let summary = project.build(0);
    for (tool, correct) in [
        ("toon", [160, 139]),
        ("json-pretty", [155, 140]),
        ("xml", [152, 145]),
        ("yaml", [152, 133]),
        ("json-compact", [151, 134]),
    ] {
        for (model, correct) in ["claude-haiku-4-5-20251001", "gpt-5.4-nano"].into_iter().zip(correct) {
            assert_near(&summary.cell(tool, model)["metrics"]["score"]["mean"], f64::from(correct) / 244.0, 1e-9);
            assert!(summary.cell(tool, model)["latency_ms"]["median"].is_f64());
        }
    }
    assert_eq!(summary.codes(), ["plan-inferred"]);
    without_exceptions(&project);
    assert_eq!(project.build(1).finding("missing-run")["count"], 2 * (244 - 109));
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn docs_mcp_agrees_with_its_own_reporter() {
    let project = project("docs-mcp");
    let summary = project.build(0);
    let expected = project.read("expected/README-SUMMARY.md");
    let rows: Vec<Vec<&str>> = expected
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').map(str::trim).collect())
        .collect();
    assert_eq!((rows.len(), summary.list("cells").len()), (12, 12));
    let categories = project.read("expected/REPORT.md");
    for row in rows {
        let number = |column: usize| row[column].split([' ', '%']).next().unwrap().parse::<f64>().unwrap();
        let tool = row[1]
            .strip_prefix("`tool-")
            .map_or("No MCP baseline".to_owned(), |rest| format!("Tool {}", rest[..1].to_uppercase()));
        let cell = summary.cell(&tool, row[1].trim_end_matches('`').rsplit('/').next().unwrap());
        assert_near(&cell["metrics"]["correctness"]["mean"], number(2), 1e-9);
        // Its error rate includes the timeouts.
        assert_near(&cell["error_rate"], (number(3) - number(4)) / 100.0, 1e-9);
        assert_near(&cell["timeout_rate"], number(4) / 100.0, 1e-9);
        assert_near(&cell["latency_ms"]["median"], number(5), 0.0501);
        assert_near(&cell["latency_ms"]["p95"], number(6), 0.0501);
        let section = categories.split(&format!("### {}", row[1])).nth(1).unwrap();
        for (name, scores) in cell["categories"].as_object().unwrap() {
            let printed = &section.split(&format!("| {name} | ")).nth(1).unwrap()[..4];
            assert_near(&scores["correctness"]["mean"], printed.parse().unwrap(), 0.00501);
        }
    }
    let tool_c = summary.cell("Tool C", "model-x");
    assert_near(&tool_c["tokens"]["median"], 5653.0, 0.5);
    assert_eq!(tool_c["tokens"]["approximate"], 9);
    assert_eq!(summary.cell("No MCP baseline", "model-x")["credited_without_evidence"], 29);
    assert_eq!(summary.codes(), ["partial-figure"]);
    let page = project.read("reports/summary.md");
    for disclosed in ["tool-f", "@example/tool-b@1.1.0", "Pinned only by endpoint and date", "3f66fb13f1ca"] {
        assert!(page.contains(disclosed), "{disclosed}");
    }
    assert!(!page.contains("/usr/bin") && !page.contains("eligibility was not checked"));
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn docs_mcp_runs_that_are_not_finished_give_no_table() {
    for (run, code, count) in [("unscored", "unjudged-run", 100), ("dry-run", "missing-run", 600)] {
        let project = Project::new();
        project.run(&["build", shared(&format!("data/docs-mcp/{run}")).to_str().unwrap()]).exits(1);
        assert_eq!(project.summary("reports").finding(code)["count"], count);
        assert!(!project.read("reports/summary.md").contains('|'));
    }
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn ja_vicuna_gives_its_wins_losses_and_ties() {
    let summary = project("ja-vicuna").build(0);
    let overall: Vec<&Value> =
        summary.list("pairwise").iter().filter(|pairwise| pairwise["category"].is_null()).collect();
    assert_eq!(overall.len(), 3);
    for (tool, counts, adjusted) in
        [("llm-jp", [23, 50, 7], 33.1), ("rinna", [11, 61, 8], 18.8), ("tokyotech", [37, 34, 9], 51.9)]
    {
        let pairwise =
            overall.iter().find(|pairwise| pairwise["a"]["tool"].as_str().unwrap().starts_with(tool)).unwrap();
        assert_eq!(json!([pairwise["wins"], pairwise["losses"], pairwise["ties"]]), json!(counts));
        assert_percent(&pairwise["win_rate"], adjusted);
    }
    assert!(!summary.codes().contains(&"secret"));
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn llmbar_gives_its_position_consistency() {
    let summary = project("llmbar").build(0);
    let consistency =
        |judge: &Value| json!([judge["judge"], judge["position"]["consistent"], judge["position"]["both_orders"]]);
    assert_eq!(
        Vec::from_iter(summary.list("judges").iter().map(consistency)),
        [json!(["ChatGPT", 24, 46]), json!(["Falcon", 23, 46]), json!(["GPT-4", 38, 46]), json!(["gold", 0, 0])]
    );
    assert_eq!(summary.list("pairwise")[0]["ties"], 46 - 38);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn no_reference_file_is_taken_for_a_secret() {
    let project = Project::new();
    let files =
        walkdir::WalkDir::new(shared("data")).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file());
    let texts = files.filter_map(|entry| std::fs::read_to_string(entry.path()).ok());
    let records: Vec<Value> = texts
        .zip(1..)
        .map(|(text, number)| crate::support::run("t", "m", number, json!({"score": 1, "output": text})))
        .collect();
    assert!(records.len() > 2500);
    project.write_lines("all.jsonl", &records);
    project.run(&["build", "all.jsonl"]).exits(0);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn swe_bench_resolves_25_of_40_in_both_arms() {
    let project = project("swe-bench");
    let summary = project.build(1);
    assert_eq!(summary.finding("unjudged-run")["count"], 1);
    project.edit("bench-report.toml", "then null", "then 0");
    let summary = project.build(0);
    for tool in ["baseline", "polydev"] {
        assert_percent(&summary.cell(tool, "claude-haiku-4-5-20251001")["metrics"]["score"]["mean"], 62.5);
    }
}

#[test]
fn lists_of_ids_by_result_become_runs() {
    let project = Project::new();
    project.write("bench-report.toml", recipe("swe-bench"));
    let report = json!({"submitted_ids": ["a", "ab", "c", "d"], "resolved_ids": ["ab"], "error_ids": []});
    project.write("m.validation-t-eval.json", report.to_string());
    assert_eq!(project.build(0).cell("t", "m")["metrics"]["score"]["mean"], 0.25);
}

#[test]
fn a_benchmarks_own_files_are_plugged_in() {
    let project = Project::new();
    project.write("bench-report.toml", recipe("A benchmark's own"));
    let manifest = json!({"lanes": ["web", "mcp"], "runs_per_prompt": 1, "use_cases": [{"name": "trials", "prompts": [{"id": "p1", "text": "Which?"}]}]});
    project.write("manifest.json", manifest.to_string());
    project.write("rubric.json", json!({"dimensions": [{"id": "relevance", "question": "Is it?"}]}).to_string());
    project.write("result-schema.json", json!({"required": ["run_number"]}).to_string());
    for (lane, score) in [("web", 1), ("mcp", 4)] {
        let record = json!({"lane": lane, "model": "heron-2", "prompt": {"id": "p1"}, "run_number": 1, "score": score, "response": {"text": "This.", "sources": []}});
        project.write(&format!("results/{lane}.json"), record.to_string());
    }
    let summary = project.build(1);
    assert_eq!(summary.codes(), ["missing-verdict"]);
    assert_eq!(summary.cell("mcp", "heron-2")["categories"]["trials"]["relevance"]["mean"], 4.0);
}
