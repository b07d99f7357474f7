//! Other people's published tables, as checked blocks.

use super::{assert_has, built, pair};
use crate::support::{Project, shared};

/// Each of `rows` holds the published figures of one row, in the published order.
fn assert_gives(name: &str, source: &str, table: &str, rows: &[&[&str]]) {
    assert!(table.lines().count() < 15);
    let project = Project::copy_of(&shared(&format!("data/{name}")));
    project.write("bench-report.toml", source);
    project.run(&["build"]).exits(0);
    let summary = project.summary("reports");
    let ids = |key: &str| {
        let mut ids = Vec::from_iter(summary.list("cells").iter().map(|cell| cell[key].to_string()));
        ids.sort();
        ids.dedup();
        ids.join(", ")
    };
    let prompts = project.query("SELECT DISTINCT prompt_id FROM results ORDER BY prompt_id");
    let prompts = Vec::from_iter(prompts.iter().map(|row| row["prompt_id"].to_string())).join(", ");
    let plan = format!("[plan]\ntools = [{}]\nmodels = [{}]\nprompts = [{prompts}]\n", ids("tool"), ids("model"));
    let head = "methodology = \"SOURCE.md\"\npublish = { files = [\"README.md\"] }\n\
        waivers = [{ code = \"missing-version\", reason = \"None was published\" }]\n";
    project.write("bench-report.toml", format!("{head}{}\n{table}", source.replace("[plan]\n", &plan)));
    let readme = built(&project, &pair("table main"), 0);
    let shown = Vec::from_iter(readme.lines().filter(|line| line.starts_with("| ")).skip(2));
    assert!(shown.len() >= rows.len());
    shown.iter().zip(rows).for_each(|(shown, published)| assert_has(shown, published));
    project.run(&["check"]).exits(0);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn axi() {
    let source = r#"measures = [{ name = "input_tokens" }, { name = "output_tokens" }, { name = "turns", field = "turn_count" }]
        [plan]
        repeats = 5
        [[sources]]
        path = "report.csv"
        fields = { tool = "condition", prompt_id = "task", repeat = "run", score = "success", latency_s = "wall_clock_seconds", cost_usd = "total_cost_usd" }"#;
    let table = r#"[[tables]]
        id = "main"
        columns = [
          { figure = "score", label = "Success" },
          { figure = "input_tokens.mean", label = "Avg input tokens" },
          { figure = "output_tokens.mean", label = "Avg output tokens" },
          { figure = "cost_usd.mean", label = "Avg cost" },
          { figure = "cost_usd.total", label = "Total cost" },
          { figure = "latency_ms.mean", label = "Avg duration" },
          { figure = "turns.mean", label = "Avg turns", digits = 1 },
        ]
        sort = "cost_usd.mean"
        percent = true"#;
    let rows: [&[&str]; 3] = [
        // A run that was stopped after five minutes records no turns.
        &["| agent-browser-axi | 100% (", r"| 155,244 | 661 | \$0.1479 | \$11.83 | 24.5 s | 4.6, with 1 answer"],
        // One of its runs has a cost of 0.
        &[
            "| pinchtab | 86% (",
            r"| 197,451 | 978 | \$0.1589, with 1 answer",
            r"| \$12.72, ",
            "as 0 | 50.1 s | 5.9, with 6 answers",
        ],
        &["| agent-browser | 100% (", r"| 210,635 | 796 | \$0.1619 | \$12.95 | 24.6 s | 6.3 |"],
    ];
    assert_gives("axi", source, table, &rows);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn baseten() {
    let source = r#"[plan]
        repeats = 4
        tags = ["group"]
        [[sources]]
        path = "stats.jsonl"
        jq = '.group = if .eval_id == 5 then "integrate" else ["author", "operate", "overview", "debug", "tune", "integrate"][.eval_id / 10 | floor] end'
        fields = { tool = "mode", prompt_id = "eval_id", repeat = "run", score = "pass_rate", latency_s = "wall_s" }"#;
    let table = r#"[[tables]]
        id = "main"
        columns = [
          { figure = "score", label = "Pass rate" },
          { figure = "latency_ms.mean", label = "Time", digits = 0 },
          { figure = "cost_usd.mean", label = "Cost", digits = 2 },
        ]
        by = "group""#;
    let rows: [&[&str]; 5] = [
        &["| s0b0d0 | 0.89 (", r"| 107 s | \$0.56 |", "| 0.75 ("],
        &["| s0b0d1 | 0.85 (", r"| 110 s | \$0.66 |", "| 0.94 ("],
        &["| s0b1d1 | 0.91 (", r"| 99 s | \$0.54 |", "| 0.88 ("],
        &["| s1b0d1 | 0.87 (", r"| 136 s | \$0.73 |", "| 0.69 ("],
        &["| s1b1d1 | 0.97 (", r"| 99 s | \$0.55 |", "| 1.00 ("],
    ];
    assert_gives("baseten", source, table, &rows);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn toon() {
    let source = r#"exclusions = [{ tool = "csv", reason = "It can hold only the flat data sets" }]
        [plan]
        repeats = 1
        [[sources]]
        path = "models/*"
        format = "json"
        fields = { tool = "format", prompt_id = "questionId", score = "isCorrect" }"#;
    let table = r#"[[tables]]
        id = "main"
        columns = ["rank", { figure = "score", label = "Accuracy" }, "passed"]
        sort = "-score"
        percent = true"#;
    let rows: [&[&str]; 8] = [
        &["claude-haiku", "| toon | 65.6% (", "| 160/244 |"],
        &["| json-pretty | 63.5% (", "| 155/244 |"],
        &["| xml | 62.3% (", "| 152/244 |"],
        &["| yaml | 62.3% (", "| 152/244 |"],
        &["| json-compact | 61.9% (", "| 151/244 |"],
        &["gpt-5.4-nano", "| xml | 59.4% (", "| 145/244 |"],
        &["| json-pretty | 57.4% (", "| 140/244 |"],
        &["| toon | 57.0% (", "| 139/244 |"],
    ];
    assert_gives("toon", source, table, &rows);
}
