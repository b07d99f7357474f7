//! Copies and retries among runs that are numbered within each prompt.

use serde_json::{Value, json};

use crate::support::{Project, Summary, merged, plan, run};

/// One run of each of five prompts. The first `passed` of them pass.
fn batch(passed: usize, more: impl Fn(usize) -> Value) -> Vec<Value> {
    (1..=5).map(|prompt| merged(run("t", "m", prompt, json!({"score": prompt <= passed})), more(prompt))).collect()
}

fn folder(config: &str, files: &[&[Value]]) -> Project {
    let project = Project::new();
    project
        .write("bench-report.toml", format!("{config}\n[[sources]]\npath = 'runs'\nnumber_repeats = 'per-prompt'\n"));
    files.iter().zip(1..).for_each(|(records, name)| project.write_lines(&format!("runs/{name}.jsonl"), records));
    project
}

fn mean_and_repeats(summary: &Summary) -> Value {
    let score = &summary.cell("t", "m")["metrics"]["score"];
    json!([score["mean"], summary.cell("t", "m")["repeats"]])
}

#[test]
fn a_copy_with_the_same_latencies_counts_once() {
    let [first, second] = [(5, 100), (1, 200)].map(|(passed, took)| batch(passed, |n| json!({"latency_ms": took + n})));
    let twice = [&first[..], &first].concat();
    for files in [&[&first[..], &first, &second][..], &[&twice, &second]] {
        let project = folder("", files);
        let summary = project.build(0);
        assert_eq!(mean_and_repeats(&summary), json!([0.6, 2]));
        assert!(project.read("reports/summary.md").contains("5 duplicated records counted once"));
        project.run(&["build", "--slim", "--out", "reports"]).exits(0);
        project.run(&["report", "reports"]).exits(0).says("0.60");
    }
    let dated = batch(5, |n| json!({"latency_ms": n, "started_at": "2026-03-01T09:00:00Z"}));
    assert_eq!(mean_and_repeats(&folder("", &[&dated, &dated[..1]]).build(0)), json!([1.0, 1]));
    let summary = folder(&plan(&["t"], &["m"], 5, 2), &[&first, &first]).build(1);
    assert_eq!(summary.codes(), ["missing-run", "duplicate-record"]);
}

