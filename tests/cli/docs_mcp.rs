//! The docs-mcp run directory, on a small made-up run that is then damaged in each known way.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, Summary, merged};

const MANIFEST: &str = "run/snapshots/competitor-manifest.yml";
const COMPETITORS: [(&str, &str); 4] = [("plain-x", "x"), ("plain-y", "y"), ("docs-x", "x"), ("docs-y", "y")];

/// Four questions. `docs-x` scores 1, 0.5, then times out and crashes; the others score 0.5 throughout.
fn run_directory() -> Project {
    let project = Project::new();
    let questions = ["q.1", "q.2", "q.3", "q.4"];
    let entry = |(id, model): (&str, &str)| match id.starts_with("docs") {
        true => format!(
            "- id: {id}\n  adapter: fake\n  provider: acme\n  model: {model}\n  pin: {{kind: npm-version, value: docs@1.2}}\n  terms_check:\n    verdict: permitted\n    checked_on: 2026-01-05\n"
        ),
        false => format!("- id: {id}\n  name: Plain\n  adapter: no_mcp_baseline\n  provider: acme\n  model: {model}\n"),
    };
    project.write(
        MANIFEST,
        format!(
            "competitors:\n{}exclusions:\n- id: shy\n  reason: >\n    It asked\n    not to be.\n",
            COMPETITORS.map(entry).concat()
        ),
    );
    project.write(
        "run/snapshots/corpus.yml",
        format!(
            "questions:\n{}",
            questions.map(|id| format!("- id: {id}\n  category: concept\n  prompt: What is {id}?\n")).concat()
        ),
    );
    let mut cells = Vec::new();
    for ((id, model), question) in
        COMPETITORS.into_iter().flat_map(|competitor| questions.map(|question| (competitor, question)))
    {
        let ids = json!({"competitor_id": id, "corpus_id": question});
        let write = |kind: &str, more: Value| {
            let file = merged(merged(ids.clone(), json!({"tool_model_key": format!("{id}:acme/{model}")})), more);
            project.write(&format!("run/{kind}/{id}/{question}.json"), format!("{file:#}"));
        };
        let failure = match (id, question) {
            ("docs-x", "q.3") => Some("timeout"),
            ("docs-x", "q.4") => Some("mcp_protocol_crash"),
            _ => None,
        };
        let error = failure.map(|category| json!({"category": category, "type": "Oops", "message": "a | b\n<i>c</i>"}));
        let (status, scoring, score) = if failure.is_some() {
            ("failed", "failed", 0.0)
        } else {
            ("succeeded", "scored", if (id, question) == ("docs-x", "q.1") { 1.0 } else { 0.5 })
        };
        write(
            "transcripts",
            json!({"status": status, "error": error, "answer": "Made up.", "messages": [{"role": "user", "content": format!("What is {question}?")}]}),
        );
        write(
            "latency",
            json!({"status": status, "error_category": failure, "latency_ms": if failure.is_some() { 9000 } else { 100 }}),
        );
        write(
            "tokens",
            json!({"status": "counted", "client_wrapped_tokens": if failure.is_some() { 30 } else { 800 }, "raw_payload_tokens": 600, "approximation": false}),
        );
        write(
            "scoring",
            json!({"status": scoring, "score": score, "requires_manual_scoring": false, "error_category": failure, "grounding_evidence_present": id == "docs-x"}),
        );
        error.into_iter().for_each(|error| write("failures", json!({"status": "failed", "error": error})));
        cells.push(ids.clone());
    }
    project.write("run/planned-cells.json", json!({"cells": cells}).to_string());
    project.write(
        "run/environment.json",
        json!({"run_id": "made-up", "repo_commit": "c0ffee", "python_executable": "/opt/python"}).to_string(),
    );
    project.write("run/run-summary.json", json!({"planned_cells": 16, "scored_cells": 16, "succeeded_cells": 14, "failed_cells": 2, "corpus_ids": questions}).to_string());
    project
}

#[track_caller]
fn build(project: &Project, exit: i32) -> Summary {
    project.run(&["build", "run"]).exits(exit);
    project.summary("reports")
}

fn configure(project: &Project, more: &str) {
    project.write("bench-report.toml", format!("[[sources]]\npath = 'run'\n{more}"));
}

