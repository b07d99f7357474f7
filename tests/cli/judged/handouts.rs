//! What `blind` hands to each judge, and the ways back that docs/judges.md gives.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Project, Ran, plan, repository, run};

/// The first code block in that language under the heading.
fn documented(heading: &str, language: &str) -> String {
    let docs = std::fs::read_to_string(repository("docs/judges.md")).unwrap().replace("\r\n", "\n");
    let section = docs.split_once(&format!("# {heading}")).unwrap().1;
    section.split_once(&format!("```{language}\n")).unwrap().1.split("```").next().unwrap().to_owned()
}

/// `kestrel` answers nine of twelve prompts well, and `osprey` six. `more` ends the config.
fn unjudged(more: &str) -> Project {
    let records = (1..=12).flat_map(|prompt| {
        [("kestrel", prompt <= 9), ("osprey", prompt > 6)].map(|(tool, is_good)| {
            let evidence = json!([{"url": "https://a.test/1", "observed_at": "2026-03-01T10:00:00Z"}]);
            let output = if is_good { "=A good answer, \"{{rubric}}\"." } else { "A poor\nanswer." };
            let category = ["x", "y", "z"][prompt % 3];
            run(
                tool,
                "m",
                prompt,
                json!({"prompt_text": format!("Why? ({prompt})"), "output": output, "category": category, "evidence": evidence}),
            )
        })
    });
    let config = plan(&["kestrel", "osprey"], &["m"], 12, 1)
        + "[[metrics]]\nname = 'quality'\nmax = 4\ndescription = 'Is it right?'";
    let project = Project::with(&config, "", &Vec::from_iter(records));
    project.append("bench-report.toml", more);
    project
}

fn blind(project: &Project, options: &str) -> Ran {
    project.run(&Vec::from_iter("blind --out judging --seed 7".split(' ').chain(options.split_whitespace())))
}

fn lines(project: &Project, file: &str) -> Vec<Value> {
    project.read(&format!("judging/packets/{file}")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn answer(prompt: &Value) -> Value {
    let score = if prompt["prompt"].as_str().unwrap().contains("good answer") { 4 } else { 1 };
    json!({"scores": {"quality": {"rationale": "So it is.", "score": score}}})
}

fn reply(project: &Project, file: &str, prompts: &[Value]) {
    let reply = |prompt: &Value| json!({"packet_id": prompt["packet_id"], "reply": answer(prompt).to_string()});
    project.write_lines(&format!("replies/{file}"), &Vec::from_iter(prompts.iter().map(reply)));
}

const REPLIES: &str = "[[sources]]\npath = 'replies/{judge}.jsonl'\nkey = 'judging/key.json'\n";

#[test]
#[cfg(unix)]
fn the_documented_loop_finishes_though_one_of_three_judges_fails_at_times() {
    // `avocet` is a point harsher, and `dunlin` two. `dunlin` fails on every third line that it is handed.
    const JUDGE: &str = r#"#!/bin/sh
        n=0
        while read -r line; do
            n=$((n + 1)); id=${line#*\"packet_id\":\"}; id=${id%%\"*}; echo "$1" >> calls
            case $line in *'good answer'*) score=4;; *) score=2;; esac
            case $1 in avocet) score=$((score - 1));; dunlin) score=$((score - 2));; esac
            if [ "$1" = dunlin ] && [ $((n % 3)) = 0 ]; then reply='"Overloaded."'; else reply="{\"quality\": $score}"; fi
            echo "{\"packet_id\": \"$id\", \"reply\": $reply}"
        done"#;
    let project = unjudged(&documented("The whole loop", "toml"));
    project.write("judge", JUDGE);
    let folder = std::path::Path::new(BINARY).parent().unwrap().display();
    let script = format!("chmod +x judge; PATH='{folder}':$PATH\n{}", documented("The whole loop", "sh"));
    Ran::of(Command::new("sh").args(["-ec", &script]).current_dir(project.path(""))).exits(0);
    let summary = project.summary("reports");
    let mean = |tool| summary.cell(tool, "m")["metrics"]["quality"]["mean"].clone();
    assert_eq!(json!([mean("kestrel"), mean("osprey")]), json!([2.5, 2.0]));
    let calls = |judge| project.read("calls").matches(judge).count();
    assert_eq!([calls("plover"), calls("avocet"), calls("dunlin")], [24, 24, 24 + 8 + 2]);
}

