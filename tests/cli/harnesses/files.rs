//! The same records, saved in other ways.

use std::io::Write;

use serde_json::{Value, json};

use super::{built, only_cell, with_logs};
use crate::support::{Project, assert_near};

const CSV: &str = "tool,model,prompt_id,status,score,output\ncafé,m,q1,ok,0.5,\"a, b\"\ncafé,m,q2,timeout,1,c\n";
const LINES: &str = r#"{"tool": "café", "model": "m", "prompt_id": "q1", "status": "ok", "score": 0.5, "output": "a, b"}
{"tool": "café", "model": "m", "prompt_id": "q2", "status": "timeout", "score": 1, "output": "c"}
"#;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_ordinary_form_gives_the_same_figures() {
    let pretty: String = LINES.lines().map(|line| format!("{:#}\n", line.parse::<Value>().unwrap())).collect();
    let forms: Vec<(&str, Vec<u8>)> = vec![
        ("bom.jsonl", format!("\u{feff}{}", LINES.replace('\n', "\r\n\r\n")).into()),
        ("wide.jsonl", utf16(LINES)),
        ("packed.jsonl.gz", gzip(LINES)),
        ("wrong.csv", LINES.into()),
        ("otter-5.4-mini", LINES.into()),
        ("pretty.json", pretty.into()),
        ("python.jsonl", LINES.replace("\"output\": \"c\"", "\"tokens\": NaN, \"output\": \"\\ud83d\"").into()),
        (
            "text.jsonl",
            LINES.replace("0.5", "\"0.5\"").replace("prompt_id", "Prompt ID").replace("timeout", "Timed Out").into(),
        ),
        ("tabs", CSV.replace(',', "\t").into()),
        ("german.csv", format!("Ergebnisse;;;;;\n;;;;;\n{}", CSV.replace(',', ";").replace("0.5", "0,5")).into()),
        ("typed.csv", CSV.replace(',', ", ").into()),
        ("windows.csv", CSV.chars().map(|c| c as u8).collect()),
    ];
    for (name, bytes) in forms {
        let project = Project::new();
        project.write(&format!("logs/{name}"), bytes);
        let summary = built(&project, 0);
        assert_near(&summary.cell("café", "m")["metrics"]["score"]["mean"], 0.25, 0.0);
        assert_eq!(only_cell(&summary)["runs"]["timeout"], 1, "{name}");
    }
}

#[test]
fn a_log_is_recognised_however_it_was_saved() {
    let text = with_logs("inspect/clean.json").read("logs/clean.json");
    for (name, bytes) in [("log.json.gz", gzip(&text)), ("log", utf16(&text)), ("log.txt", text.clone().into())] {
        let project = Project::new();
        project.write(&format!("logs/{name}"), bytes);
        assert_near(&only_cell(&built(&project, 0))["metrics"]["match"]["mean"], 0.625, 1e-9);
    }
}

#[test]
fn ids_that_differ_in_case_are_reported() {
    let project = Project::new();
    project.write("logs/r.csv", CSV.replacen("café", "Café", 1));
    assert!(built(&project, 1).codes().contains(&"similar-ids"));
}

#[test]
fn a_plan_may_hold_numbers_as_text_but_may_not_be_empty() {
    let project = Project::new();
    project.write("bench-report.toml", "plan = \"plan.json\"\n[[sources]]\npath = \"r.csv\"\n");
    project.write("r.csv", CSV);
    for repeats in [json!("2"), json!(2.0)] {
        project.write("plan.json", json!({"repeats": repeats}).to_string());
        assert_eq!(only_cell(&project.build(1))["runs"]["missing"], 2);
    }
    project.write("plan.json", "");
    project.run(&["build"]).exits(2).says("holds no plan");
}
