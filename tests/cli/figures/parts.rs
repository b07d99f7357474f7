//! What is said beside a part of the prompts belongs to that part, and no failure is lost on the way.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

/// `b` against the baseline `a`, on 50 prompts of which the first 10 are `live`.
fn of_runs(more: &str, each: impl Fn(&str, usize) -> Value) -> Project {
    let one = |(tool, n): (&str, usize)| {
        let usual = json!({"tool_version": "1", "category": if n <= 10 { "live" } else { "api" }, "score": 1, "output": "Paris"});
        run(tool, "m", n, merged(usual, each(tool, n)))
    };
    let slots = ["a", "b"].into_iter().flat_map(|tool| (1..=50).map(move |n| (tool, n)));
    let config =
        format!("methodology = 'https://example.org/m'\n{}baseline = 'a'\n{more}", plan(&["a", "b"], &["m"], 50, 1));
    Project::with(&config, "", &Vec::from_iter(slots.map(one)))
}

const LIVE: &str = "[[claims]]\nid = 'c'\nkind = 'better'\ntool = 'b'\ncategory = 'live'\n";

#[test]
fn a_claim_on_a_category_tells_of_what_fills_that_category() {
    for (fault, told) in [
        (json!({"score": 0, "output": ""}), "the answers in live are empty"),
        (
            json!({"score": 0, "tool_calls": [{"name": "search", "is_error": true}]}),
            "failed in 10 of 10 answers in live",
        ),
    ] {
        let sound = json!({"tool_calls": [{"name": "search", "is_error": false}]});
        let project = of_runs(LIVE, |tool, n| if tool == "a" && n <= 10 { fault.clone() } else { sound.clone() });
        let claim = project.build(0).list("claims")[0].to_string();
        assert!(claim.contains(told), "{claim}");
        assert!(!project.read("reports/summary.md").contains(told));
        assert!(project.read("reports/charts/categories.svg").contains(told));
    }
}

#[test]
fn a_tool_whose_every_answer_is_empty_is_told_unless_it_earns_something() {
    for (score, told) in [(0, true), (1, false)] {
        let project = of_runs("", |tool, n| {
            if tool == "a" { json!({"output": "", "score": if n == 1 { score } else { 0 }}) } else { json!({}) }
        });
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("answers are empty"), told);
    }
}

#[test]
fn a_baseline_that_failed_in_one_category_is_told_in_its_column_and_in_the_charts() {
    let table = "[publish]\nfiles = ['README.md']\n[[tables]]\nid = 't'\ncolumns = [{ figure = 'difference', by = 'category' }]\n";
    let project =
        of_runs(
            table,
            |tool, n| if tool == "a" && n <= 10 { json!({"status": "timeout", "score": 0}) } else { json!({}) },
        );
    project.write("README.md", "<!-- bench-report:table t -->\n<!-- /bench-report:table -->\n");
    project.build(0);
    assert!(project.read("README.md").contains("baseline, 100% failed"));
    assert!(project.read("reports/charts/categories.svg").contains("100% for a with m in live"));
    assert!(project.read("reports/charts/differences.svg").contains("20% for a with m"));
}

#[test]
fn a_chart_gives_the_failures_of_a_tool_that_records_only_errors() {
    let failed = json!({"status": "error", "error": "401 Unauthorized", "score": null, "output": null});
    let project = of_runs("", |tool, _| if tool == "a" { failed.clone() } else { json!({}) });
    project.build(0);
    assert!(project.read("reports/charts/scores.svg").contains("baseline; failed: 100%"));
}

#[test]
fn a_diff_counts_the_cache_among_the_prompts_that_it_compares() {
    let of = |prompts: usize| {
        let runs = (1..=prompts).map(|n| run("t", "m", n, json!({"score": 1, "cost_usd": 0.01, "cached": n > 10})));
        Project::with(&plan(&["t"], &["m"], prompts, 1), "", &Vec::from_iter(runs))
    };
    let (old, new) = (of(10), of(15));
    let old = old.path("bench-report.toml");
    let diff =
        ["diff", old.to_str().unwrap(), "bench-report.toml", "--common-prompts", "--max-increase", "cost_usd=20%"];
    assert!(!new.run(&diff).exits(0).stdout.contains("new with 5"));
}

#[test]
fn the_job_summary_says_what_its_figures_leave_out() {
    let project = of_runs("[[exclusions]]\ncategory = 'live'\nreason = 'The site moved'\n", |_, _| json!({}));
    let mut check = project.command(&["check", "--format", "github"]);
    assert!(check.env("GITHUB_STEP_SUMMARY", project.path("job.md")).output().unwrap().status.success());
    assert!(project.read("job.md").contains("The site moved"));
}

