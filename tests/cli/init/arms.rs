//! What makes a tool, and what `init` says where the runs do not fill a grid.

use serde_json::{Value, json};

use super::{CONFIG, assert_means, confirm, initialised, lines, of_runs};
use crate::support::{Project, run};

fn of_files(files: &[(String, Value)]) -> Project {
    initialised(&Vec::from_iter(files.iter().map(|(name, content)| (&**name, content.to_string()))))
}

#[test]
fn how_a_run_went_is_no_part_of_its_tool() {
    let file = |n: usize| {
        let (arm, prompt, repeat) = (n / 12, n / 3 % 4, n % 3);
        let record = json!({"task_id": prompt, "way": (["shell", "api"][arm]), "model": "m", "score": u8::from(prompt <= arm),
            "call_count": 10 + (prompt + repeat) % 5, "is_first": prompt == 0 && repeat == 0});
        (format!("{}{n}.json", ["ab", "cd", "ef"][repeat]), record)
    };
    let project = of_files(&Vec::from_iter((0..24).map(file)));
    confirm(&project, "are repeats, and count together");
    let summary = project.build(0);
    assert_means(&summary, "score", &[0.5, 0.25]);
    assert_eq!(summary.cell("api", "m")["runs"]["planned"], 12);
}

#[test]
fn a_models_properties_yield_to_the_label_of_its_variants() {
    let file = |(n, (model, access, label)): (usize, (&str, &str, Option<&str>))| {
        let results = json!([{"id": "p", "score": 1}, {"id": "q", "score": 0}]);
        (format!("{n}.json"), json!({"meta": {"model": model, "access": access, "flavour": label}, "results": results}))
    };
    let all = [
        ("x", "open", None),
        ("x", "opened", Some("terse")),
        ("y", "closed", None),
        ("y", "closed", Some("terse")),
        ("z", "open", None),
    ];
    let config = of_files(&Vec::from_iter(all.into_iter().enumerate().map(file))).read(CONFIG);
    assert!(config.contains(r#"tools = ["default", "terse"]"#), "{config}");
}

#[test]
fn a_field_with_a_baseline_is_the_tool_even_if_it_rewords_the_prompts() {
    let with = |prompt: fn(&str, usize) -> String| {
        of_runs(
            ["baseline", "stepwise"],
            4,
            |place, tool, n| json!({"scaffold": tool, "model": "m", "prompt": prompt(tool, n), "correct": n <= place}),
        )
    };
    assert_means(&with(|_, n| format!("p{n}")).build(0), "score", &[0.25, 0.5]);
    confirm(&with(|tool, n| format!("{tool}: p{n}")), "`scaffold` is the tool");
}

#[test]
fn named_questions_with_grades_are_runs_and_an_empty_list_is_no_other_kind_of_file() {
    let file = |model: &str, grades: &[&str]| {
        let questions = grades.iter().enumerate().map(|(n, grade)| json!({"name": format!("Q{n}"), "grade": grade}));
        (format!("{model}.json"), json!({"model": model, "questions": Vec::from_iter(questions)}))
    };
    let project = of_files(&[
        file("a", &[]),
        file("b", &["PASS", "SOFT_FAIL", "HARD_FAIL", "PASS"]),
        file("c", &["PASS", "SOFT_FAIL", "HARD_FAIL", "SOFT_FAIL"]),
    ]);
    assert_eq!(project.read(CONFIG).matches("[[sources]]").count(), 1);
    confirm(&project, "no credit for SOFT_FAIL and HARD_FAIL");
    assert_means(&project.build(0), "score", &[0.5, 0.25]);
}

#[test]
fn no_exclusions_are_offered_that_leave_out_most_runs() {
    let project = of_runs(["a", "b", "c"], 4, |place, tool, n| run(tool, "m", n + place, json!({"score": n % 2})));
    assert!(!project.read(CONFIG).contains("exclusions = "));
    project.build(1).finding("missing-run");
}

#[test]
fn freezing_says_what_to_write_for_a_second_file_of_runs() {
    let runs = |right: usize| lines(["t"], 4, |_, tool, n| run(tool, "m", n, json!({"score": u8::from(n < right)})));
    let project = initialised(&[("first.jsonl", runs(1))]);
    project.write("results/second.jsonl", runs(3));
    project.run(&["init", "--freeze"]).says("Nothing was written").says("\"per-prompt\"");
    project.append(CONFIG, "number_repeats = \"per-prompt\"\n");
    project.run(&["init", "--freeze"]).exits(0);
    assert_means(&project.build(0), "score", &[0.5]);
}

#[test]
fn a_long_prompt_id_is_cut_in_messages() {
    let runs = |prompts| {
        lines(
            ["t"],
            prompts,
            |_, tool, n| json!({"tool": tool, "model": "m", "prompt_id": format!("{n} {}ending", "word ".repeat(20)), "score": 1}),
        )
    };
    let project = initialised(&[("r.jsonl", runs(2))]);
    project.write("results/r.jsonl", runs(3));
    project.run(&["init", "--freeze"]).exits(0).says("added 2 word").says("…");
}