fn remove(project: &Project, kinds: &[&str], within: &str) {
    for path in kinds.iter().map(|kind| project.path(&format!("run/{kind}/{within}"))) {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }
}

#[test]
fn a_whole_run_needs_no_config() {
    let project = run_directory();
    let summary = build(&project, 0);
    let cell = summary.cell("docs", "x");
    let figures = json!([
        cell["metrics"]["correctness"]["mean"],
        cell["error_rate"],
        cell["timeout_rate"],
        cell["tokens"]["median"],
        cell["latency_ms"]["max"]
    ]);
    assert_eq!(figures, json!([0.375, 0.25, 0.25, 800.0, 9000.0]));
    assert_eq!(
        json!([
            summary.0["plan"]["baseline"],
            summary.cell("Plain", "x")["credited_without_evidence"],
            cell["credited_without_evidence"]
        ]),
        json!(["Plain", 4, 0])
    );
    let page = project.read("reports/summary.md");
    for disclosed in [
        "shy: It asked not to be.",
        "docs@1.2",
        "c0ffee",
        "checked 2026-01-05",
        "eligibility was not checked",
        "Claude Tokens (Normalized Payload)",
    ] {
        assert!(page.contains(disclosed), "{disclosed}");
    }
    assert!(summary.codes().is_empty() && !page.contains("/opt/python"));
    assert_eq!(project.query("SELECT COUNT(*) AS n FROM files"), [json!({"n": 16 * 4 + 2 + 5})]);
}

#[test]
fn each_kind_of_damage_blocks_and_is_named() {
    const SCORE: &str = "run/scoring/docs-x/q.1.json";
    type Damage = fn(&Project);
    let cases: [(Damage, &str, &str); 15] = [
        (|p| remove(p, &["scoring"], "docs-x/q.3.json"), "invalid-record", "scoring/docs-x/q.3.json"),
        (|p| remove(p, &["latency"], "docs-x/q.3.json"), "invalid-record", "latency/docs-x/q.3.json"),
        (
            |p| remove(p, &["transcripts", "tokens", "latency", "scoring"], "docs-y"),
            "missing-run",
            "docs with y, every run",
        ),
        (
            |p| fs::rename(p.path(SCORE), p.path("run/scoring/docs-x/q.2.json")).unwrap(),
            "invalid-record",
            "not those of its name",
        ),
        (|p| p.edit(SCORE, "\"score\": 1.0", "\"score\": 7"), "invalid-record", "scoring/docs-x/q.1.json:7"),
        (|p| p.edit(SCORE, "\"score\": 1.0", "\"score\": NaN"), "invalid-record", "scoring/docs-x/q.1.json:7"),
        (|p| p.edit(SCORE, "\"score\": 1.0", "\"score\": 0.75"), "invalid-record", "only 0, 0.5 and 1 are allowed"),
        (|p| p.edit(SCORE, "\"scored\"", "\"placeholder\""), "unjudged-run", "prompt q.1"),
        (
            |p| p.edit("run/transcripts/docs-x/q.3.json", "\"failed\"", "\"succeeded\""),
            "invalid-record",
            "disagree on whether or how",
        ),
        (
            |p| p.edit("run/transcripts/docs-x/q.1.json", "\"error\": null", "\"error\": \"Oops\""),
            "inconsistent-source",
            "succeeded, but has an `error`",
        ),
        (
            |p| p.edit("run/snapshots/corpus.yml", "What is q.2?", "What was q.2?"),
            "prompt-changed",
            "docs with y, prompt q.2",
        ),
        (
            |p| p.edit("run/snapshots/corpus.yml", "id: q.2", "id: q.9"),
            "inconsistent-source",
            "it lacks q.2; it adds q.9",
        ),
        (
            |p| p.edit("run/run-summary.json", "\"failed_cells\":2", "\"failed_cells\":0"),
            "inconsistent-source",
            "`failed_cells` is 0 where the files give 2",
        ),
        (|p| fs::remove_file(p.path("run/run-summary.json")).unwrap(), "unfinished-run", "interrupted"),
        (|p| p.edit(MANIFEST, "model: y", "model: z"), "inconsistent-source", "names another model"),
    ];
    for (damage, code, named) in cases {
        let project = run_directory();
        damage(&project);
        project.run(&["build", "run"]).exits(1).says(&format!("error[{code}]")).says(named);
        assert!(!project.read("reports/summary.md").contains("0.50"));
    }
}

