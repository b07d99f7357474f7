//! Numbers with a decimal mark, or one that groups thousands.

use serde_json::json;

use super::{mean, stored, with_csv};
use crate::support::{Project, plan, run};

#[test]
fn a_filter_sees_a_number_by_the_decimal_mark() {
    for (filter, cells, latency) in [
        (".latency_ms = .took", "1;2.451;x", 2451.0),
        (".latency_ms = .took * 2", "1;2.450;x", 4900.0),
        (".latency_ms = .took + 1", "1;0,5;x", 1.5),
        (r#".latency_ms = .took + (.own | gsub(","; ".") | tonumber)"#, "1;2.451;0,5", 2451.5),
        (r#".latency_ms = if .own == "1,2" then .took else 0 end"#, "1;7;1,2", 7.0),
    ] {
        let project = with_csv(&format!("decimal = ','\njq = '{filter}'"), "score;took;own", cells);
        assert_eq!(stored(&project, "latency_ms").as_f64(), Some(latency), "{filter}");
    }
    assert_eq!(mean(&with_csv("jq = '.score = (.score >= 0.5)'", "score", "0,1").build(0)), Some(0.0));
    let moved = with_csv("decimal = ','\njq = '.category = .part'", "score;part", "1;2.450");
    assert_eq!(stored(&moved, "category"), "2.450");
}

#[test]
fn a_number_that_reads_two_ways_blocks_where_it_is_used() {
    for filter in [".latency_ms = .took", ".latency_ms = .took * 2"] {
        let summary = with_csv(&format!("jq = '{filter}'"), "score;took", "1;2.451").build(1);
        assert!(summary.finding("ambiguous-record")["remedy"].as_str().unwrap().contains("decimal"), "{filter}");
    }
    with_csv("jq = '.'", "score;took", "1;2.451").build(0);
}

#[test]
fn a_cause_that_reads_two_ways_is_one_finding_with_its_count() {
    let findings = |project: Project| {
        let summary = project.build(1);
        let all = summary.list("findings").iter().filter(|it| it["code"] == "ambiguous-record");
        Vec::from_iter(all.map(|it| it["count"].as_u64().unwrap()))
    };
    for prompts in [2, 150] {
        let late = |tool, prompt| run(tool, "m", prompt, json!({"score": 1, "latency_ms": format!("1,{prompt:03}")}));
        let records = Vec::from_iter((1..=prompts).map(|prompt| late("a", prompt)).chain([late("b", 1)]));
        assert_eq!(findings(Project::with("", "", &records)), [prompts as u64 + 1]);
    }
    let verdict = |other: &str| json!({"type": "pairwise", "model": "m", "prompt_id": "q1", "judge": "j", "a": "a", "b": other, "preferences": "A"});
    let mut records = vec![run("a", "m", 1, json!({"output": "Right", "error": "a warning"}))];
    records.extend(["b", "c"].into_iter().flat_map(|tool| [run(tool, "m", 1, json!({})), verdict(tool)]));
    assert_eq!(findings(Project::with("", "", &records)), [1]);
}

#[test]
fn a_schema_sees_a_number_by_the_decimal_mark() {
    for (most, code) in [(3000, 0), (100, 1)] {
        let project = with_csv("decimal = ','\nschema = 's.json'", "score;latency_ms", "0,5;2.451");
        let properties = json!({"score": {"type": "number"}, "latency_ms": {"maximum": most}});
        project.write("s.json", json!({"properties": properties}).to_string());
        project.build(code);
    }
}

#[test]
fn a_count_with_a_point_before_three_digits_blocks_or_between_commas_is_a_caution() {
    let with = |source: &str, delimiter: &str, tokens: &str| {
        let project = with_csv(source, "", "");
        project
            .write("r.csv", format!("tool,model,prompt_id,score,tokens\nt,m,q1,1,{tokens}\n").replace(',', delimiter));
        project
    };
    for source in ["", "jq = '.'"] {
        with(source, "\t", "1.500").build(1).finding("ambiguous-record");
    }
    with("jq = '.tokens += 1'", ",", "1.500").build(1).finding("ambiguous-record");
    let project = with("", ",", "812.333");
    project.build(0).finding("ambiguous-record");
    assert_eq!(stored(&project, "tokens"), json!(812.333));
    for (source, text, tokens) in
        [("", "812.000", 812.0), ("decimal = ','", "1.500", 1500.0), ("decimal = '.'", "1.500", 1.5)]
    {
        assert_eq!(stored(&with(source, "\t", text), "tokens").as_f64(), Some(tokens));
    }
}

#[test]
fn a_decimal_mark_that_was_meant_for_another_file_blocks() {
    for (cells, code) in
        [(["1.236", "0.87"], 1), (["1.236", "0,87"], 0), (["1.236", "1.000,5"], 0), (["1.5", "0.87"], 0)]
    {
        let project = with_csv("decimal = ','", "score;latency_s", &format!("1;{}\nt;m;q2;1;{}", cells[0], cells[1]));
        project.write("bench-report.toml", plan(&["t"], &["m"], 2, 1) + "[[sources]]\npath = 'r.csv'\ndecimal = ','");
        assert_eq!(project.build(code).codes().contains(&"ambiguous-record"), code == 1, "{cells:?}");
    }
}