#[test]
fn a_second_judge_gets_what_it_lacks_and_the_first_keeps_its_packets() {
    let project = unjudged(&format!("{REPLIES}[judge]\nname = 'first'"));
    blind(&project, "--format prompts --unjudged --judge first").exits(0);
    let all = lines(&project, "first/prompts.jsonl");
    reply(&project, "first.jsonl", &all[..20]);
    reply(&project, "second.jsonl", &all[..5]);
    blind(&project, "--format prompts --unjudged --judge second").exits(0);
    assert_eq!(
        (&lines(&project, "second/prompts.jsonl")[..], &lines(&project, "first/prompts.jsonl")),
        (&all[5..], &all)
    );
    blind(&project, "--unjudged --judge ../x").exits(0).says("no record names the judge");
    assert_eq!(lines(&project, "%2E%2E%2Fx/runs.jsonl").len(), 24);
}

#[test]
fn a_prompt_holds_the_packet_and_its_schema_takes_only_a_whole_reply() {
    let project = unjudged("");
    blind(&project, "--format prompts").exits(0).says("0 pair packets");
    project.edit("bench-report.toml", "[plan]", "[plan]\npairwise = true");
    blind(&project, "--format prompts").exits(0);
    let all = lines(&project, "prompts.jsonl");
    let good = all.iter().find(|it| answer(it)["scores"]["quality"]["score"] == 4).unwrap();
    for part in ["Why?", "quality (from 0 to 4; higher is better): Is it right?", "\"{{rubric}}\"", "https://a.test/1"]
    {
        assert!(good["prompt"].as_str().unwrap().contains(part), "{part}");
    }
    assert!(
        jsonschema::is_valid(&good["schema"], &answer(good))
            && !jsonschema::is_valid(&good["schema"], &json!({"scores": {}}))
    );
    let choice = |choice: &str| json!({"preferences": {"overall": {"preference": choice, "rationale": ""}, "quality": {"preference": "tie", "rationale": ""}}});
    assert!(
        jsonschema::is_valid(&all[24]["schema"], &choice("B"))
            && !jsonschema::is_valid(&all[24]["schema"], &choice("C"))
    );
    assert!(!json!(all).to_string().contains("kestrel"));
}

/// Labels each row as the scripted judge scores it, but leaves the last one empty.
fn fill_in(project: &Project) {
    let mut sheet = csv::Reader::from_path(project.path("judging/packets/gold/runs.csv")).unwrap();
    let mut filled = csv::Writer::from_writer(Vec::new());
    filled.write_record(sheet.headers().unwrap()).unwrap();
    let rows = Vec::from_iter(sheet.records().map(Result::unwrap));
    for (index, row) in rows.iter().enumerate() {
        assert!(!row[3].starts_with('='), "a formula");
        let score = if index + 1 == rows.len() {
            ""
        } else if row[3].contains("good") {
            "4"
        } else {
            "1"
        };
        filled.write_record(row.iter().take(6).chain([score, ""])).unwrap();
    }
    let filled = filled.into_inner().unwrap();
    project.write("judging/packets/gold/runs.csv", &filled);
    project.write("labels/runs.csv", filled);
}

