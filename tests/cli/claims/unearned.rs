//! Claims that the test alone would support, and the caveats that go with those that stand.

use serde_json::{Value, json};

use super::{CLAIM, PUBLISH, SUMMARY, benchmark, claim, clear_win, scored};
use crate::support::{Project, assert_near, merged};

fn with_readme(project: Project) -> Project {
    project.write("README.md", format!("{SUMMARY}\n{CLAIM}"));
    project
}

fn claim_block(project: &Project) -> String {
    project.read("README.md").split_once("bench-report:claim c").unwrap().1.to_owned()
}

fn set_errors(project: &Project, value: &str) {
    project.edit("bench-report.toml", "path = \"runs.jsonl\"", &format!("path = \"runs.jsonl\"\nerrors = \"{value}\""));
}

fn waive(project: &Project, code: &str) {
    project.append("bench-report.toml", &format!("\n[[waivers]]\ncode = \"{code}\"\nreason = \"It is meant.\"\n"));
}

fn verdict(project: &Project, code: i32) -> Value {
    project.build(code).list("claims")[0]["verdict"].clone()
}

#[test]
fn an_error_beside_a_flattering_score_blocks_until_the_source_says_what_it_means() {
    let project =
        || {
            benchmark(&["m"], 20, "[[metrics]]\nname = \"mistakes\"\nbetter = \"lower\"\n", |wren, _, prompt| {
                match prompt {
                    1..=15 if wren => json!({"error": "429", "score": 0}),
                    _ => json!({"error": null, "score": 0.2}),
                }
            })
        };
    let finding = project().build(1).finding("ambiguous-record").clone();
    assert_eq!((&finding["severity"], &finding["count"]), (&json!("error"), &json!(15)));
    assert!(finding["remedy"].as_str().unwrap().contains("errors = \"fail\""));
    for (errors, mean, rate) in [("fail", 0.8, json!(0.75)), ("note", 0.05, Value::Null)] {
        let project = project();
        set_errors(&project, errors);
        let summary = project.build(0);
        assert_near(&summary.cell("wren", "m")["metrics"]["mistakes"]["mean"], mean, 1e-12);
        assert_eq!(summary.cell("wren", "m")["error_rate"], rate);
        project.run(&["report"]).exits(0);
    }
}

#[test]
fn an_error_that_moves_no_mean_is_a_caution_and_blocks_only_the_claims_that_depend_on_it() {
    let project = |kind: &str| {
        with_readme(benchmark(&["m"], 20, &(claim(kind, "") + PUBLISH), |wren, _, prompt| match prompt {
            1..=5 if wren => json!({"status": "completed", "error": "429", "score": 0, "latency_ms": 5}),
            _ => json!({"status": "completed", "score": wren, "latency_ms": if wren { 100 } else { 900 }}),
        }))
    };
    let faster = project("faster");
    assert_eq!(verdict(&faster, 1), "blocked");
    assert!(faster.read("README.md").contains("**Caution:** The error rate leaves out runs that have an"));
    set_errors(&faster, "note");
    assert_eq!(verdict(&faster, 0), "supported");
    let better = project("better");
    assert_eq!(verdict(&better, 0), "supported");
    assert!(claim_block(&better).contains("(ambiguous-record)"));
}

#[test]
fn a_limit_that_could_not_be_applied_is_said() {
    let project = with_readme(benchmark(&["m"], 20, &(claim("better", "") + PUBLISH), |wren, _, _| {
        merged(scored(wren), if wren { json!({}) } else { json!({"latency_ms": 100}) })
    }));
    project.edit("bench-report.toml", "repeats = 1", "repeats = 1\ntimeout_ms = 30000");
    assert_eq!(project.build(0).finding("timeout-unapplied")["count"], 20);
    assert_eq!(project.read("README.md").matches("The time limit could not be applied").count(), 2);
}

