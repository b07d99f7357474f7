use serde_json::{Value, json};

use super::{benchmark, claim, clear_win, drop_last_run, scored};
use crate::support::{Project, assert_near, shared};

#[track_caller]
fn ruling(project: &Project, verdict: &str) -> Value {
    let ruling = project.build(i32::from(verdict != "supported")).list("claims")[0].clone();
    assert_eq!(ruling["verdict"], verdict, "{ruling:#}");
    assert_eq!(ruling["sentence"].is_string(), verdict == "supported");
    ruling
}

#[test]
fn a_supported_claim_gets_its_sentence() {
    let ruling = ruling(&clear_win(&claim("better", "")), "supported");
    let sentence = ruling["sentence"].as_str().unwrap();
    for part in [
        "On simulated data, wren scores better than plain",
        "With m, the difference is +0.70",
        "n = 20",
        "0% for wren and 0% for plain",
    ] {
        assert!(sentence.contains(part), "{sentence}");
    }
}

#[test]
fn what_holds_only_when_models_are_pooled_is_not_supported() {
    // Pooled, that is 22 wins and no loss.
    let scores = |wren: bool, model: &str, prompt: usize| scored(wren && (model == "a" || prompt <= 2));
    let project = benchmark(&["a", "b"], 20, &claim("better", ""), scores);
    ruling(&project, "inconclusive");
    assert_eq!(project.summary("reports").0["publishable"], true);
    let named = ruling(&benchmark(&["a", "b"], 20, &claim("better", "models = [\"a\"]"), scores), "supported");
    assert!(named["sentence"].as_str().unwrap().contains("under a only"));
}

#[test]
fn one_model_can_contradict_a_claim() {
    ruling(
        &benchmark(&["a", "b"], 20, &claim("better", ""), |wren, model, _| scored(wren == (model == "a"))),
        "contradicted",
    );
}

#[test]
fn a_category_of_five_is_told_that_nothing_can_pass() {
    let perfect = |category| benchmark(&["m"], 20, &claim("better", category), |wren, _, _| scored(wren));
    perfect("category = \"small\"").run(&["build"]).exits(1).says("no result can pass with 5 prompts").says("needs 6");
    let large = ruling(&perfect("category = \"large\""), "supported");
    assert!(large["sentence"].as_str().unwrap().contains("in the category large only"));
}

#[test]
fn at_least_and_not_worse_test_their_own_bar() {
    // Twenty passes have the probability 0.5^20 at the bar, and Holm doubles it for the other tool.
    let all_pass = |claim: String| benchmark(&["m"], 20, &claim, |_, _, _| scored(true));
    let least = ruling(&all_pass(claim("at-least", "value = 0.5")), "supported");
    assert_near(&least["trials"][0]["p_adjusted"], 4.0 * 0.5_f64.powi(20), 1e-12);
    ruling(&all_pass(claim("at-least", "value = 0.9")), "inconclusive");
    ruling(&all_pass(claim("not-worse", "margin = 0.2")), "supported");
    ruling(&all_pass(claim("not-worse", "margin = 0.05")), "inconclusive");
    ruling(&benchmark(&["m"], 20, &claim("not-worse", "margin = 0.2"), |wren, _, _| scored(!wren)), "contradicted");
}

#[test]
fn lower_is_better_turns_every_claim_round() {
    for (kind, more) in [("better", ""), ("not-worse", "margin = 0.1"), ("at-least", "value = 0.4")] {
        let config = claim(kind, more) + "[[metrics]]\nname = \"mistakes\"\nbetter = \"lower\"\n";
        ruling(&benchmark(&["m"], 20, &config, |wren, _, _| scored(!wren)), "supported");
        ruling(&benchmark(&["m"], 20, &config, |wren, _, _| scored(wren)), "contradicted");
    }
}

#[test]
fn failing_early_is_neither_fast_nor_cheap() {
    for kind in ["faster", "fewer-tokens"] {
        let with_failures = |failures: usize| {
            benchmark(&["m"], 20, &claim(kind, ""), |wren, _, prompt| {
                let (status, cost) =
                    (if wren && prompt <= failures { "error" } else { "ok" }, if wren { 100 } else { 200 });
                json!({"status": status, "score": 0, "latency_ms": cost, "tokens": cost})
            })
        };
        let trial = &ruling(&with_failures(1), "supported")["trials"][0];
        assert_near(&trial["effect"], 0.5, 0.0);
        assert_near(&trial["p"], 2.0 * 21.0 / 2.0_f64.powi(20), 1e-12);
        ruling(&with_failures(8), "inconclusive");
    }
}