#[test]
fn a_preference_in_one_category_tells_that_its_order_was_not_balanced() {
    let claims = "[[claims]]\nid = 'p'\nkind = 'preferred'\ntool = 'b'\ncategory = 'live'\n[[sources]]\npath = 'verdicts.jsonl'\n";
    for (b_first, told) in [(10, true), (5, false)] {
        let project = of_runs(&format!("{LIVE}{claims}"), |tool, n| json!({"score": u8::from(tool == "b" || n > 10)}));
        let verdict = |n: usize| {
            let [a, b] = if n <= b_first || n > 35 { ["b", "a"] } else { ["a", "b"] };
            let choice = if a == "b" { "A" } else { "B" };
            json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": a, "b": b, "preferences": choice})
        };
        project.write_lines("verdicts.jsonl", &Vec::from_iter((1..=50).map(verdict)));
        let summary = project.build(0);
        let says = |claim: usize| {
            summary.list("claims")[claim].to_string().contains("b before a in 10 of 10 verdicts in live")
        };
        assert_eq!([says(0), says(1)], [false, told]);
    }
}

#[test]
fn a_category_that_is_not_the_plans_is_told_beside_the_figures_by_category() {
    let whole = "[[claims]]\nid = 'all'\nkind = 'better'\ntool = 'b'\n";
    let project =
        of_runs(&format!("{LIVE}{whole}"), |tool, _| json!({"score": u8::from(tool == "b"), "category": "live"}));
    for n in 1..=50 {
        let category = if n <= 10 { "live" } else { "api" };
        project.edit("bench-report.toml", &format!("\"q{n}\""), &format!("{{ id = 'q{n}', category = '{category}' }}"));
    }
    let summary = project.build(0);
    let says = |claim: usize| summary.list("claims")[claim].to_string().contains("category is not the plan's");
    assert_eq!([says(0), says(1)], [true, false]);
    assert!(project.read("reports/charts/categories.svg").contains("category-mismatch"));
}

#[test]
fn an_exclusion_as_not_run_is_told_once_it_has_runs() {
    for (reason, told) in [("Not run.", true), ("A pilot.", false)] {
        let project = of_runs(&format!("[[exclusions]]\ntool = 'b'\nreason = '{reason}'\n"), |_, _| json!({}));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("but it has runs"), told);
    }
}

#[test]
fn an_exclusion_in_another_spelling_says_what_still_counts() {
    for (what, told) in
        [("tool = 'B'", true), ("category = 'Live'", true), ("prompt = '7'", true), ("prompt = 'q99'", false)]
    {
        let project = of_runs(&format!("[[exclusions]]\n{what}\nreason = 'Leaked.'\n"), |_, _| json!({}));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("still counts"), told, "{what}");
    }
}

#[test]
fn skipped_runs_were_not_run() {
    let skipped = json!({"status": "skipped", "score": null, "output": null});
    let project = of_runs("[[exclusions]]\ntool = 'b'\nreason = 'Not run.'\n", |tool, _| {
        if tool == "b" { skipped.clone() } else { json!({}) }
    });
    assert!(!project.build(0).codes().contains(&"unused-exclusion"));
}

#[test]
fn an_error_in_another_object_than_the_mapped_one_is_told() {
    for (error, told) in [(json!("The server exited"), true), (json!(null), false)] {
        let runs =
            [1, 2].map(|n| run("a", "m", n, json!({"status": "completed", "score": 0, "agent": {"error": error}})));
        let project = Project::with("", "fields = { error = 'result.error' }\n", &runs);
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("and not from their"), told);
    }
}

#[test]
fn a_part_keeps_every_caution_of_its_own() {
    let table =
        "[publish]\nfiles = ['README.md']\n[[tables]]\nid = 't'\ncolumns = [{ figure = 'score', by = 'category' }]\n";
    let claim = "[[claims]]\nid = 'c'\nkind = 'at-least'\ntool = 'b'\nvalue = 0\ncategory = 'live'\n";
    let project = of_runs(&format!("{claim}{table}"), |tool, n| {
        let lost = n <= if tool == "a" { 5 } else { 4 };
        let calls = json!([{"name": "search", "is_error": lost}]);
        if lost { json!({"score": 0, "output": "", "tool_calls": calls}) } else { json!({"tool_calls": calls}) }
    });
    project.write("README.md", "<!-- bench-report:table t -->\n<!-- /bench-report:table -->\n");
    project.run(&["build"]);
    let readme = project.read("README.md");
    for told in ["5 of 10 answers in live", "4 of 10 answers in live", "the answers in live are empty"] {
        assert!(readme.contains(told), "{readme}");
    }
}