#[test]
fn fewer_on_most_prompts_is_not_fewer_when_the_totals_go_the_other_way() {
    let project = |worst: u32| {
        benchmark(&["m"], 20, &claim("fewer-tokens", ""), move |wren, _, prompt| {
            let tokens = if !wren {
                100
            } else if prompt == 1 {
                worst
            } else {
                90
            };
            merged(scored(true), json!({"tokens": tokens}))
        })
    };
    let summary = project(4890).build(1);
    let ruling = &summary.list("claims")[0];
    assert_eq!((&ruling["verdict"], &ruling["trials"][0]["of_totals"]), (&json!("inconclusive"), &json!(3.3)));
    assert!(ruling["explanation"].as_str().unwrap().ends_with("But the totals go the other way: their ratio is 3.30."));
    assert_eq!([verdict(&project(290), 1), verdict(&project(289), 0)], ["inconclusive", "supported"]);
}

#[test]
fn an_amount_of_nothing_supports_no_claim_unless_that_is_waived_in_print() {
    let project = with_readme(benchmark(&["m"], 20, &(claim("fewer-tokens", "") + PUBLISH), |wren, _, _| {
        merged(scored(true), json!({"tokens": if wren { 0 } else { 500 }}))
    }));
    assert_eq!(verdict(&project, 1), "blocked");
    project.run(&["check"]).exits(1).says("code = \"partial-figure\"");
    waive(&project, "partial-figure");
    assert_eq!(verdict(&project, 0), "supported");
    assert!(claim_block(&project).contains("It is meant."));
}

#[test]
fn tools_on_different_model_versions_support_no_claim_unless_that_is_waived_in_print() {
    let project = with_readme(benchmark(&["m"], 20, &(claim("better", "") + PUBLISH), |wren, _, _| {
        merged(scored(wren), json!({"model_version": if wren { "large" } else { "small" }}))
    }));
    assert_eq!(verdict(&project, 1), "blocked");
    project.run(&["check"]).exits(1).says("code = \"settings-differ\"");
    waive(&project, "settings-differ");
    assert_eq!(verdict(&project, 0), "supported");
    assert!(claim_block(&project).contains("Waived: settings-differ"));
}

#[test]
fn a_tool_that_never_answered_is_not_as_good_as_another() {
    let project = benchmark(&["m"], 80, &claim("not-worse", "margin = 0.1"), |_, _, _| json!({"status": "error"}));
    assert_eq!(project.build(1).list("claims")[0]["obstacles"], json!(["under m, every run of wren failed"]));
    let project = benchmark(&["m"], 80, &claim("not-worse", "margin = 0.1"), |wren, _, _| match wren {
        true => scored(false),
        false => json!({"status": "error"}),
    });
    assert_eq!(project.build(1).list("claims")[0]["obstacles"], json!(["under m, every run of plain failed"]));
}

#[test]
fn a_claim_gives_the_error_rate_that_is_known() {
    let project = with_readme(benchmark(&["m"], 20, &(claim("better", "") + PUBLISH), |wren, _, prompt| {
        if !wren && prompt <= 15 { json!({"error": "401"}) } else { json!({"score": 1}) }
    }));
    project.build(0);
    assert!(claim_block(&project).contains("75% with an error, timeouts not recorded, for plain"));
}

#[test]
fn a_claim_carries_the_cautions_of_its_own_models_only() {
    let project = |model: &str| {
        let config = claim("better", &format!("models = [\"{model}\"]")) + PUBLISH;
        let project = with_readme(benchmark(&["m", "n"], 20, &config, |wren, model, _| {
            let tools = if wren { json!(["search"]) } else { json!([]) };
            merged(scored(wren), json!({"temperature": u8::from(wren && model == "n"), "available_tools": tools}))
        }));
        project.build(0);
        claim_block(&project)
    };
    assert!(project("n").contains("differs (0 for plain; 1 for wren)"));
    assert!(!project("m").contains("Caution"));
}