#[test]
fn a_preference_reads_from_either_side() {
    let judged = |config: &str, preference: &str| {
        let project = clear_win(config);
        for prompt in 1..=20 {
            let verdict = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{prompt}"), "judge": "j",
                "a": "plain", "b": "wren", "preferences": {"overall": if prompt == 1 { "indeterminate" } else { preference }}});
            project.append("runs.jsonl", &format!("{verdict}\n"));
        }
        project
    };
    let reversed = claim("preferred", "against = \"wren\"").replace("tool = \"wren\"", "tool = \"plain\"");
    for (config, wins, loses) in [(claim("preferred", ""), "B", "A"), (reversed, "A", "B")] {
        let trial = &ruling(&judged(&config, wins), "supported")["trials"][0];
        assert_eq!(trial["counts"], json!([19, 0, 0, 1]));
        // Clopper-Pearson for 19 of 20.
        assert_near(&trial["low"], 0.7513, 1e-4);
        ruling(&judged(&config, loses), "contradicted");
    }
    ruling(&clear_win(&claim("preferred", "")), "blocked");
}

#[test]
fn incomplete_approximate_or_ineligible_data_blocks() {
    let project = clear_win(&claim("better", ""));
    drop_last_run(&project);
    assert_eq!(ruling(&project, "blocked")["trials"], json!([]));
    let tokens = |wren: bool, _: &str, prompt: usize| json!({"score": 1, "tokens": if wren { 1 } else { 9 }, "tokens_approximate": prompt == 3});
    ruling(&benchmark(&["m"], 20, &claim("fewer-tokens", ""), tokens), "blocked");
    ruling(&clear_win(&claim("faster", "")), "blocked");
    ruling(&clear_win(&(claim("better", "") + "[[exclusions]]\ntool = \"wren\"\nreason = \"Terms.\"")), "blocked");
    for (from, to) in
        [("[\"m\"]", "[{ id = \"m\", ineligible = \"A stub.\" }]"), (", version = \"1\"", ""), ("METHOD.md", "gone.md")]
    {
        let project = clear_win(&claim("better", ""));
        project.edit("bench-report.toml", from, to);
        ruling(&project, "blocked");
    }
}

#[test]
fn an_unknown_name_is_a_located_config_error() {
    for (more, advice) in [
        ("against = \"plian\"", "Did you mean `plain`?"),
        ("models = [\"x\"]", "unknown model `x`"),
        ("metric = \"scor\"", "Did you mean `score`?"),
        ("category = \"larg\"", "Did you mean `large`?"),
    ] {
        clear_win(&claim("better", more)).run(&["build"]).exits(2).says("bench-report.toml:10").says(advice);
    }
    let project = clear_win(&claim("better", ""));
    project.edit("bench-report.toml", "baseline = \"plain\"", "");
    project.run(&["build"]).exits(2).says("Name the other tool in `against`");
    clear_win(&claim("at-least", "value = 80")).run(&["build"]).exits(2).says("runs from 0 to 1");
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn on_bc_bench_the_mcp_tool_is_not_shown_to_be_better() {
    let project = Project::new();
    project.copy(&shared("data/bc-bench/result/haiku-4-5"), "runs/plain");
    project.copy(&shared("data/bc-bench/result/haiku-4-5-altool"), "runs/wren");
    let first = project.read("runs/plain/20157315836.jsonl");
    let tasks: Vec<Value> =
        first.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["instance_id"].clone()).collect();
    project.write("METHOD.md", "As published.\n");
    let config = format!(
        r#"methodology = "METHOD.md"
        waivers = [{{ code = "unplanned-run", repeat = 11, reason = "The first ten count." }}]
        [plan]
        tools = ["plain", {{ id = "wren", version = "unknown" }}]
        models = ["claude-haiku-4-5"]
        prompts = {}
        repeats = 10
        baseline = "plain"
        [[sources]]
        path = "runs/{{tool}}/{{repeat}}.jsonl"
        number_repeats = true
        fields = {{ prompt_id = "instance_id", score = "resolved" }}
        "#,
        json!(tasks)
    );
    project.write("bench-report.toml", config + &claim("better", ""));
    let ruling = ruling(&project, "inconclusive");
    println!("{}", ruling["explanation"]);
    assert_near(&ruling["trials"][0]["effect"], 0.0382, 1e-4);
    // A t test, which is the less cautious, needs 2.8² × 0.182² / 0.0382² = 178.
    assert_near(&ruling["trials"][0]["outlook"]["prompts_needed"], 240.0, 60.0);
}