#[test]
fn pending_verdicts_leave_a_range_in_the_draft() {
    let project = run_directory();
    project.edit("run/scoring/docs-x/q.1.json", "\"score\": 1.0", "\"score\": null");
    assert_eq!(
        build(&project, 1).cell("docs", "x")["metrics"]["correctness"]["possible"],
        json!({"low": 0.125, "high": 0.375})
    );
    assert!(project.read("reports/report.md").contains("0.12 to 0.38"));
}

#[test]
fn a_failure_that_was_given_a_score_is_still_a_failure() {
    let project = run_directory();
    project.edit("run/scoring/docs-x/q.3.json", "\"score\": 0.0", "\"score\": 1.0");
    let summary = build(&project, 0);
    assert_eq!(
        (&summary.cell("docs", "x")["metrics"]["correctness"]["mean"], summary.codes()),
        (&json!(0.375), vec!["failure-scored"])
    );
}

#[test]
fn a_competitor_with_no_model_blocks_until_the_config_names_it() {
    let project = run_directory();
    project.edit(MANIFEST, "adapter: fake\n  provider: acme\n  model: y\n", "adapter: fake\n");
    project.run(&["build", "run"]).exits(1).says("the competitor `docs-y` has no model");
    for naming in ["set = { model = 'y' }", "competitors = { docs-y = { model = 'y' } }"] {
        configure(&project, naming);
        assert_eq!(project.build(0).cell("docs", "y")["metrics"]["correctness"]["mean"], 0.5);
    }
}

#[test]
fn two_competitors_may_not_become_one_cell() {
    let project = run_directory();
    project.edit(MANIFEST, "- id: docs-x\n", "- id: docs-x\n  name: Plain\n");
    project.run(&["build", "run"]).exits(2).says("`plain-x` and `docs-x` would both be Plain with x");
    configure(&project, "competitors = { docs-x = { tool = 'docs' } }");
    project.build(0);
}

#[test]
fn a_config_overrides_the_tool_metric_and_baseline() {
    let project = run_directory();
    configure(&project, "fields = { tool = 'adapter' }\n[plan]\nbaseline = 'fake'\n[[metrics]]\nname = 'accuracy'");
    let summary = project.build(0);
    assert_eq!(summary.cell("fake", "x")["metrics"]["accuracy"]["mean"], 0.375);
    assert_eq!(summary.list("comparisons")[0]["a"]["tool"], "no_mcp_baseline");
}

#[test]
fn models_of_one_name_are_told_apart_by_provider() {
    let project = run_directory();
    project.edit(MANIFEST, "provider: acme\n  model: y", "provider: zeta\n  model: x");
    project.edit(MANIFEST, "- id: docs-y\n", "- id: docs-y\n  name: docs\n");
    configure(&project, "[[waivers]]\ncode = 'inconsistent-source'\nreason = 'The manifest was corrected.'");
    let summary = project.build(0);
    assert_eq!(
        json!([summary.cell("docs", "acme/x")["error_rate"], summary.cell("docs", "zeta/x")["error_rate"]]),
        json!([0.25, 0.0])
    );
}

#[test]
fn forbidding_terms_block_unless_waived_in_print() {
    let project = run_directory();
    project.edit(MANIFEST, "verdict: permitted", "verdict: forbidden-without-permission\n    permission: not-obtained");
    assert_eq!(build(&project, 1).codes(), ["terms-forbid"]);
    configure(&project, "[[waivers]]\ncode = 'terms-forbid'\ntool = 'docs'\nreason = 'Agreed by letter.'");
    project.build(0);
    assert!(project.read("reports/summary.md").contains("Agreed by letter."));
}

#[test]
fn the_model_matrix_marks_a_model_ineligible() {
    let project = run_directory();
    let family =
        |model: &str, rest: &str| format!("- provider: acme\n  model_id: {model}\n  headline_eligible: {rest}\n");
    project.write(
        "matrix.yml",
        format!(
            "model_families:\n{}{}",
            family("x", "true"),
            family("y", "false\n  headline_ineligibility_reason: A preview.")
        ),
    );
    configure(&project, "model_matrix = 'matrix.yml'");
    assert_eq!(project.build(0).codes(), ["ineligible-model"]);
    let page = project.read("reports/summary.md");
    assert!(page.contains("y supports no claim: A preview") && !page.contains("not checked"));
}

