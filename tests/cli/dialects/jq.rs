use std::process::Command;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{agree, cases};
use crate::support::{Project, Ran};

/// A filter's results as one list, which ends in `"error"` if it failed.
fn guarded(filter: &str) -> String {
    format!("[try ({filter}) catch \"error\"]")
}

/// A project whose filter runs on each of these JSON texts, and stores what it gives.
fn project(filter: &str, inputs: &[String]) -> Project {
    let record =
        format!(r#"{{tool: "t", model: "m", prompt_id: $index, score: 1, got: (.input | {})}}"#, guarded(filter));
    let project = Project::with("", &format!("jq = '''{record}'''"), &[]);
    project.write("runs.jsonl", inputs.iter().map(|input| format!("{{\"input\": {input}}}\n")).collect::<String>());
    project
}

fn results(project: &Project) -> Vec<Value> {
    project.build(0);
    let stored = project.query("SELECT extra FROM outputs ORDER BY record_id");
    stored
        .iter()
        .map(|row| serde_json::from_str::<Value>(row["extra"].as_str().unwrap()).unwrap()["got"].take())
        .collect()
}

#[test]
fn filters_that_jaq_reads_its_own_way_give_the_results_of_jq() {
    for (input, filter, expected) in [
        (json!(""), "tonumber", json!(["error"])),
        (json!(["0,9", "1/5", "1 2", "0.50"]), ".[] | tonumber?", json!([0.5])),
        (
            json!([{"name": "acc", "value": 1}, {"name": "f1", "value": 0}]),
            "from_entries",
            json!([{"acc": 1, "f1": 0}]),
        ),
        (json!({}), ".scores.acc = 1", json!([{"scores": {"acc": 1}}])),
        (json!(["Zürich", "Bern\n", "St. Gallen"]), r#"map(test("^\\w+$"))"#, json!([[true, true, false]])),
        (json!({"l": [1, 2, 3]}), "del(.l[0,1])", json!([{"l": [3]}])),
        (json!(["a", null, 1]), r#"join("-")"#, json!(["a--1"])),
        (json!(null), r#""\(1500/500)""#, json!(["3"])),
        (json!(2), "IN(1, 2), IN(3)", json!([true, false])),
        (json!([{"id": 7}]), "INDEX(.id)", json!([{"7": {"id": 7}}])),
        (json!(0), "1 / .", json!(["error"])),
    ] {
        assert_eq!(results(&project(filter, &[input.to_string()])), [expected], "{filter}");
    }
}

#[test]
fn a_score_that_is_no_number_blocks_and_its_record_does_not_vanish() {
    let records = [json!({"id": 1, "s": "1"}), json!({"id": 2, "s": ""})];
    let source = r#"jq = '{tool: "t", model: "m", prompt_id: .id, score: (.s | tonumber)}'"#;
    Project::with("", source, &records).run(&["build"]).exits(1).says("runs.jsonl:2").says("as a number");
}

#[test]
fn a_refusal_names_a_form_that_works() {
    for (filter, remedy) in [("tostream", "use `paths`"), (". as [$a] ?// $a | $a", "test the `type`")] {
        project(filter, &[]).run(&["build"]).exits(2).says(remedy);
    }
}

#[test]
fn a_refused_regex_cannot_be_caught() {
    for regex in ["(?<=a)b", r"(a)\\1", "a++"] {
        let ran = project(&format!("test(\"{regex}\")?"), &[json!("ab").to_string()]).run(&["build"]);
        ran.exits(2).says("use `capture` with a named group");
    }
}

#[test]
#[ignore = "needs jq 1.8; set JQ to choose it"]
fn filters_give_what_jq_gives() {
    let jq = || Command::new(std::env::var_os("JQ").unwrap_or_else(|| "jq".into()));
    Ran::of(jq().arg("--version")).says("jq-1.8");
    let (filters, inputs) = (cases("filters.txt"), cases("inputs.txt"));
    let differences = filters.par_iter().flat_map_iter(|filter| {
        let project = project(filter, &inputs);
        let ran = Ran::of(jq().args(["-c", &format!(".input | {}", guarded(filter))]).arg(project.path("runs.jsonl")));
        let theirs: Vec<Value> = ran.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let ours = results(&project);
        assert_eq!([ours.len(), theirs.len()], [inputs.len(); 2], "{filter}");
        let differing = inputs.iter().zip(ours).zip(theirs).filter(|((_, ours), theirs)| !agree(ours, theirs));
        differing.map(move |((input, ours), theirs)| format!("{filter}  on  {input}\n  ours {ours}\n  jq   {theirs}"))
    });
    let differences: Vec<String> = differences.collect();
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    println!("{} filters agree on {} inputs", filters.len(), inputs.len());
}
