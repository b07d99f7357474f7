//! Stored tables open in later releases, and in other engines.

use std::process::Command;

use serde_json::{Value, json};

use crate::outputs::strip_publishing;
use crate::support::{Project, Ran, merged, plan, repository, run};

/// Later releases may add keys, but what was said must still be said.
#[track_caller]
fn assert_still_holds(then: &Value, now: &Value, path: &str) {
    match then {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, value)| assert_still_holds(value, &now[key], &format!("{path}.{key}")))
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), now.as_array().map(Vec::len), "{path}");
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| assert_still_holds(item, &now[index], &format!("{path}[{index}]")));
        }
        _ => assert_eq!(then, now, "{path}"),
    }
}

#[test]
fn version_1_tables_still_open_and_give_the_same_figures() {
    let project = Project::new();
    project.copy(&repository("tests/format-1/reports"), "reports");
    let then = project.summary("reports");
    // One of its runs has a score of its own among the judge's, which that release let through.
    project.run(&["report"]).exits(1).says("error[mixed-scorers]");
    let now = project.summary("reports");
    // One run has no cost, which that release did not warn of.
    let codes = Vec::from_iter(now.codes().into_iter().filter(|code| *code != "partial-figure"));
    assert_eq!(codes, [&["mixed-scorers", "claim-not-supported"][..], &then.codes()].concat());
    for (key, value) in then.0.as_object().unwrap() {
        if !["publishable", "claims", "findings"].contains(&key.as_str()) {
            assert_still_holds(value, &now.0[key], key);
        }
    }
    for table in project.path("reports/tables").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = table.file_stem().unwrap().to_str().unwrap();
        // Text that cannot be read always blocks, so a publishable set has none.
        assert_eq!(project.query(&format!("SELECT * FROM {name}")).is_empty(), name == "rejected", "{name}");
    }
    project.run(&["query", "SELECT * FROM figures", "--from", "reports"]).exits(2).says("wrote no `figures` table");
}

#[test]
fn values_come_back_whole_across_pages_and_full_dictionaries() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut text = |most: usize| match rng.usize(..8) {
        0 => None,
        _ => Some(String::from_iter((0..rng.usize(1..most)).map(|_| rng.lowercase()))),
    };
    // Each half has over a mebibyte of distinct `harness` labels, which is more than a dictionary takes.
    let values = (1..=600).map(|n| {
        let output = if n % 50 == 0 { Some(String::new()) } else { text(if n == 300 { 900_000 } else { 4000 }) };
        json!({"output": output, "harness": text(12_000), "tokens": (n > 400).then_some(f64::from(n)), "cold": n > 1})
    });
    let values: Vec<Value> = values.collect();
    let records = values.iter().zip(1..).map(|(more, n)| merged(run("t", "m", n, more.clone()), json!({"score": 1})));
    let project = Project::with("", "", &Vec::from_iter(records));
    project.run(&["ingest"]);
    let sql =
        "SELECT output, harness, tokens, cold FROM runs r JOIN outputs o ON r.record_id = o.record_id ORDER BY line";
    assert!(project.query(sql) == values);
}

#[test]
fn rows_keep_their_runs_across_row_groups() {
    // Two metrics of 9,000 runs of two tools fill more than one group, which ends within a prompt's repeats.
    let record = |n: usize| {
        let more = json!({"repeat": n % 3 + 1, "scores": {"x": n % 2, "y": 1}, "cost_usd": n, "half": n / 3 % 2});
        run(["a", "b"][n / 9000], "m", n % 9000 / 3, more)
    };
    let project = Project::with("[plan]\ntags = ['half']", "", &Vec::from_iter((0..18_000).map(record)));
    project.run(&["ingest"]).exits(0);
    let sql = "SELECT count(*) AS n FROM results r JOIN runs u USING (record_id, tool, prompt_id, repeat, cost_usd) \
        WHERE r.score = if(r.metric = 'x', cost_usd % 2, 1) AND CAST(r.half AS INT) = u.half";
    assert_eq!(project.query(sql), [json!({"n": 36_000})]);
}

#[test]
fn figures_and_comparisons_hold_what_the_summary_publishes() {
    let project = Project::copy_of(&repository("benchmark/search"));
    strip_publishing(&project);
    let summary = project.build(0);
    let scores = project.query("SELECT * FROM figures WHERE kind = 'score' AND tag IS NULL");
    assert!(scores.len() > summary.list("cells").len());
    for row in &scores {
        let cell = summary.cell(row["tool"].as_str().unwrap(), row["model"].as_str().unwrap());
        let published = &cell["metrics"][row["measure"].as_str().unwrap()];
        for key in ["mean", "low", "high", "stderr", "median", "prompts"] {
            assert_eq!(row[key].as_f64().unwrap(), published[key].as_f64().unwrap(), "{key}");
        }
        assert_eq!((&row["publishable"], &row["error_rate"]), (&json!(true), &cell["error_rate"]));
    }
    for (list, kind) in [("comparisons", "difference"), ("pairwise", "win_rate")] {
        let rows = project.query(&format!("SELECT * FROM comparisons WHERE kind = '{kind}'"));
        assert!(!rows.is_empty() && rows.len() == summary.list(list).len());
        for (row, published) in rows.iter().zip(summary.list(list)) {
            assert_eq!(
                ["a_tool", "b_tool", "value", "measure", "estimate"].map(|key| &row[key]),
                [
                    &published["a"]["tool"],
                    &published["b"]["tool"],
                    &published["category"],
                    &published["metric"],
                    &published[kind]
                ]
            );
            for key in ["low", "high", "p", "p_adjusted", "favours", "wins"] {
                assert_eq!(row[key], published[key], "{key}");
            }
        }
    }
}

