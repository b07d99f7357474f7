//! `init --freeze`.

use serde_json::{Value, json};

use super::{CONFIG, assert_means, confirm, lines, of_runs};
use crate::support::{Project, repository, run};

fn runs(tools: &[&str], prompts: usize) -> Vec<Value> {
    let of = |tool| (1..=prompts).map(move |n| run(tool, "m", n, json!({"good": n % 2, "level": n % 2})));
    tools.iter().copied().flat_map(of).collect()
}

#[test]
fn the_plan_is_added_and_the_rest_is_kept() {
    for prompts in [4, 400] {
        let (above, source) =
            ("# Mine.\nname = 'x'  # kept\n[plan]\ntags = ['level']", "fields = { score = 'good' }  # why");
        let project = Project::with(above, source, &runs(&["baseline", "t"], prompts));
        project.build(0).finding("plan-inferred");
        let before = project.read(CONFIG);
        project.run(&["init", "--freeze"]).exits(0).says("2 tools, 1 model");
        let after = project.read(CONFIG);
        assert!(before.lines().all(|line| after.lines().any(|it| it == line)), "{after}");
        assert!(!after.contains("baseline = "));
        assert_eq!(project.path("bench-report.prompts.json").exists(), prompts == 400);
        assert!(!project.build(0).codes().contains(&"plan-inferred"));
        project.run(&["init", "--freeze"]).exits(0).says("already frozen");
        assert_eq!(project.read(CONFIG), after);

        project.write_lines("runs.jsonl", &runs(&["baseline", "t"], prompts - 1));
        project.build(1).finding("missing-run");
        project.run(&["init", "--freeze"]).exits(0);
        confirm(&project, &format!("no longer needs the prompts q{prompts}"));
        project.build(0);
    }
}

#[test]
fn entries_keep_their_details_and_new_ones_join_them() {
    let plan = "[plan]\ntools = [\n  # Ours.\n  { id = 't', version = '2' },\n]\nprompts = ['q1', 'q2']\n[[exclusions]]\nprompt = 'q2'\nreason = 'Unfair.'";
    let project = Project::with(plan, "fields = { score = 'good' }", &runs(&["t", "u"], 3));
    project.run(&["init", "--freeze", CONFIG]).exits(0).says("added u").says("added q3");
    let config = project.read(CONFIG);
    assert!(config.contains("  # Ours.\n  { id = 't', version = '2' },\n  \"u\",\n]"), "{config}");
    assert_means(&project.build(0), "score", &[1.0, 1.0]);
}

#[test]
fn a_mended_mapping_gets_its_plan() {
    let project =
        of_runs(["x", "y"], 4, |place, side, n| json!({"id": n, "side": side, "score": u8::from(n <= place)}));
    project.edit(CONFIG, "tool = \"side\"", "model = \"side\"");
    project.edit(CONFIG, "model = \"unknown\"", "tool = \"t\"");
    project.run(&["init", "--freeze"]).exits(0).says("1 tool, 2 models");
    confirm(&project, "no longer needs the tools x and y");
    assert_means(&project.build(0), "score", &[0.25, 0.5]);
}