/// Two of three questions, twice over. `docs` scores 1, but reaches a cap once; `bare` scores 0.5.
fn agentic_directory() -> Project {
    let project = Project::new();
    project
        .write(MANIFEST, "competitors:\n- {id: docs, adapter: mcp-stdio}\n- {id: bare, adapter: none}\n- {id: idle}\n");
    let questions = ["q1", "q2", "q3"].map(|id| format!("- {{id: {id}, prompt: About {id}}}\n"));
    project.write("run/snapshots/corpus.yml", format!("questions:\n{}", questions.concat()));
    let mut cells = Vec::new();
    for (system, repeat) in [("docs", 2), ("docs", 1), ("bare", 1), ("bare", 2)] {
        for question in ["q2", "q1"] {
            let id = format!("{system}--fam--r{repeat}");
            let ids = json!({"competitor_id": id, "corpus_id": question, "tool_model_key": format!("{system}:acme/x")});
            let write = |kind: &str, more: Value| {
                project.write(&format!("run/{kind}/{id}/{question}.json"), merged(ids.clone(), more).to_string());
            };
            let capped = (system, repeat, question) == ("docs", 2, "q1");
            let error = capped.then(|| json!({"category": "cap_tool_timeout", "message": "Too long."}));
            let (status, score) =
                if capped { ("failed", 0.0) } else { ("succeeded", if system == "docs" { 1.0 } else { 0.5 }) };
            let asked = json!([{"role": "user", "content": format!("About {question}")}]);
            // The call that a run ended in has no outcome.
            let call = merged(json!({"tool": "look"}), if capped { json!({}) } else { json!({"is_error": false}) });
            let calls = Vec::from_iter((system == "docs").then_some(call));
            write(
                "transcripts",
                json!({"status": status, "error": error, "provider": "acme", "model_id": "x", "canonical_messages": asked, "tool_calls": calls}),
            );
            write("latency", json!({"status": status, "latency_ms": 100}));
            write("tokens", json!({"status": "placeholder"}));
            write("scoring", json!({"status": if capped { "failed" } else { "scored" }, "score": score}));
            error.into_iter().for_each(|error| write("failures", json!({"status": "failed", "error": error})));
            cells.push(merged(ids.clone(), json!({"system_id": system, "model_family_id": "fam", "repeat": repeat})));
        }
    }
    project.write("run/planned-cells.json", json!({"cells": cells}).to_string());
    project.write("run/environment.json", json!({"run_id": "made-up", "mode": "agentic"}).to_string());
    project.write("run/run-summary.json", json!({"status": "completed", "scored_cells": 8}).to_string());
    project.write(
        "run/scoring-rollups.json",
        json!({"by_tool_model_key": {"docs:acme/x": {"mean_score": 0.75}}}).to_string(),
    );
    project
}

#[test]
fn an_agentic_run_needs_no_config() {
    let project = agentic_directory();
    let summary = build(&project, 0);
    let cell = summary.cell("docs", "x");
    assert_eq!(json!([cell["metrics"]["correctness"]["mean"], cell["timeout_rate"]]), json!([0.75, 0.25]));
    assert_eq!(["calls", "failed_calls"].map(|name| cell["measures"][name]["total"].as_f64()), [Some(4.0), Some(1.0)]);
    assert!(!summary.codes().contains(&"inconsistent-source"));
    project.run(&["build", "run"]).says("baseline").says("2 of the corpus's 3 questions");

    project.edit("run/transcripts/bare--fam--r2/q1.json", "About q1", "About another");
    build(&project, 1).finding("prompt-changed");
    remove(&project, &["transcripts", "latency", "tokens", "scoring"], "bare--fam--r2");
    project.edit("run/run-summary.json", "completed", "aborted");
    let summary = build(&project, 1);
    summary.finding("unfinished-run");
    assert_eq!(summary.cell("bare", "x")["runs"]["missing"], 2);
}

