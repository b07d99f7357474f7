//! What a source's settings would hide of its records.

use serde_json::{Value, json};

use super::{DOUBTED, built_with, first_line, is_doubted, stored, with_run};
use crate::support::{Project, merged, plan, run};

#[test]
fn a_mapping_hides_no_field_that_would_raise_a_doubt() {
    for field in ["cached", "cold", "tokens_approximate"] {
        let source = format!("fields = {{ {field} = 'meta.flag' }}");
        with_run(&source, json!({"score": 1, field: true})).build(1).finding("ambiguous-record");
        with_run(&source, json!({"score": 1, field: false})).build(0);
    }
    let project = with_run("fields = { tool_version = 'meta.version' }", json!({"score": 1, "tool_version": "0.9"}));
    assert_eq!(stored(&project, "tool_version"), "0.9");
}

#[test]
fn a_path_for_errors_that_no_record_has_is_a_doubt() {
    for (path, more) in
        [("problm", json!({"score": 0, "problem": "boom"})), ("meat.why", json!({"score": 0, "meta": {"why": "boom"}}))]
    {
        with_run(&format!("fields = {{ error = '{path}' }}"), more).build(1).finding("ambiguous-record");
    }
    let project = with_run("fields = { error = 'problem' }", json!({"score": 1}));
    project.build(0);
    assert!(project.read("reports/summary.md").contains("the error rate may be too low"));
    project.append("bench-report.toml", "jq = '.[\"problem\"] //= null'");
    assert!(project.build(0).codes().is_empty());
}

#[test]
fn a_filter_that_loses_a_failure_without_naming_it_blocks() {
    let kept = "{tool, model, prompt_id, score}";
    for (filter, codes) in
        [(kept.to_owned(), &["ambiguous-record"][..]), (format!("del(.status, .error, .judge_error) | {kept}"), &[])]
    {
        for failure in [
            json!({"score": 1, "status": "timeout"}),
            json!({"score": 1, "error": "429"}),
            json!({"score": 1, "judge_error": "429"}),
        ] {
            assert_eq!(with_run(&format!("jq = '{filter}'"), failure).build(codes.len() as i32).codes(), codes);
        }
    }
    assert!(
        with_run(&format!("jq = '{kept}'"), json!({"score": 1, "status": "ok", "error": null}))
            .build(0)
            .codes()
            .is_empty()
    );
}

#[test]
fn a_default_model_does_not_hide_the_one_that_a_record_names() {
    for (own, codes) in [("other", &["ambiguous-record"][..]), ("vendor/m", &[])] {
        let records = [run("t", "m", 1, json!({"score": 1, "llm": "m"})), run("t", own, 2, json!({"score": 1}))];
        let source = "fields = { model = 'llm' }\nset = { model = 'm' }";
        assert_eq!(Project::with(&plan(&["t"], &["m"], 2, 1), source, &records).build(0).codes(), codes);
    }
}