#[test]
fn a_sheet_is_balanced_and_read_back_and_a_new_template_leaves_its_labels_standing() {
    let project = unjudged(&format!("{REPLIES}{}", documented("Checking a judge", "toml")));
    blind(&project, "--sample 12 --format csv").exits(0).says("12 run packets and 0 pair packets");
    let key: Value = serde_json::from_str(&project.read("judging/key.json")).unwrap();
    let mut strata: BTreeMap<_, usize> = BTreeMap::new();
    for target in key["packets"].as_object().unwrap().values() {
        let prompt: usize = target["prompt_id"].as_str().unwrap()[1..].parse().unwrap();
        *strata.entry((target["tools"].to_string(), prompt % 3)).or_default() += 1;
    }
    assert_eq!(Vec::from_iter(strata.into_values()), [2; 6]);
    fill_in(&project);
    blind(&project, "--sample 12 --format csv").exits(2).says("has been filled in");

    blind(&project, "--format prompts").exits(0);
    reply(&project, "plover.jsonl", &lines(&project, "prompts.jsonl")[..24]);
    let checked = |project: &Project| {
        let summary = project.build(0);
        json!([summary.list("validation")[0]["labels"], summary.list("validation")[0]["kappa"], summary.codes()])
    };
    assert_eq!(checked(&project), json!([11, 1.0, []]));

    project.edit("bench-report.toml", "[judge]", "[judge]\ntemplate = 'judge.md'");
    project.write("judge.md", "Be strict.\n{{ answer }}");
    project.run(&["build"]).exits(2).says("judge.md:2").says("answers");
    project.write("judge.md", "Be strict.\n{{ answers }}");
    project.run(&["build"]).exits(1).says("the template has changed");
    blind(&project, "--format prompts --unjudged").exits(0);
    let again = lines(&project, "prompts.jsonl");
    assert!(again[0]["prompt"].as_str().unwrap().starts_with("Be strict.\n<answer-"));
    reply(&project, "plover.jsonl", &again[..24]);
    assert_eq!(checked(&project), json!([11, 1.0, ["judge-unverified"]]), "this template shows no question");
}

#[test]
fn a_kept_evidence_field_is_shown_and_hashed_and_may_reveal_a_lane() {
    let project = unjudged(&format!("{REPLIES}[judge]\nevidence_fields = ['observed_at', 'rank']"));
    let ran = blind(&project, "").exits(0).says("no evidence item has rank");
    let packets = lines(&project, "runs.jsonl");
    assert!(!ran.stderr.contains("lane-revealed"));
    assert_eq!(packets[0]["answer"]["evidence"][0]["observed_at"], "2026-03-01T10:00:00Z");
    reply(&project, "j.jsonl", &packets);
    project.build(0);
    project.write("runs.jsonl", project.read("runs.jsonl").replacen("\"url\"", "\"rank\":1,\"url\"", 1));
    assert_eq!(project.build(1).finding("stale-judgment")["count"], 1);
    blind(&project, "").exits(0).says("gives its lane away by its `rank`");
}

/// The first three requests go wrong in different ways, and are asked for again.
fn batch(heading: &str, result: impl Fn(usize, String) -> Value) {
    let project = unjudged(&documented(heading, "toml"));
    for (round, due, code) in [(0, 24, 1), (1, 3, 0)] {
        blind(&project, "--format prompts --unjudged").exits(0);
        let prompts = Vec::from_iter(lines(&project, "prompts.jsonl").into_iter().filter(|it| it["kind"] == "run"));
        assert_eq!(prompts.len(), due);
        let results = prompts.iter().zip(round * 3..).map(|(prompt, index)| {
            crate::support::merged(json!({"custom_id": prompt["packet_id"]}), result(index, answer(prompt).to_string()))
        });
        project.write_lines(&format!("replies/{round}.jsonl"), &Vec::from_iter(results));
        project.build(code);
    }
    let summary = project.summary("reports");
    assert_eq!(json!([summary.cell("kestrel", "m")["metrics"]["quality"]["mean"], summary.codes()]), json!([3.25, []]));
    assert_eq!(summary.list("judges")[0]["versions"], json!(["plover-2"]));
}

#[test]
fn openais_batch_results_are_read_as_documented() {
    batch("OpenAI", |index, text| {
        let choice = json!({"index": 0, "message": {"content": text}, "finish_reason": if index == 2 { "length" } else { "stop" }});
        match index {
            0 => json!({"response": null, "error": {"code": "batch_expired", "message": "Too late."}}),
            1 => json!({"response": {"status_code": 429, "body": {"error": {"message": "Slow down."}}}, "error": null}),
            _ => {
                json!({"response": {"status_code": 200, "body": {"model": "plover-2", "choices": [choice]}}, "error": null})
            }
        }
    });
}