#[test]
fn a_plan_in_a_file_is_completed_and_not_changed() {
    let project = Project::with("plan = 'plan.json'", "fields = { score = 'good' }", &runs(&["t"], 2));
    project.write("plan.json", r#"{"tools": ["t", "u"]}"#);
    project.run(&["init", "--freeze"]).exits(0);
    assert_eq!(project.build(1).codes(), ["missing-run"]);
}

#[test]
fn a_harness_plan_is_frozen_with_the_same_figures() {
    let project = Project::new();
    project.copy(&repository("tests/fixtures/inspect/grid"), "logs");
    project.write(CONFIG, "[[sources]]\npath = 'logs'\n");
    let before = project.build(0);
    project.run(&["init", "--freeze"]).exits(0);
    assert!(project.read(CONFIG).contains("mock/model-x"));
    assert_eq!(project.build(0).list("cells"), before.list("cells"));
}

#[test]
fn it_needs_a_config_whose_records_can_be_placed() {
    Project::new().run(&["init", "--freeze"]).exits(2).says("there is no config");
    Project::with("", "", &[json!({"a": 1})]).run(&["init", "--freeze"]).exits(2).says("no plan to freeze");
}

#[test]
fn line_endings_are_kept() {
    let project = Project::with("", "fields = { score = 'good' }", &runs(&["t"], 2));
    project.edit(CONFIG, "\n", "\r\n");
    project.run(&["init", "--freeze"]).exits(0);
    assert!(project.read(CONFIG).split_inclusive('\n').all(|line| line.ends_with("\r\n")));
    project.run(&["init", "--freeze"]).exits(0).says("already frozen");
}

#[test]
fn a_later_fail_is_a_wrong_answer_and_a_later_blank_is_no_count() {
    let project = Project::new();
    let head = "tool,model,question,score,status,input_tokens,output_tokens\na,m,q1,1,passed,5,6\n";
    project.write("r.csv", format!("{head}a,m,q2,0.9,passed,5,6\n"));
    project.run(&["init", "r.csv"]).exits(0);
    project.write("r.csv", format!("{head}a,m,q2,0.4,failed,N/A,N/A\n"));
    assert_means(&project.build(0), "score", &[0.7]);
}

#[test]
fn a_number_of_repeats_of_its_own_is_raised() {
    let records = [1, 2].map(|repeat| run("t", "m", 1, json!({"repeat": repeat, "score": 1})));
    let project = Project::with("[plan]\ntools = [{ id = 't', repeats = 1 }]\nrepeats = 2", "", &records);
    project.build(1).finding("unplanned-run");
    project.run(&["init", "--freeze"]).exits(0);
    project.build(0);
}

#[test]
fn repeats_that_are_due_are_not_taken_out_of_the_plan() {
    for fewer in [1, 2] {
        let project = Project::with("[plan]\ntools = ['a', 'b', 'c']\nrepeats = 2", "", &[]);
        let repeat = |repeat: usize, tools: usize| {
            lines(["a", "b", "c"], 1, |place, tool, n| {
                run(if place < tools { tool } else { "a" }, "m", n, json!({"repeat": repeat, "score": 1}))
            })
        };
        project.write("runs.jsonl", repeat(1, 3) + &repeat(2, 3 - fewer));
        project.run(&["init", "--freeze"]).exits(0).says("c has 1 of 2 repeats");
        assert!(project.read(CONFIG).contains("tools = ['a', 'b', 'c']\nrepeats = 2"));
        assert_eq!(project.build(1).cell("c", "m")["runs"]["missing"], 1);

        project.edit(CONFIG, "'c'", "{ id = 'c', repeats = 1 }");
        project.run(&["init", "--freeze"]).exits(0);
        project.build(i32::from(fewer == 2));
    }
}

#[test]
fn a_baseline_with_no_runs_stays_in_the_plan() {
    let all = runs(&["old", "t"], 2);
    let project =
        Project::with("[plan]\ntools = ['old', 't']\nbaseline = 'old'", "fields = { score = 'good' }", &all[2..]);
    project.run(&["init", "--freeze"]).exits(0).says("The baseline old has no runs");
    assert_eq!(project.build(1).cell("old", "m")["runs"]["missing"], 2);
    project.write_lines("runs.jsonl", &all);
    project.run(&["init", "--freeze"]).exits(0).says("already frozen");
    project.run(&["build"]).exits(0).says("vs baseline");
}

#[test]
fn a_harness_tags_and_averaging_are_frozen() {
    let project = Project::new();
    let plain = std::fs::read(repository("tests/fixtures/inspect/clean.json")).unwrap();
    let mut log: Value = serde_json::from_slice(&plain).unwrap();
    log["eval"]["scorers"][0]["metrics"] = json!([{"name": "stderr", "options": {"cluster": "passage"}}]);
    let samples = log["samples"].as_array_mut().unwrap();
    let first = samples[0]["id"].clone();
    for sample in samples {
        sample["metadata"]["passage"] = json!(if sample["id"] == first { "own" } else { "shared" });
    }
    project.write("logs/log.json", log.to_string());
    project.write(CONFIG, "[[sources]]\npath = 'logs'\n");
    let before = project.build(0);
    project.run(&["init", "--freeze"]).exits(0);
    assert!(project.read(CONFIG).contains("[statistics]\ncluster = \"passage\""));
    project.run(&["init", "--freeze"]).exits(0).says("already frozen");

    // The config alone now says how prompts are grouped.
    project.write("logs/log.json", &plain);
    let after = project.build(0);
    assert_eq!(after.0["plan"]["cluster"], "passage");
    assert_eq!(after.list("cells"), before.list("cells"));
}