#[test]
fn a_copy_with_no_latencies_is_a_caution_and_blocks_where_the_mean_depends_on_it() {
    let [first, second] = [5, 2].map(|passed| batch(passed, |n| json!({"output": format!("{passed} of {n}")})));
    let project = folder(&plan(&["t"], &["m"], 5, 2), &[&first, &first]);
    assert_eq!(project.build(0).codes(), ["copied-repeat"]);
    assert!(project.read("reports/summary.md").contains("its whole file may be a copy"));
    project.run(&["diff", ".", ".", "--these-prompts"]).exits(2).says("may be copies");
    let claim = "[[claims]]\nid = 'c'\nkind = 'at-least'\ntool = 't'\nvalue = 0.1\nscope = 'these-prompts'";
    project.append("bench-report.toml", claim);
    project.edit("bench-report.toml", "[plan]", "methodology = 'METHOD.md'\n[plan]");
    project.edit("bench-report.toml", r#"["t"]"#, "[{ id = 't', version = '1' }]");
    project.write("METHOD.md", "Made up.");
    project.run(&["build"]).exits(1).says("the repeats of t with m may be copies");

    let project = folder(&plan(&["t"], &["m"], 5, 3), &[&first, &first, &second]);
    assert_eq!(project.build(1).finding("copied-repeat")["severity"], "error");
    project.append("bench-report.toml", "[[waivers]]\ncode = 'copied-repeat'\nreason = 'Run apart.'");
    assert_eq!(mean_and_repeats(&project.build(0)), json!([0.8, 3]));
    assert_eq!(folder(&plan(&["t"], &["m"], 5, 2), &[&first, &second]).build(0).codes(), [""; 0]);
}

#[test]
fn a_run_past_the_planned_repeats_replaces_a_failure() {
    for label in [|_: &str| Value::Null, |name: &str| json!(name)] {
        let attempts = [("a", "ok"), ("b", "error"), ("c", "ok")].map(|(name, status)| {
            let score = (status == "ok").then_some(1);
            run("t", "m", 1, json!({"repeat": label(name), "status": status, "score": score}))
        });
        let with = |config: &str| {
            Project::with(config, "number_repeats = 'per-prompt'\nretries = 'replace-failed'", &attempts)
        };
        let summary = with(&plan(&["t"], &["m"], 1, 2)).build(0);
        assert_eq!(
            (mean_and_repeats(&summary), &summary.cell("t", "m")["retries_replaced"]),
            (json!([1.0, 2]), &json!(1))
        );
        assert_eq!(with(&plan(&["t"], &["m"], 1, 3)).build(0).cell("t", "m")["retries_replaced"], 0);
        assert!(with("").build(1).finding("ambiguous-record")["remedy"].as_str().unwrap().contains("repeats = N"));
    }
}

/// `t` always passes and costs a third of what `base` does, which always fails.
fn claimed(claim: &str, source: &str, repeats: u32) -> Project {
    let project = Project::new();
    let plan = plan(&["base", "t"], &["m"], 20, repeats).replace(r#""t""#, "{ id = 't', version = '1' }");
    let config = format!(
        "methodology = 'M.md'\n[publish]\nfiles = ['README.md']\n{plan}baseline = 'base'\n\
         [[claims]]\nid = 'c'\ntool = 't'\n{claim}\n[[sources]]\n{source}"
    );
    project.write("bench-report.toml", config);
    project.write("M.md", "Made up.");
    project.write("README.md", "<!-- bench-report:claim c -->\n<!-- /bench-report:claim -->\n");
    project
}

fn rivals() -> Vec<Value> {
    let one = |tool, n, score, cost| {
        run(tool, "m", n, json!({"score": score, "cost_usd": cost, "output": format!("{tool} {n}")}))
    };
    (1..=20).flat_map(|n| [one("base", n, 0, 0.3), one("t", n, 1, 0.1)]).collect()
}

#[test]
fn a_claim_carries_the_caution_for_a_file_copied_as_another_repeat() {
    let project = claimed("kind = 'better'", "path = 'runs/{repeat}.jsonl'", 2);
    ["runs/1.jsonl", "runs/2.jsonl"].iter().for_each(|name| project.write_lines(name, &rivals()));
    project.build(0);
    assert!(project.read("README.md").contains("its whole file may be a copy"));
    project.edit("runs/2.jsonl", "t 20", "t 21");
    assert!(!project.build(0).codes().contains(&"copied-repeat"));
}

#[test]
fn a_claim_carries_the_caution_for_attempts_that_were_counted_once() {
    let project = claimed("kind = 'less'\nmeasure = 'cost_usd'", "path = 'r.jsonl'\nretries = 'replace-failed'", 1);
    let failed = run("t", "m", 1, json!({"status": "error", "cost_usd": 0.1}));
    project.write_lines("r.jsonl", &[vec![failed; 3], rivals()].concat());
    project.build(0);
    assert!(project.read("README.md").contains("2 duplicated records counted once"));
}

#[test]
fn a_claim_carries_the_caution_for_a_file_copied_under_another_tools_name() {
    type Fields = fn(usize) -> Value;
    let timed: Fields = |n| json!({"output": "Yes", "latency_ms": 100 + n});
    let worded: Fields = |n| json!({"output": format!("Answer {n}")});
    let chosen: Fields = |n| json!({"output": (["A", "B", "C", "D"][n % 4])});
    let cases: [(Fields, Fields, bool); 6] = [
        (timed, timed, true),
        (worded, worded, true),
        (timed, |n| json!({"output": "Yes", "latency_ms": if n > 10 { 100 + n } else { 200 + n } + n / 20}), false),
        (worded, |n| json!({"output": format!("Retort {n}")}), false),
        (chosen, chosen, false),
        // Only the second of its files is a copy.
        (timed, |n| json!({"output": "Yes", "latency_ms": if n > 10 { 100 + n } else { 200 + n }}), true),
    ];
    for (index, (theirs, ours, is_copy)) in cases.into_iter().enumerate() {
        let project = claimed("kind = 'not-worse'\nmargin = 0.5", "path = 'runs/{tool}/*.jsonl'", 1);
        for (tool, fields) in [("base", theirs), ("t", ours)] {
            let one = |n| merged(json!({"model": "m", "prompt_id": format!("q{n}"), "score": n % 2}), fields(n));
            for (name, prompts) in [("a", 1..=10), ("b", 11..=20)] {
                project.write_lines(&format!("runs/{tool}/{name}.jsonl"), &Vec::from_iter(prompts.map(one)));
            }
        }
        let summary = project.build(0);
        assert_eq!(project.read("README.md").contains("may be a copy: t with m and base with m"), is_copy, "{index}");
        project.run(&["check"]).exits(0);
        project.run(&["build", "--slim"]).exits(0);
        project.run(&["report", "reports"]).exits(0);
        assert_eq!(project.summary("reports").codes(), summary.codes());
    }
}

#[test]
fn a_repeat_with_anothers_every_latency_may_be_a_copy() {
    for (last, codes) in [(500, &["copied-repeat"][..]), (501, &[])] {
        let took = |prompt: usize, repeat: u32| if (prompt, repeat) == (5, 2) { last } else { 100 * prompt };
        let of_repeat = |repeat| {
            (1..=5).map(move |n| {
                run("t", "m", n, json!({"repeat": repeat, "score": repeat - 1, "latency_ms": took(n, repeat)}))
            })
        };
        let records = Vec::from_iter([1, 2].into_iter().flat_map(of_repeat));
        assert_eq!(Project::with(&plan(&["t"], &["m"], 5, 2), "", &records).build(0).codes(), codes);
    }
}

#[test]
fn a_retry_that_was_skipped_replaces_nothing() {
    let records = ["error", "skipped"].map(|status| run("t", "m", 1, json!({"status": status, "score": null})));
    let summary = Project::with(&plan(&["t"], &["m"], 1, 1), "retries = 'replace-failed'", &records).build(0);
    let cell = summary.cell("t", "m");
    assert_eq!(json!([cell["error_rate"], cell["retries_replaced"]]), json!([1.0, 0]));
}

#[test]
fn judgments_that_alone_count_from_0_are_told_how_to_meet_their_runs() {
    let with = |source: &str| {
        let judged = [0, 1].map(|n| run("t", "m", 1, json!({"type": "judgment", "repeat": n, "score": n})));
        let project = Project::with(&plan(&["t"], &["m"], 1, 2), source, &judged);
        project.write_lines("own.jsonl", &[1, 2].map(|n| run("t", "m", 1, json!({"repeat": n}))));
        project.append("bench-report.toml", "\n[[sources]]\npath = 'own.jsonl'\n");
        project
    };
    let summary = with("").build(1);
    let line = summary.finding("invalid-record")["remedy"].as_str().unwrap().rsplit_once(": ").unwrap().1;
    assert_eq!(with(line).build(0).cell("t", "m")["metrics"]["score"]["mean"], 0.5);
}
