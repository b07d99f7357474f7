//! Latencies, tokens, costs and calls that may not be what they are read as.

use serde_json::json;

use super::{DOUBTED, built_with, is_doubted, stored, with_csv, with_run};
use crate::support::{Project, merged, plan, run};

#[test]
fn a_name_in_another_unit_is_doubted_until_a_filter_has_to_do_with_it() {
    let more = || json!({"score": 1, "search_ms": 200, "llm_seconds": 3});
    let parts = "fields = { latency_ms = ['search_ms', 'llm_seconds'] }\n";
    for source in [parts, "fields = { latency_ms = 'llm_seconds' }\njq = '.category = \"c\"'"] {
        assert_eq!(with_run(source, more()).build(0).codes(), ["ambiguous-record"]);
    }
    let converted = with_run(&format!("{parts}jq = '.llm_seconds *= 1000'"), more());
    assert_eq!((converted.build(0).codes(), stored(&converted, "latency_ms").as_f64()), (vec![], Some(3200.0)));
    for (unit, codes) in [("s", &["ambiguous-record"][..]), ("ms", &[])] {
        let measure = format!("[[measures]]\nname = 'search'\nfield = 'search_ms'\nunit = '{unit}'\n");
        let project = Project::with(&(plan(&["t"], &["m"], 1, 1) + &measure), "", &[run("t", "m", 1, more())]);
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn a_cache_hit_may_be_a_word_and_an_unknown_word_is_a_caution() {
    for (word, cached) in
        [("hit", json!(true)), ("CACHE_HIT", json!(true)), ("miss", json!(false)), ("N/A", json!(null))]
    {
        let project = with_run("", json!({"score": 1, "cached": word}));
        assert_eq!((project.build(0).codes(), stored(&project, "cached")), (vec![], cached), "{word}");
    }
    let project = with_run("", json!({"score": 1, "cached": "disk"}));
    let summary = project.build(0);
    let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().split_once(": ").unwrap().1;
    project.append("bench-report.toml", line);
    assert_eq!(stored(&project, "cached"), true);
}

#[test]
fn a_call_failed_wherever_it_says_so() {
    for (call, failed) in [
        (json!({"name": "s", "result": {"isError": true}}), Some(1.0)),
        (json!({"name": "s", "result": r#"{"isError": true}"#}), Some(1.0)),
        (json!({"name": "s", "result": "refused", "status": "error"}), Some(1.0)),
        (json!({"name": "s", "result": "refused", "success": false}), Some(1.0)),
        (json!({"name": "s", "result": {"isError": false, "error": "E0502"}, "status": "completed"}), Some(0.0)),
        (json!({"name": "s", "result": null, "is_error": null}), None),
    ] {
        let summary = with_run("", json!({"score": 1, "tool_calls": [call]})).build(0);
        assert_eq!(summary.cell("t", "m")["measures"]["failed_calls"]["mean"].as_f64(), failed, "{call}");
    }
}

#[test]
fn cents_and_microseconds_are_doubted_by_their_names() {
    for (ours, theirs, doubts) in [
        ("cost_usd", "cost_cents", 1),
        ("cost_usd", "Cost (€)", 1),
        ("cost_usd", "cost_micros", 1),
        ("latency_ms", "durationNanos", 1),
        ("latency_ms", "took_us", 1),
        ("latency_ms", "took_ms_min", 0),
        ("cost_usd", "price_usd", 0),
    ] {
        let summary = with_run(&format!("fields = {{ {ours} = '{theirs}' }}"), json!({"score": 1, theirs: 2})).build(0);
        assert_eq!(summary.codes().len(), doubts, "{theirs}");
    }
}

#[test]
fn a_part_cannot_be_added_twice() {
    with_run("fields = { tokens = ['sent', 'sent'] }", json!({"sent": 9})).run(&["build"]).exits(2).says("twice");
}

#[test]
fn calls_that_are_run_together_give_no_count() {
    for (calls, is_read) in
        [("search fetch", false), ("search x3", false), ("search+fetch", false), ("Web Search, fetch", true)]
    {
        let summary = built_with("", &json!({"score": 1, "tool_calls": calls}));
        assert_eq!(summary.codes().contains(&"partial-figure"), !is_read, "{calls}");
    }
}

#[test]
fn a_latency_cannot_outlast_its_run() {
    for (took, codes) in [(9000, DOUBTED), (2900, &[])] {
        let times = json!({"score": 1, "latency_ms": took, "started_at": "2026-03-01T10:00:00Z", "completed_at": "2026-03-01T10:00:02Z"});
        assert_eq!(with_run("", times).build(0).codes(), codes);
    }
}

#[test]
fn a_flag_is_no_call_and_a_failed_lookup_is_no_category() {
    assert_eq!(stored(&with_csv("", "score;tool_calls", "1;no"), "calls"), json!(null));
    let project = with_csv("[statistics]\nweigh_by = 'category'", "score;category", "1;#N/A");
    project.build(1).finding("missing-tag");
}

#[test]
fn a_cost_beside_another_currency_is_a_caution() {
    for (path, more, doubted) in [
        ("cost", json!({"cost": 2, "currency": "EUR"}), true),
        ("cost.amount", json!({"cost": {"amount": 2, "currency": "JPY"}}), true),
        ("cost", json!({"cost": 2, "currency": "usd"}), false),
        ("cost", json!({"cost": 2, "concurrency": "4"}), false),
        ("in_usd", json!({"in_usd": 2, "currency": "EUR"}), false),
    ] {
        let (source, more) = (format!("fields = {{ cost_usd = '{path}' }}"), merged(more, json!({"score": 1})));
        assert_eq!(is_doubted(&built_with(&source, &more)), doubted, "{more}");
        assert!(!is_doubted(&built_with(&format!("{source}\njq = '. # currency'"), &more)));
    }
}

#[test]
fn a_count_for_each_turn_is_no_list_of_calls() {
    let more = json!({"score": 1, "tool_calls": [3, 2, 4]});
    let summary = built_with("", &more);
    assert!(summary.cell("t", "m")["measures"]["calls"]["total"].is_null());
    let line = summary.finding("partial-figure")["remedy"].as_str().unwrap().split_once("source: ").unwrap().1;
    assert_eq!(built_with(line, &more).cell("t", "m")["measures"]["calls"]["total"], 9.0);
}

#[test]
fn diff_tells_of_a_measure_that_is_read_from_another_field() {
    let project = with_run("[[measures]]\nname = 'steps'\nfield = 'a'", json!({"score": 1, "a": 9, "b": 1}));
    project.run(&["build", "--out", "old"]).exits(0);
    project.edit("bench-report.toml", "'a'", "'b'");
    project.run(&["diff", "old", "bench-report.toml"]).says("from a over").says("from b over");
}

#[test]
fn tokens_that_add_up_to_more_than_their_total_are_a_caution() {
    for (input, total, doubted) in
        [("prompt_tokens", 120, true), ("prompt_tokens", 170, false), ("input_tokens", 120, false)]
    {
        let source = format!("fields = {{ tokens = ['{input}', 'cached', 'out'] }}");
        let more = json!({"score": 1, input: 100, "cached": 50, "out": 20, "total_tokens": total});
        assert_eq!(is_doubted(&built_with(&source, &more)), doubted, "{more}");
    }
}

#[test]
fn a_unit_may_be_named_above_its_amount() {
    for (key, doubted) in [("total", true), ("total_ms", false)] {
        let source = format!("fields = {{ latency_ms = 'took_seconds.{key}' }}");
        assert_eq!(is_doubted(&built_with(&source, &json!({"score": 1, "took_seconds": {key: 6}}))), doubted);
    }
    assert!(!is_doubted(&built_with("fields = { latency_ms = 'ms.min' }", &json!({"score": 1, "ms": {"min": 6}}))));
}

#[test]
fn a_unit_may_open_a_name_and_reasoning_lies_within_the_output() {
    let more = json!({"score": 1, "seconds_elapsed": 2, "second_call": 3, "input_tokens": 5, "output_tokens": 4,
        "reasoning_tokens": 3, "cache_read_input_tokens": 90, "total_tokens": 9});
    for (fields, codes) in [
        ("latency_ms = 'seconds_elapsed'", &["ambiguous-record"][..]),
        ("latency_s = 'seconds_elapsed'", &[]),
        ("latency_ms = 'second_call'", &[]),
        ("tokens = ['input_tokens', 'output_tokens', 'reasoning_tokens']", &["ambiguous-record"]),
        ("tokens = ['input_tokens', 'output_tokens', 'cache_read_input_tokens']", &[]),
    ] {
        assert_eq!(with_run(&format!("fields = {{ {fields} }}"), more.clone()).build(0).codes(), codes, "{fields}");
    }
}
