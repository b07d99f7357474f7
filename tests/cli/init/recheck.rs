//! `init --freeze` tests the records that have come since, as a first `init` would.

use serde_json::{Value, json};

use super::{CONFIG, assert_means, confirm, initialised, lines, of_runs};
use crate::support::{Project, merged, run};

/// Freezing asks about `guess`, with a comment, and does not ask again once it is confirmed.
#[track_caller]
fn asks_once(project: &Project, guess: &str) {
    project.run(&["init", "--freeze"]).exits(0);
    confirm(project, guess);
    assert!(project.read(CONFIG).contains("# CHECK: Unconfirmed:"));
    project.run(&["init", "--freeze"]).exits(0).says("already frozen");
    project.build(0);
}

/// A source with a pattern for its path, and two repeats that hold `more`.
fn two_repeats(more: Value) -> Project {
    let project =
        initialised(&[("run1.jsonl", repeat(1, |_| more.clone())), ("run2.jsonl", repeat(2, |_| more.clone()))]);
    assert!(project.read(CONFIG).contains("results/{repeat}.jsonl"));
    project.build(0);
    project
}

/// So many of four prompts are `right`.
fn repeat(right: usize, more: impl Fn(usize) -> Value) -> String {
    lines(["t"], 4, |_, arm, n| merged(json!({"arm": arm, "model": "m", "qid": n, "correct": n < right}), more(n)))
}

#[test]
fn a_copied_file_is_named() {
    let project = two_repeats(json!({}));
    project.write("results/run1 (copy).jsonl", project.read("results/run1.jsonl"));
    asks_once(&project, "`results/run1 (copy).jsonl` repeats `results/run1.jsonl`");

    let first = initialised(&[1, 2].map(|n| (["run1.jsonl", "run2.jsonl"][n - 1], repeat(1, |_| json!({})))));
    confirm(&first, "`results/run2.jsonl` repeats `results/run1.jsonl`");
    first.run(&["init", "--freeze"]).exits(0).says("already frozen");
}

#[test]
fn a_file_that_is_not_named_as_a_repeat_is_asked_about() {
    let project = two_repeats(json!({}));
    project.write("results/pilot.jsonl", repeat(3, |_| json!({})));
    asks_once(&project, "is the repeat");
}

#[test]
fn what_later_records_add_is_asked_about_whether_or_not_the_plan_grows() {
    let usual = json!({"effort": "low", "input_tokens": 5, "output_tokens": 6, "latency_s": 3});
    type Fields = fn(usize) -> Value;
    let cases: [(Fields, &str); 6] = [
        (|n| json!({"crashed": n == 3}), "if .crashed"),
        (|n| json!({"aborted": n == 0}), "no run failed because of what is in `aborted`"),
        (|n| json!({"status": if n == 0 { "timeout" } else { "ok" }}), "that timed out does not count"),
        (|_| json!({"latency_s": 60.1}), "just after 60 s did not time out"),
        (|_| json!({"cache_read_input_tokens": 900}), "leave out `cache_read_input_tokens`"),
        (|_| json!({"effort": "high"}), "differ in `effort` are repeats"),
    ];
    for (more, guess) in cases {
        for file in ["results/run2.jsonl", "results/run4.jsonl"] {
            let project = two_repeats(usual.clone());
            project.write("results/run3.jsonl", repeat(4, |_| usual.clone()));
            project.run(&["init", "--freeze"]).exits(0);
            project.write(file, repeat(3, |n| merged(usual.clone(), more(n))));
            asks_once(&project, guess);
        }
    }
}

#[test]
fn a_guessed_scale_is_asked_about_once_a_run_fails_and_blocks_once_it_is_outgrown() {
    let table = "tool,model,question,rating,status\nt,m,a,2,ok\nt,m,b,4,ok\n";
    let project = initialised(&[("r.csv", table.into())]);
    project.write("results/r.csv", format!("{table}t,m,c,,error\n"));
    asks_once(&project, "score is from 0 to 4");
    assert_means(&project.build(0), "score", &[2.0]);

    project.write("results/r.csv", format!("{table}t,m,c,,error\nt,m,d,5,ok\n"));
    project.run(&["init", "--freeze"]).exits(0).says("blocked");
    project.run(&["build"]).exits(1).says("r.csv:5");
    project.edit(CONFIG, "min = 0.0\nmax = 4.0", "min = 1\nmax = 5");
    project.run(&["init", "--freeze"]).exits(0).says("already frozen");
    assert_means(&project.build(0), "score", &[3.0]);
}

#[test]
fn what_is_confirmed_or_mapped_is_not_asked_about() {
    let project = of_runs(
        ["t"],
        4,
        |_, tool, n| json!({"system": tool, "qid": n, "success": n < 3, "correctness": u8::from(n < 2), "aborted": n == 3}),
    );
    confirm(&project, "`aborted`");
    project.run(&["init", "--freeze"]).exits(0).says("already frozen");

    let records = [1, 2].map(|n| run("t", "m", n, json!({"a": n - 1, "correct": true, "crashed": n == 1})));
    let source = "fields = { score = 'a' }\njq = '.status = (if .crashed then \"crash\" else \"ok\" end)'";
    let project = Project::with("", source, &records);
    project.run(&["init", "--freeze"]).exits(0);
    assert_means(&project.build(0), "score", &[0.5]);
}

#[test]
fn a_file_that_is_not_read_is_not_frozen_out_in_silence() {
    let project = Project::new();
    project.write(CONFIG, "[[sources]]\npath = 'results/*.csv'\n");
    project.write("results/a.csv", "tool,model,prompt_id,score\na,m,q,1\n");
    project.write("results/b.jsonl", run("b", "m", 1, json!({"score": 1})).to_string());
    asks_once(&project, "no run that counts is in results/b.jsonl");
}

#[test]
fn a_filter_sees_cells_by_the_decimal_mark_as_in_a_build() {
    let project = Project::new();
    let filter = r#".status = if .took > 60 then "timeout" else "ok" end"#;
    project.write(CONFIG, format!("[[sources]]\npath = 'r.csv'\ndecimal = ','\njq = '{filter}'\n"));
    project.write("r.csv", "tool;model;prompt_id;score;took\nt;m;a;1;1,5\nt;m;b;0;2\n");
    project.run(&["init", "--freeze"]).exits(0);
    assert!(!project.read(CONFIG).contains("timed out"));
    assert_means(&project.build(0), "score", &[0.5]);
}

#[test]
fn a_column_for_a_further_tool_is_asked_about() {
    let table = |tools: &[&str]| {
        let heading =
            format!("question_id,model,{}\n", Vec::from_iter(tools.iter().map(|it| format!("{it}_score"))).join(","));
        let row = |n: usize| {
            format!(
                "q{n},m,{}\n",
                Vec::from_iter((2..tools.len() + 2).map(|it| u8::from(n.is_multiple_of(it)).to_string())).join(",")
            )
        };
        heading + &String::from_iter((0..12).map(row))
    };
    let project = initialised(&[("all.csv", table(&["baseline", "wren"]))]);
    project.run(&["init", "--freeze"]).exits(0).says("already frozen");
    project.write("results/all.csv", table(&["baseline", "wren", "kite"]));
    asks_once(&project, "`kite` is no further tool");
}