#[test]
fn a_version_in_the_path_is_held_against_the_records() {
    for (folder, codes) in
        [("0.9", &["ambiguous-record"][..]), ("0", &["ambiguous-record"]), ("v1.0", &[]), ("v1", &[])]
    {
        let project = Project::new();
        project
            .write_lines(&format!("{folder}/r.jsonl"), &[run("t", "m", 1, json!({"score": 1, "tool_version": "1.0"}))]);
        project.write("bench-report.toml", plan(&["t"], &["m"], 1, 1) + "[[sources]]\npath = '{tool_version}/r.jsonl'");
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn a_part_that_only_the_other_source_adds_is_a_caution() {
    for (sent, codes) in [(json!(900), &["ambiguous-record"][..]), (json!(null), &[])] {
        let first = [run("a", "m", 1, json!({"score": 1, "sent": 900, "got": 9}))];
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "fields = { tokens = ['sent', 'got'] }", &first);
        project.write_lines("b.jsonl", &[run("b", "m", 1, json!({"score": 1, "sent": sent, "got": 9}))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'b.jsonl'\nfields = { tokens = 'got' }\n");
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn a_default_does_not_replace_an_id_that_the_filter_left_out() {
    let source = "set = { judge = 'j' }\njq = '{tool, model, prompt_id, score, note: .judge_note}'";
    assert_eq!(built_with(source, &json!({"score": 1, "judge": "other"})).codes(), DOUBTED);
    assert!(built_with(source, &json!({"score": 1, "judge": "j"})).codes().is_empty());
}

#[test]
fn errors_as_notes_do_not_hide_a_timeout() {
    let late = json!({"score": 1, "timed_out": "True"});
    let summary = built_with("errors = 'note'", &late);
    let mended = built_with(&format!("errors = 'note'\n{}", first_line(&summary)), &late);
    assert_eq!(mended.cell("t", "m")["runs"]["timeout"], 1);
    assert!(built_with("errors = 'note'", &json!({"score": 1, "timed_out": false})).codes().is_empty());
}

/// One object that holds two runs, of which the second has `more`.
fn with_wrapped(filter: &str, more: &Value) -> Project {
    let results = [run("t", "m", 1, json!({"score": 1})), run("t", "m", 2, merged(json!({"score": 1}), more.clone()))];
    let whole = json!({"status": "completed", "results": results});
    Project::with(&plan(&["t"], &["m"], 2, 1), &format!("jq = '{filter}'"), &[whole])
}

#[test]
fn a_failure_is_not_lost_from_a_run_in_a_list() {
    let late = json!({"status": "timeout"});
    for filter in [
        ".results[] | {tool, model, prompt_id, score}",
        ".results[] + del(.results)",
        ".results | unique_by(.prompt_id)[] | {tool, model, prompt_id, score}",
    ] {
        let summary = with_wrapped(filter, &late).build(1);
        assert!(is_doubted(&with_wrapped(filter, &json!({"status": "timeout", "score": 0})).build(0)), "{filter}");
        assert!(summary.finding("ambiguous-record")["message"].as_str().unwrap().contains("`status`"), "{filter}");
        assert!(with_wrapped(filter, &json!({"status": "ok"})).build(0).codes().is_empty(), "{filter}");
    }
    assert!(is_doubted(&with_wrapped(r#".results[] | select(.status != "timeout")"#, &late).build(1)));
    assert!(!is_doubted(&with_wrapped(r#".results[] | select(.prompt_id == "q1")"#, &late).build(1)));
    assert!(!is_doubted(&with_wrapped("del(.results) + .results[]", &late).build(0)));
    let calls = json!({"score": 1, "steps": [{"status": "error"}]});
    assert!(built_with("jq = 'select(.steps != []) | {tool, model, prompt_id, score}'", &calls).codes().is_empty());
    let attempts = json!({"tries": [{"status": "error", "score": 1}, {"score": 1}]});
    assert!(built_with("jq = '{tool, model, prompt_id} + (.tries[-1:][] | {score})'", &attempts).codes().is_empty());
}

#[test]
fn a_flag_or_a_second_version_is_not_lost_to_a_projection() {
    let (projection, config) = ("{tool, model, prompt_id, score}", plan(&["t"], &["m"], 2, 1));
    for (first, second, doubted) in [
        (json!({}), json!({"cached": true}), true),
        (json!({}), json!({"tokens_approximate": true}), true),
        (json!({}), json!({"timed_out": true, "score": 0}), true),
        (json!({"model_version": "1"}), json!({"model_version": "2"}), true),
        (json!({"model_version": "1", "cached": false}), json!({"model_version": "1"}), false),
    ] {
        let runs =
            [(1, &first), (2, &second)].map(|(n, more)| run("t", "m", n, merged(json!({"score": 1}), more.clone())));
        let flat = Project::with(&config, &format!("jq = '{projection}'"), &runs);
        let wrapped = Project::with(&config, &format!("jq = '.all[] | {projection}'"), &[json!({"all": runs})]);
        assert_eq!([flat, wrapped].map(|it| is_doubted(&it.build(0))), [doubted; 2], "{second}");
    }
}

#[test]
fn two_sources_do_not_read_one_figure_from_fields_that_both_have() {
    for (more, codes) in [(json!({"out": 9, "all": 900}), DOUBTED), (json!({"out": 9}), &[])] {
        let first = [run("a", "m", 1, json!({"score": 1, "use": more}))];
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "fields = { tokens = 'use.out' }", &first);
        project.write_lines("b.jsonl", &[run("b", "m", 1, json!({"score": 1, "use": {"all": 900}}))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'b.jsonl'\nfields = { tokens = 'use.all' }\n");
        let summary = project.build(0);
        assert_eq!(summary.codes(), codes);
        for code in codes {
            let line = summary.finding(code)["remedy"].as_str().unwrap().split_once("source: ").unwrap().1;
            project.edit("bench-report.toml", "'use.out' }", &format!("'use.out' }}\n{line}"));
            assert!(project.build(0).codes().is_empty());
        }
    }
}

#[test]
fn a_failure_below_the_listed_scores_is_a_caution() {
    let runs = [run("t", "m", 1, json!({"score": 3})), run("t", "m", 2, json!({"status": "error"}))];
    for (more, codes) in
        [("allowed = [1, 2, 3]", DOUBTED), ("allowed = [1, 2, 3]\nmin = 1", &[]), ("allowed = [0, 1, 3]", &[])]
    {
        let config = plan(&["t"], &["m"], 2, 1) + &format!("[[metrics]]\nname = 'score'\nmax = 3\n{more}\n");
        assert_eq!(Project::with(&config, "", &runs).build(0).codes(), codes, "{more}");
    }
}

#[test]
fn a_lost_failure_blocks_by_its_metrics_own_worst_score() {
    for (scale, score, code) in [("better = 'lower'", 0, 1), ("min = 1\nmax = 5", 1, 0)] {
        let config = plan(&["t"], &["m"], 1, 1) + &format!("[[metrics]]\nname = 'score'\n{scale}\n");
        let late = [run("t", "m", 1, json!({"status": "timeout", "score": score}))];
        assert!(is_doubted(&Project::with(&config, "jq = '{tool, model, prompt_id, score}'", &late).build(code)));
    }
}

#[test]
fn a_mapping_does_not_hide_a_records_own_failure_or_its_second_version() {
    let config = plan(&["t"], &["m"], 1, 2) + "timeout_ms = 100\n";
    for (field, mapped, own, code) in [
        ("status", json!("ok"), [json!("ok"), json!("timeout")], "ambiguous-record"),
        ("latency_ms", json!(5), [json!(6), json!(500)], "ambiguous-record"),
        ("model", json!("m"), [json!("m"), json!("other")], "settings-differ"),
        ("tool_version", json!("1"), [json!("1"), json!("2")], "settings-differ"),
    ] {
        let with = |own: [&Value; 2]| {
            let one =
                |at: usize| run("t", "m", 1, json!({"score": 1, "repeat": at + 1, "asked": mapped, field: own[at]}));
            Project::with(&config, &format!("fields = {{ {field} = 'asked' }}"), &[one(0), one(1)])
        };
        with([&own[0], &own[1]]).build(i32::from(code == "ambiguous-record")).finding(code);
        assert!(!with([&own[0], &own[0]]).build(0).codes().contains(&code), "{field}");
    }
}

#[test]
fn a_mapping_that_only_one_source_got_is_a_caution() {
    for (more, codes) in [(json!({"regraded": 1}), DOUBTED), (json!({"regraded": 0}), &[]), (json!({}), &[])] {
        let first = [run("a", "m", 1, json!({"score": 0, "regraded": 1}))];
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "fields = { score = 'regraded' }", &first);
        project.write_lines("b.jsonl", &[run("b", "m", 1, merged(json!({"score": 0}), more))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'b.jsonl'\n");
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn two_sources_whose_tools_are_crossed_are_a_caution() {
    for (tools, is_crossed) in [(["plain", "wren"], true), (["wren", "plain"], false)] {
        let project = Project::new();
        project.write("bench-report.toml", plan(&["plain", "wren"], &["m"], 1, 1));
        for (file, tool) in ["wren.jsonl", "plain.jsonl"].into_iter().zip(tools) {
            project.write_lines(file, &[json!({"model": "m", "prompt_id": "q1", "score": 1})]);
            project
                .append("bench-report.toml", &format!("\n[[sources]]\npath = '{file}'\nset = {{ tool = '{tool}' }}\n"));
        }
        assert_eq!(is_doubted(&project.build(0)), is_crossed);
    }
}

#[test]
fn a_mapped_metric_is_not_filled_from_the_records_own() {
    let config = plan(&["t"], &["m"], 1, 1) + "[[metrics]]\nname = 'overall'\n";
    for target in ["score", "'scores.overall'"] {
        for own in [json!({"score": 1}), json!({"scores": {"overall": 1}}), json!({"scores.overall": 1})] {
            let by_name = [(json!({}), 1), (json!({"human": 0}), 0)].into_iter().filter(|_| target != "score");
            for (human, code) in by_name.chain([(json!({"human": null}), 1)]) {
                let records = [run("t", "m", 1, merged(own.clone(), human.clone()))];
                let summary =
                    Project::with(&config, &format!("fields = {{ {target} = 'human' }}"), &records).build(code);
                assert_eq!(
                    summary.cell("t", "m")["metrics"]["overall"]["mean"].as_f64(),
                    human["human"].as_f64(),
                    "{target} {own}"
                );
            }
        }
    }
}

#[test]
fn one_error_is_not_a_failure_for_one_tool_and_a_note_for_another_unsaid() {
    for (second, is_uneven) in [("note", true), ("fail", false)] {
        let failed = |tool| [run(tool, "m", 1, json!({"score": 0, "error": "Refused"}))];
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "errors = 'fail'", &failed("a"));
        project.write_lines("b.jsonl", &failed("b"));
        project.append("bench-report.toml", &format!("\n[[sources]]\npath = 'b.jsonl'\nerrors = '{second}'\n"));
        assert_eq!(is_doubted(&project.build(0)), is_uneven);
    }
}

#[test]
fn a_mapping_that_was_left_over_from_another_metric_is_a_caution() {
    let runs = [run("t", "m", 1, json!({"precision": 0.9, "recall": 0.3}))];
    for (metric, codes) in [("recall", DOUBTED), ("precision", &[]), ("quality", &[])] {
        let config = plan(&["t"], &["m"], 1, 1) + &format!("[[metrics]]\nname = '{metric}'\n");
        assert_eq!(Project::with(&config, "fields = { score = 'precision' }", &runs).build(0).codes(), codes);
    }
}

#[test]
fn a_source_that_was_copied_and_half_changed_is_a_caution() {
    for (columns, doubted) in [
        (["web_mark", "mcp_mark"], false),
        (["no_mcp_mark", "mcp_mark"], false),
        (["mark", "mark"], true),
        (["mcp_mark", "web_mark"], true),
    ] {
        let (project, mut config) = (Project::new(), plan(&["web", "mcp"], &["m"], 1, 1));
        for (tool, column) in ["web", "mcp"].into_iter().zip(columns) {
            let fields = format!("{{ score = '{column}', latency_ms = '{tool}_ms' }}");
            config += &format!("[[sources]]\npath = 'r.csv'\nset = {{ tool = '{tool}' }}\nfields = {fields}\n");
        }
        project.write("bench-report.toml", config);
        project.write("r.csv", "model,prompt_id,no_mcp_mark,mark,web_mark,mcp_mark,web_ms,mcp_ms\nm,q1,1,1,1,0,5,6\n");
        assert_eq!(super::is_doubted(&project.build(0)), doubted, "{columns:?}");
    }
    let project = Project::new();
    let sources = ["m", "n"].map(|model| format!("[[sources]]\npath = 'r.csv'\nset = {{ model = '{model}' }}\n"));
    project.write("bench-report.toml", plan(&["t"], &["m", "n"], 1, 1) + &sources.concat());
    project.write("r.csv", "tool,prompt_id,score\nt,q1,1\n");
    assert!(super::is_doubted(&project.build(0)));
}

#[test]
fn failures_that_a_file_holds_apart_are_not_dropped_unsaid() {
    let results = [1, 2].map(|n| run("t", "m", n, json!({"score": 1})));
    for (errors, filter, doubted) in [
        (json!({"q3": "RateLimitError"}), ".results[]", true),
        (json!([run("t", "m", 3, json!({"status": "timeout"}))]), ".results[]", true),
        (json!([]), ".results[]", false),
        (json!(["slow disk"]), "del(.errors) | .results[]", false),
    ] {
        let whole = [json!({"results": results, "errors": errors})];
        let project = Project::with(&plan(&["t"], &["m"], 2, 1), &format!("jq = '{filter}'"), &whole);
        assert_eq!(super::is_doubted(&project.build(0)), doubted, "{errors}");
    }
}

#[test]
fn repeats_of_another_checkpoint_or_metric_are_disclosed() {
    for key in ["checkpoint", "metric"] {
        let runs =
            [1, 2].map(|repeat| run("t", "m", 1, json!({"score": 1, "repeat": repeat, key: format!("k{repeat}")})));
        assert_eq!(Project::with(&plan(&["t"], &["m"], 1, 2), "", &runs).build(0).codes(), ["settings-differ"]);
    }
}

#[test]
fn a_list_of_failures_with_causes_is_not_dropped_unsaid() {
    let results = [1, 2].map(|n| run("t", "m", n, json!({"score": 1})));
    for (failure, doubted) in [
        (json!({"id": "q3", "reason": "timeout"}), true),
        (json!({"id": "q3", "error": "timeout"}), true),
        (json!({"id": "q2"}), false),
    ] {
        let whole = [json!({"results": results, "failures": [failure]})];
        let project = Project::with(&plan(&["t"], &["m"], 2, 1), "jq = '.results[]'", &whole);
        assert_eq!(super::is_doubted(&project.build(0)), doubted);
    }
}

#[test]
fn a_files_count_of_errors_is_held_against_its_runs() {
    let results = [1, 2].map(|n| run("t", "m", n, json!({"score": 1})));
    for (header, filter, doubted) in [
        (json!({"summary": {"errors": 10}}), ".results[]", true),
        (json!({"n_timeouts": 1}), ".results[]", true),
        (json!({"summary": {"errors": 0, "failed": 2}}), ".results[]", false),
        (json!({"summary": {"errors": 10}}), "del(.summary.errors) | .results[]", false),
    ] {
        let whole = [crate::support::merged(json!({"results": results}), header)];
        let project = Project::with(&plan(&["t"], &["m"], 2, 1), &format!("jq = '{filter}'"), &whole);
        assert_eq!(super::is_doubted(&project.build(0)), doubted, "{whole:?}");
    }
}