#[test]
fn a_judge_that_always_chose_the_first_is_doubted_in_the_claim() {
    let project = with_readme(benchmark(&["m"], 20, &(claim("preferred", "") + PUBLISH), |_, _, _| scored(true)));
    for prompt in 1..=20 {
        let verdict = json!({
            "type": "pairwise", "model": "m", "prompt_id": format!("q{prompt}"), "a": "wren", "b": "plain",
            "judge": "j", "preferences": {"overall": "A"},
        });
        project.append("runs.jsonl", &format!("{verdict}\n"));
    }
    project.build(0);
    assert!(claim_block(&project).contains("saw wren before plain in 20 of 20 verdicts"));
}

#[test]
fn forfeits_alone_are_not_the_judges_preference() {
    for (choice, code) in [("A", 0), ("B", 1)] {
        let project = benchmark(&["m"], 30, &claim("preferred", ""), |wren, _, prompt| match wren || prompt <= 6 {
            true => scored(true),
            false => json!({"status": "error"}),
        });
        for prompt in 1..=6 {
            let verdict = json!({
                "type": "pairwise", "model": "m", "prompt_id": format!("q{prompt}"), "a": "wren", "b": "plain",
                "judge": "j", "preferences": {"overall": choice},
            });
            project.append("runs.jsonl", &format!("{verdict}\n"));
        }
        let said = project.run(&["check"]).exits(code).stderr;
        assert_eq!(said.contains("the lead comes from failed runs"), code == 1, "{said}");
    }
}

#[test]
fn judges_that_are_opposite_are_a_caution() {
    let project = |agree: bool| {
        let project =
            benchmark(&["m"], 20, "[judge]\nname = \"j\"\n", |_, _, _| json!({"status": "ok", "output": "x"}));
        for (tool, judge) in [("plain", "j"), ("plain", "k"), ("wren", "j"), ("wren", "k")] {
            for prompt in 1..=20 {
                let score = u8::from((prompt % 2 == 0) == (agree || judge == "j"));
                let more = json!({"type": "judgment", "judge": judge, "score": score});
                project.append("runs.jsonl", &format!("{}\n", crate::support::run(tool, "m", prompt, more)));
            }
        }
        project.build(0);
        project.read("reports/summary.md")
    };
    assert!(project(false).contains("(judges-disagree)"));
    assert!(!project(true).contains("Caution"));
}

#[test]
fn tied_prompts_need_to_be_72_to_be_within_a_twentieth() {
    // 0.95 to the power of 72 is the first below 0.025.
    let tied = |prompts| benchmark(&["m"], prompts, &claim("not-worse", "margin = 0.05"), |_, _, _| scored(true));
    assert_eq!([verdict(&tied(71), 1), verdict(&tied(72), 0)], ["inconclusive", "supported"]);
    tied(58).run(&["check"]).exits(1).says("Choose the size once");
}

#[test]
fn too_few_prompts_is_said_only_when_a_perfect_result_would_fail() {
    let passing = |passes: usize| {
        benchmark(&["m"], 75, &claim("at-least", "value = 0.95"), move |wren, _, prompt| {
            scored(wren && prompt <= passes)
        })
    };
    assert_eq!(verdict(&passing(75), 0), "supported");
    assert_eq!(passing(74).build(1).list("claims")[0]["trials"][0]["outlook"]["too_few"], false);
}

#[test]
fn two_tools_cannot_share_a_name() {
    let project = clear_win("");
    project.edit("bench-report.toml", "id = \"wren\",", "id = \"wren\", name = \"plain\",");
    project.run(&["build"]).exits(2).says("would both be shown as `plain`");
}

#[test]
fn every_run_with_the_wrong_category_is_counted() {
    let project = benchmark(&["m", "n", "o"], 6, "", |wren, _, prompt| {
        merged(scored(true), if wren && prompt == 1 { json!({"category": "large"}) } else { json!({}) })
    });
    let summary = project.build(0);
    let wrong = summary.list("findings").iter().filter(|finding| finding["code"] == "category-mismatch");
    assert_eq!(wrong.map(|finding| finding["count"].as_u64().unwrap()).sum::<u64>(), 3);
}