#[test]
fn the_figures_of_a_blocked_build_are_marked_and_a_gap_has_no_mean() {
    let records = [("a", 1, 1, "x"), ("a", 2, 0, "y"), ("b", 1, 1, "x")]
        .map(|(tool, n, score, level)| run(tool, "m", n, json!({"score": score, "level": level, "cost_usd": n})));
    let project = Project::with("[plan]\ntags = ['level']", "", &records);
    project.build(1);
    let sql = "SELECT concat_ws(' ', tool, tag, value, measure, mean, total, publishable) AS row FROM figures \
        WHERE value IS DISTINCT FROM 'x'";
    let expected = [
        "a score 0.5 false",
        "a cost_usd 1.5 3.0 false",
        "a level y score 0.0 false",
        "a level y cost_usd 2.0 2.0 false",
        "b score false",
        "b cost_usd false",
        "b level y score false",
        "b level y cost_usd false",
    ];
    assert_eq!(project.query(sql), expected.map(|row| json!({"row": row})));
    let ran = project.run(&["query", "SELECT tool, mean FROM figures", "--format", "latex"]).exits(0);
    assert!(ran.stdout.contains("Draft: this build is not publishable.") && ran.stderr.contains("not publishable"));
}

#[test]
fn latex_aligns_numbers_and_keeps_text_as_text() {
    let project = Project::with("", "", &[run("t", "m", 1, json!({"score": 1}))]);
    project.build(0);
    let sql = r"SELECT * FROM (VALUES ('[a]_b & 5% \input{x}', 0.5, 2 / 3, 7), ('*$#--<~^', -12.25, 1 / 3e6, NULL))
        AS t(my_name, rounded, p, n)";
    let expected = r"% Needs \usepackage{booktabs}.
\begin{tabular}{lrrr}
\toprule
my\_name & rounded & p & n \\
\midrule
{[}a]\_b \& 5\% \textbackslash{}input\{x\} & $0.50$ & $0.6667$ & $7$ \\
{*}\$\#-{}-\textless{}\textasciitilde{}\textasciicircum{} & $-12.25$ & $3.3 \times 10^{-7}$ & -- \\
\bottomrule
\end{tabular}
";
    assert_eq!(project.run(&["query", sql, "--format", "latex"]).exits(0).stdout, expected);
}

pub fn python() -> Command {
    Command::new(std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into()))
}

#[test]
#[ignore = "needs Python with perf/requirements.txt; set PYTHON to choose it"]
fn the_tables_open_in_duckdb_polars_and_pyarrow() {
    let project = Project::copy_of(&repository("benchmark/search"));
    strip_publishing(&project);
    project.build(0);
    Ran::of(python().arg(repository("perf/engines.py")).arg(project.path("")))
        .exits(0)
        .says("20 tables, 3 engines, 10 equal means");
}

#[test]
#[ignore = "needs Python with perf/requirements.txt; set PYTHON to choose it"]
fn the_speed_comparison_runs_and_its_peers_agree() {
    let work = Project::new();
    let mut command = python();
    command.arg(repository("perf/compare.py")).args([
        "--binary",
        crate::support::BINARY,
        "--prompts",
        "100",
        "--rounds",
        "1",
        "--work",
    ]);
    Ran::of(command.arg(work.path(""))).exits(0).says("10,000 runs");
}

#[test]
fn counting_rows_over_several_metrics_gets_a_warning() {
    let project = Project::copy_of(&repository("benchmark/search"));
    strip_publishing(&project);
    project.build(0);
    for (sql, warns) in [
        ("SELECT count(*) FROM results WHERE outcome = 'ok'", true),
        ("SELECT outcome, count(*) FROM pairs GROUP BY outcome", true),
        ("SELECT count(DISTINCT prompt_id) FROM results", false),
        ("SELECT count(*) FROM runs WHERE prompt_id IN (SELECT prompt_id FROM results WHERE score = 0)", false),
        ("SELECT metric, count(*) FROM pairs GROUP BY metric", false),
    ] {
        assert_eq!(
            project.run(&["query", sql, "--from", "reports"]).exits(0).stderr.contains("metric"),
            warns,
            "{sql}"
        );
    }
}

#[test]
fn texts_of_several_batches_stay_with_their_runs() {
    let answer = |n: usize| format!("{n:04}").repeat(500);
    let of = |n: usize| match n % 250 {
        0 => json!({"status": "error", "error": format!("Error {n}")}),
        _ => json!({"score": 1, "output": answer(n)}),
    };
    let project =
        Project::with(&plan(&["t"], &["m"], 600, 1), "", &Vec::from_iter((1..=600).map(|n| run("t", "m", n, of(n)))));
    project.build(0);
    let stored = project.query("SELECT output, error FROM outputs ORDER BY record_id");
    assert_eq!(stored, Vec::from_iter((1..=600).map(|n| json!({"output": of(n)["output"], "error": of(n)["error"]}))));
}