#[test]
fn files_of_another_time_are_not_of_the_run() {
    let (early, late) = ("2026-01-05T09:00:00Z", "2026-02-05T09:00:00Z");
    for (file, key, time, code) in [
        ("run-summary", "completed_at", early, 1),
        ("scoring/docs-x/q.1", "scored_at", early, 1),
        ("latency/docs-x/q.1", "started_at", late, 1),
        ("scoring/docs-x/q.1", "scored_at", late, 0),
    ] {
        let project = run_directory();
        for (file, key, time) in [("transcripts/docs-x/q.1", "started_at", "2026-01-20T09:00:00Z"), (file, key, time)] {
            let path = format!("run/{file}.json");
            project.write(
                &path,
                merged(serde_json::from_str(&project.read(&path)).unwrap(), json!({key: time})).to_string(),
            );
        }
        project.run(&["build", "run"]).exits(code);
        assert_eq!(project.summary("reports").codes().contains(&"inconsistent-source"), code == 1, "{file}");
        if code == 1 {
            project.run(&["build", "run"]).says("[[waivers]]");
            let waiver = "[[waivers]]\ncode = 'inconsistent-source'\nreason = 'A clock was wrong.'";
            project.write("bench-report.toml", format!("[[sources]]\npath = 'run'\n{waiver}"));
            project.build(0);
        }
    }
}

#[test]
fn a_tools_conditions_go_with_its_claims_and_values_and_with_no_others() {
    let project = run_directory();
    let condition = "  eligibility: {status: conditional, conditions: [Pinned only by date.]}\n  terms_check:";
    project.write(MANIFEST, project.read(MANIFEST).replace("  terms_check:", condition));
    let claim = "[[claims]]\nid = 'c'\nkind = 'at-least'\ntool = 'docs'\nvalue = 0.001\nmodels = ['y']";
    project.write(
        "bench-report.toml",
        format!("methodology = 'M.md'\n[publish]\nfiles = ['README.md']\n[[sources]]\npath = 'run'\n{claim}"),
    );
    project.write("M.md", "How it was run.");
    let value = |tool: &str| format!("value figure=\"score\" tool=\"{tool}\" model=\"y\"");
    for (marker, has_it) in [("claim c".to_owned(), true), (value("docs"), true), (value("Plain"), false)] {
        project
            .write("README.md", format!("<!-- bench-report:{marker} -->\n<!-- /bench-report:{} -->\n", &marker[..5]));
        project.run(&["build"]).exits(0);
        let readme = project.read("README.md");
        assert_eq!(readme.contains("Pinned only by date"), has_it, "{readme}");
        assert!(!readme.contains("Terms:"), "{readme}");
    }
}

#[test]
fn unequal_limits_and_adjudicators_are_cautions_and_a_new_key_is_in_the_diff() {
    let (project, corpus) = (run_directory(), "run/snapshots/corpus.yml");
    let edit = |path: &str, from: &str, to: &str| project.write(path, project.read(path).replace(from, to));
    edit(MANIFEST, "  provider: acme\n", "  provider: acme\n  timeout_seconds: 30\n");
    edit(corpus, "  category:", "  answer_key: Blue.\n  category:");
    let graded = |id: &str, by: &str| {
        edit(&format!("run/scoring/{id}/q.1.json"), "\"score\":", &format!("\"adjudicator\": \"{by}\", \"score\":"))
    };
    graded("plain-x", "plover");
    graded("docs-y", "avocet");
    project.run(&["build", "run", "--out", "old"]).exits(0);
    assert!(project.summary("old").codes().is_empty());

    edit(MANIFEST, "fake\n  provider: acme\n  timeout_seconds: 30", "fake\n  provider: acme\n  timeout_seconds: 2");
    edit(corpus, "Blue.", "Any colour.");
    graded("docs-x", "avocet");
    let summary = build(&project, 0);
    assert!(summary.codes().contains(&"settings-differ") && summary.codes().contains(&"judge-changed"));
    project.run(&["diff", "old", "reports"]).says("answer_key").says("timeout_seconds");
}

#[test]
fn a_tool_that_ran_as_the_baseline_with_one_model_blocks() {
    let project = run_directory();
    project.write(MANIFEST, project.read(MANIFEST).replacen("adapter: fake", "adapter: no-mcp-baseline", 1));
    build(&project, 1).finding("inconsistent-source");
}