#[test]
fn anthropics_batch_results_are_read_as_documented() {
    batch("Anthropic", |index, text| {
        let content = json!([{"type": "thinking", "thinking": "{\"quality\": 0}"}, {"type": "text", "text": text}]);
        let message = json!({"model": "plover-2", "content": content, "stop_reason": if index == 2 { "max_tokens" } else { "end_turn" }});
        match index {
            0 => json!({"result": {"type": "expired"}}),
            1 => {
                json!({"result": {"type": "errored", "error": {"type": "error", "error": {"type": "overloaded_error"}}}})
            }
            _ => json!({"result": {"type": "succeeded", "message": message}}),
        }
    });
}

#[test]
#[ignore = "needs jq"]
fn the_documented_filters_make_each_providers_requests() {
    let project = unjudged("");
    blind(&project, "--format prompts").exits(0);
    let script = documented("OpenAI", "sh") + &documented("Anthropic", "sh");
    let script = format!("jq() {{ command \"${{JQ:-jq}}\" \"$@\"; }}\n{script}");
    Ran::of(Command::new("sh").args(["-ec", &script]).current_dir(project.path(""))).exits(0);
    let first = &lines(&project, "prompts.jsonl")[0];
    let expected = json!([first["packet_id"], first["prompt"], first["schema"]]);
    let one: Value = serde_json::from_str(project.read("requests.jsonl").lines().next().unwrap()).unwrap();
    let body = &one["body"];
    assert_eq!(
        json!([one["custom_id"], body["messages"][0]["content"], body["response_format"]["json_schema"]["schema"]]),
        expected
    );
    let all: Value = serde_json::from_str(&project.read("requests.json")).unwrap();
    let (id, params) = (&all["requests"][0]["custom_id"], &all["requests"][0]["params"]);
    assert_eq!(json!([id, params["messages"][0]["content"], params["output_config"]["format"]["schema"]]), expected);
}

#[test]
fn a_sheet_that_was_sorted_without_its_ids_is_stale() {
    let answer =
        |tool, prompt| run(tool, "m", prompt, json!({"output": format!("What {tool} says to prompt {prompt}.")}));
    let runs = Vec::from_iter((1..=3).flat_map(|prompt| [answer("a", prompt), answer("b", prompt)]));
    for (shift, exit) in [(0, 0), (1, 1)] {
        let config = plan(&["a", "b"], &["m"], 3, 1) + "[[metrics]]\nname = 'quality'";
        let project = Project::with(&config, "", &runs);
        blind(&project, "--format csv --judge gold").exits(0);
        let mut sheet = csv::Reader::from_path(project.path("judging/packets/gold/runs.csv")).unwrap();
        let rows = Vec::from_iter(sheet.records().map(Result::unwrap));
        let row = |at: usize| format!("{},{},1\n", &rows[at][0], &rows[(at + shift) % rows.len()][3]);
        project
            .write("labels.csv", "packet_id,answer,scores.quality\n".to_owned() + &String::from_iter((0..6).map(row)));
        project.append("bench-report.toml", "[[sources]]\npath = 'labels.csv'\nkey = 'judging/key.json'\n");
        assert_eq!(project.build(exit).codes().contains(&"stale-judgment"), exit == 1);
    }
}

#[test]
fn a_lane_that_was_added_later_is_not_judged_on_less_evidence_unsaid() {
    for (text, is_changed) in [(json!(null), true), (json!("It is so."), false)] {
        let answer = |tool, text: &Value| {
            crate::support::run(
                tool,
                "m",
                1,
                json!({"output": "Yes", "evidence": [{"url": "https://a.test/1", "text": text}]}),
            )
        };
        let config = crate::support::plan(&["web", "mcp"], &["m"], 1, 1) + super::QUALITY;
        let project = Project::with(&config, "", &[answer("web", &json!("It is so."))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'replies.jsonl'\nkey = 'judging/key.json'\n");
        project.write("replies.jsonl", "");
        for added in [answer("mcp", &text).to_string(), String::new()] {
            project.run(&["blind", "--out", "judging", "--seed", "1", "--unjudged"]);
            let packet: Value = serde_json::from_str(&project.read("judging/packets/runs.jsonl")).unwrap();
            project.append("replies.jsonl", &format!("{}\n", json!({"packet_id": packet["packet_id"], "score": 3})));
            project.append("runs.jsonl", &format!("\n{added}\n"));
        }
        assert_eq!(project.build(0).codes().contains(&"judge-changed"), is_changed);
    }
}
