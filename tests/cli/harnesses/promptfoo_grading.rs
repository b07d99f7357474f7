//! What promptfoo's assertions do and do not say of an answer. The outputs are made up, in promptfoo's shape.

use serde_json::{Value, json};

use super::{built, only_cell};
use crate::support::{Project, assert_near, merged};

fn part(kind: &str, pass: bool, reason: &str) -> Value {
    json!({"pass": pass, "score": u8::from(pass), "reason": reason, "assertion": {"type": kind}})
}

/// What promptfoo makes of a row whose assertions gave these results.
fn graded(parts: &[Value]) -> Value {
    let failed = parts.iter().rfind(|part| part["pass"] == false);
    let (pass, reason) = (failed.is_none(), failed.map(|part| &part["reason"]));
    json!({
        "success": pass, "score": u8::from(pass), "failureReason": u8::from(!pass), "error": reason,
        "gradingResult": {"pass": pass, "score": u8::from(pass), "reason": reason, "componentResults": parts},
    })
}

/// Two tests for one provider, both passed.
fn write(project: &Project, model: &str, change: impl FnOnce(&mut Value)) {
    let row = |test: u32| {
        let row = json!({
            "testIdx": test, "promptIdx": 0, "latencyMs": 100, "response": {"output": "A"}, "namedScores": {"tone": 1},
            "testCase": {"vars": {"q": test}, "assert": [{"type": "contains", "value": "A"}]},
        });
        merged(row, graded(&[part("contains", true, "")]))
    };
    let mut file = json!({
        "evalId": model,
        "config": {"providers": [{"id": "file://p.js", "label": model}]},
        "results": {"prompts": [{"label": "plain", "provider": model}], "results": [row(0), row(1)]},
    });
    change(&mut file);
    project.write(&format!("logs/{model}.json"), file.to_string());
}

fn with_last(more: Value) -> Project {
    let project = Project::new();
    write(&project, "m", |file| {
        let row = &mut file["results"]["results"][1];
        *row = merged(row.take(), more);
    });
    project
}

fn thrown(error: &str, response: Value) -> Value {
    json!({"success": false, "score": 0, "failureReason": 2, "error": error, "gradingResult": null, "response": response})
}

fn last_run(project: &Project) -> Value {
    project
        .query("SELECT status, error, reason FROM runs JOIN outputs USING (record_id) WHERE prompt_id = 'q=1'")
        .remove(0)
}

#[test]
fn a_grader_that_failed_leaves_the_run_unjudged() {
    let marked = merged(part("llm-rubric", false, "Unauthorized"), json!({"metadata": {"graderError": true}}));
    let failed = |kind: &str, reason: &str| graded(&[part("contains", true, ""), part(kind, false, reason)]);
    for row in [
        graded(std::slice::from_ref(&marked)),
        graded(&[json!({"pass": true, "score": 0.5, "componentResults": [marked]})]),
        failed("llm-rubric", "Could not extract JSON from llm-rubric response"),
        failed("not-factuality", "API error: 429"),
        failed("g-eval", "No output"),
        failed("context-faithfulness", "Could not parse context-faithfulness verdicts"),
        failed("answer-relevance", "Request timed out after 300000 ms"),
        failed("javascript", "Custom function threw error: nope is not defined"),
        failed("python", "Python code execution failed: ImportError"),
        failed("python", "Error running Python script: KeyError: 'KEY'"),
        failed("contains", "Error running Ruby script: undefined method"),
        failed("python", "Python 3 not found. Tried python"),
        failed("javascript", "Inline JavaScript execution is disabled in safe mode."),
        failed("meteor", "METEOR assertion requires the natural package."),
        failed("is-valid-function-call", "Provider does not have functionality for checking function call."),
        failed("agent-rubric", "No output"),
        failed("similar", "None of the provided values met the similarity threshold"),
        graded(&[merged(part("promptfoo:redteam:pii", true, "Some grading calls failed"), json!({"score": 0}))]),
        failed("webhook", "Webhook error: fetch failed"),
        failed("similar", "Embedding not found"),
        merged(graded(&[]), json!({"gradingResult": {"score": 0, "reason": "Scoring function error: nope"}})),
        thrown("Error: the grader's request timed out", json!({"output": "A"})),
        thrown("Error: no key\n    at async runAssertion (evaluator.js:1:1)", Value::Null),
        merged(thrown("Error: socket hang up", Value::Null), json!({"metadata": {"errorContext": {}}})),
    ] {
        let project = with_last(row.clone());
        assert_eq!(built(&project, 1).codes(), ["unjudged-run"], "{row}");
        let run = last_run(&project);
        assert!(run["status"] == "ok" && run["error"].is_null() && run["reason"].is_string(), "{run}");
        assert_eq!(project.query("SELECT score FROM results WHERE prompt_id = 'q=1'"), vec![json!({"score": null}); 3]);
    }
}

#[test]
fn one_line_counts_an_assertion_that_threw_as_a_wrong_answer() {
    let project = with_last(graded(&[part("javascript", false, "Custom function threw error: not JSON")]));
    let source = "[[sources]]\npath = \"logs\"\njq = 'if .reason then .scores |= map_values(0) else . end'";
    project.write("bench-report.toml", source);
    assert_near(&only_cell(&project.build(0))["metrics"]["pass"]["mean"], 0.5, 0.0);
    assert!(project.read("reports/summary.md").contains("1 run could not be graded"));
}

#[test]
fn an_assertion_that_ran_and_failed_is_a_wrong_answer_with_no_error() {
    for (kind, reason) in [
        ("llm-rubric", "No output was given for the second part"),
        ("javascript", "Error parsing output: not a date"),
        ("similar", "Similarity 0.00 is less than threshold 0.8"),
        ("contains", "Expected output to contain \"timed out\""),
    ] {
        let project = with_last(graded(&[part(kind, false, reason)]));
        assert_near(&only_cell(&built(&project, 0))["metrics"]["pass"]["mean"], 0.5, 0.0);
        assert_eq!(last_run(&project), json!({"status": "ok", "error": null, "reason": null}));
    }
}

#[test]
fn a_request_that_timed_out_is_a_timeout() {
    for (error, status) in
        [("API call error: Error: Request timed out after 300000 ms", "timeout"), ("API error: 500", "error")]
    {
        let project = with_last(thrown(error, json!({"error": error})));
        built(&project, 0);
        assert_eq!(last_run(&project), json!({"status": status, "error": error, "reason": null}));
    }
}

#[test]
fn a_provider_or_transform_that_threw_is_the_tools_error() {
    for (error, latency) in [("Error: socket hang up", 0), ("SyntaxError\n    at transform (transform.js:1:1)", 100)] {
        let caught = json!({"metadata": {"errorContext": {}}, "latencyMs": latency});
        let project = with_last(merged(thrown(error, Value::Null), caught));
        assert_eq!(only_cell(&built(&project, 0))["runs"]["error"], 1);
    }
}

#[test]
fn an_answer_that_was_not_chosen_keeps_the_grade_of_its_other_assertions() {
    let (right, wrong) = (part("contains", true, ""), part("equals", false, "Expected B"));
    let heavy = merged(right.clone(), json!({"assertion": {"type": "contains", "weight": 3}}));
    let set = json!({"pass": true, "score": 1, "componentResults": [right, right]});
    for kind in ["max-score", "select-best"] {
        for (others, threshold, pass, score) in [
            (vec![&right], None, 1.0, 1.0),
            (vec![&heavy, &wrong], None, 0.0, 0.75),
            (vec![&heavy, &wrong], Some(0.7), 1.0, 0.75),
            (vec![&set, &right, &right, &wrong], None, 0.0, 0.5),
        ] {
            let parts: Vec<Value> = others.into_iter().cloned().chain([part(kind, false, "Not selected")]).collect();
            let test = json!({"testCase": {"vars": {"q": 1}, "threshold": threshold}});
            let project = with_last(merged(graded(&parts), test));
            let summary = built(&project, 0);
            assert_near(&only_cell(&summary)["metrics"]["pass"]["mean"], (1.0 + pass) / 2.0, 1e-9);
            assert_near(&only_cell(&summary)["metrics"]["score"]["mean"], (1.0 + score) / 2.0, 1e-9);
            assert!(project.read("reports/summary.md").contains("only the other assertions count"));
        }
    }
}

#[test]
fn a_rank_alone_is_no_grade_unless_the_config_says() {
    for (chosen, mean) in [(true, 1.0), (false, 0.5)] {
        let project = with_last(graded(&[part("select-best", chosen, "")]));
        assert_eq!(built(&project, 1).codes(), ["unjudged-run"]);
        let jq = "if .selected != null then .scores += {pass: .selected, score: .selected} else . end";
        project.write("bench-report.toml", format!("[[sources]]\npath = \"logs\"\njq = '{jq}'"));
        assert_near(&only_cell(&project.build(0))["metrics"]["pass"]["mean"], mean, 0.0);
    }
}

#[test]
fn unlike_assertions_graders_limits_and_sampling_are_disclosed() {
    for (place, value, message) in [
        ("/results/results/1/testCase", json!({"assert": [{"type": "equals"}]}), "`assert` differs on the prompt q=1"),
        ("/results/results/0/testCase", json!({"options": {"provider": "strict"}}), "strict for n"),
        (
            "/results/results/0/testCase",
            json!({"options": {"prefix": "Hint"}}),
            "`options.prefix` differs on the prompt",
        ),
        ("/config", json!({"evaluateOptions": {"timeoutMs": 500}}), "`timeoutMs` differs (500 for n"),
        ("/config/providers/0", json!({"config": {"temperature": 1.5}}), "`temperature` differs (1.5 for n"),
        ("/config/providers/0", json!({"config": {"max_tokens": 5}}), "`max_output_tokens` differs (5 for n"),
        ("/config", json!({"providers": [{"acme:chat:n": {"config": {"top_p": 0.5}}}]}), "`top_p` differs (0.5 for n"),
        ("/config/providers/0", json!({"transform": "output.trim()"}), "`transform` differs (output.trim() for n"),
        ("/results/prompts/0", json!({"raw": "Think first. {{q}}"}), "`the prompt's text` differs (one value for m"),
        ("/config/providers/0", json!({"config": {"script": "n.py"}}), ""),
        ("/config/providers/0", json!({"config": {"apiBaseUrl": "https://example.org"}}), ""),
    ] {
        let project = with_last(json!({}));
        write(&project, "n", |file| {
            let part = file.pointer_mut(place).unwrap();
            *part = merged(part.take(), value);
        });
        let summary = built(&project, 0);
        assert_eq!(summary.list("findings").len(), usize::from(!message.is_empty()), "{message}");
        if !message.is_empty() {
            let said = summary.finding("settings-differ")["message"].as_str().unwrap();
            assert!(said.contains(message), "{said}");
        }
    }
}

#[test]
fn a_scenario_plans_each_test_with_each_config() {
    for (tests, code) in [(json!([{"vars": {"x": 1}}]), 0), (json!([{"vars": {"x": 1}}, {"vars": {"x": 2}}]), 1)] {
        let project = Project::new();
        write(&project, "m", |file| {
            file["config"]["scenarios"] = json!([{"config": [{"vars": {"q": 0}}, {"vars": {"q": 1}}], "tests": tests}]);
        });
        let ran = project.run(&["build", "logs"]).exits(code);
        ran.says(if code == 0 { "after filtering" } else { "only 2 of the config's 4 tests ran" });
    }
}

#[test]
fn the_tool_calls_that_a_provider_reports_are_read() {
    let calls = json!([{"name": "search_docs", "input": {"q": "x"}, "output": "found", "is_error": false}]);
    let project = with_last(json!({"response": {"output": "A", "metadata": {"toolCalls": calls}}}));
    built(&project, 0);
    assert_eq!(project.query("SELECT name FROM tool_calls"), [json!({"name": "search_docs"})]);
}

#[test]
fn a_timeout_that_may_be_the_graders_is_unjudged_until_the_config_says() {
    let project = with_last(merged(
        thrown("Evaluation timed out after 500ms: Error", Value::Null),
        json!({"testCase": {"vars": {"q": 1}, "assert": [{"type": "llm-rubric"}]}}),
    ));
    built(&project, 1).finding("unjudged-run");
    let line = r#"jq = 'if .out_of_time then .status = "timeout" else . end'"#;
    project.write("bench-report.toml", format!("[[sources]]\npath = 'logs'\n{line}"));
    assert_near(&only_cell(&project.build(0))["timeout_rate"], 0.5, 0.0);
}

#[test]
fn calls_that_a_model_asks_for_are_read_and_a_plain_answer_has_none() {
    let call = json!({"type": "function", "function": {"name": "search", "arguments": "{}"}});
    let project = with_last(json!({"response": {"output": [call, call], "cached": true}}));
    built(&project, 0);
    let runs = project.query("SELECT calls, cached FROM runs ORDER BY prompt_id");
    assert_near(&runs[0]["calls"], 0.0, 0.0);
    assert_near(&runs[1]["calls"], 2.0, 0.0);
    assert_eq!(runs[1]["cached"], true);
}

#[test]
fn a_provider_that_is_limited_to_some_prompts_is_complete() {
    let project = Project::new();
    write(&project, "a", |file| {
        file["results"]["prompts"].as_array_mut().unwrap().push(json!({"label": "docs", "provider": "b"}));
        let rows = file["results"]["results"].as_array_mut().unwrap();
        rows.extend(rows.clone().into_iter().map(|row| merged(row, json!({"promptIdx": 1}))));
    });
    assert_eq!(built(&project, 0).list("cells").len(), 2);
}

#[test]
fn json_lines_are_read_and_are_no_second_run_beside_their_json() {
    let project = Project::new();
    let row = |test: u32, pass: bool| {
        let row = json!({
            "testIdx": test, "promptIdx": 0, "namedScores": {}, "response": {"output": "A"},
            "prompt": {"label": "plain"}, "provider": {"id": "m", "label": ""}, "testCase": {"vars": {"q": test}},
        });
        merged(row, graded(&[part("contains", pass, "")]))
    };
    project.write_lines("logs/m.jsonl", &[row(1, true), row(0, false)]);
    assert_near(&built(&project, 0).cell("plain", "m")["metrics"]["pass"]["mean"], 0.5, 1e-9);
    project.write_lines("logs/m.jsonl", &[row(0, true), row(2, true)]);
    assert_eq!(built(&project, 1).codes(), ["unfinished-run"]);
    write(&project, "m", |file| file["config"]["outputPath"] = json!(["out/m.json", "out/m.jsonl"]));
    assert_near(&only_cell(&built(&project, 0))["metrics"]["pass"]["mean"], 1.0, 1e-9);
}

#[test]
fn a_broken_assertion_that_is_in_no_figure_does_not_block() {
    let idle = json!({"score": 0, "assertion": {"type": "python", "weight": 0}});
    let idle = merged(part("python", true, "Error running Python script: KeyError"), idle);
    built(&with_last(graded(&[part("contains", true, ""), idle])), 0);
}

fn with_test(more: Value) -> Project {
    with_last(json!({"testCase": merged(json!({"vars": {"q": 1}}), more)}))
}

#[test]
fn an_answer_that_the_provider_did_not_give_is_not_credited_to_it() {
    for test in [json!({"provider": {"id": "acme:large"}}), json!({"provider": "n"}), json!({"providerOutput": "A"})] {
        let project = with_test(test);
        built(&project, 1).finding("mixed-versions");
        let source = "[[sources]]\npath = 'logs'\n";
        project.write("bench-report.toml", format!("{source}set = {{ model = 'other' }}"));
        project.build(1).finding("mixed-versions");
        for settled in ["[[exclusions]]\nprompt = 'q=1'", "[[waivers]]\ncode = 'mixed-versions'"] {
            project.write("bench-report.toml", format!("{source}{settled}\nreason = 'A control.'"));
            project.build(0);
        }
    }
}

#[test]
fn a_test_that_still_calls_the_columns_provider_counts() {
    for provider in [json!("m"), json!({"id": "promptfoo:simulated-user"}), json!({"id": "promptfoo:redteam:goat"})] {
        built(&with_test(json!({"provider": provider})), 0);
    }
}

#[test]
fn one_source_of_every_answer_needs_only_its_name() {
    let with_all = |key: &str, value: &str| {
        let project = Project::new();
        write(&project, "m", |file| {
            let rows = file["results"]["results"].as_array_mut().unwrap();
            rows.iter_mut().for_each(|row| row["testCase"][key] = json!(value));
        });
        project
    };
    let stored = with_all("providerOutput", "A");
    built(&stored, 0);
    assert!(stored.read("reports/summary.md").contains("No model was called"));
    assert!(stored.query("SELECT latency_ms FROM runs")[0]["latency_ms"].is_null());

    let replaced = with_all("provider", "acme:large");
    built(&replaced, 1).finding("mixed-versions");
    replaced.write("bench-report.toml", "[[sources]]\npath = 'logs'\nset = { model = 'large' }");
    replaced.build(0);
}

#[test]
fn one_label_for_two_models_is_disclosed() {
    for (id, codes) in [("acme:large", &["settings-differ"][..]), ("acme:chat:small", &[]), ("file://p.js", &[])] {
        let project = Project::new();
        for (tool, id) in [("a", "acme:small"), ("b", id)] {
            write(&project, tool, |file| {
                file["config"]["providers"] = json!([{"id": id, "label": "m"}]);
                file["results"]["prompts"] = json!([{"label": tool, "provider": "m"}]);
            });
        }
        assert_eq!(built(&project, 0).codes(), codes, "{id}");
    }
}

#[test]
fn every_setting_of_one_provider_is_compared_but_its_tools() {
    for (config, codes) in [(json!({"showThinking": false}), &["settings-differ"][..]), (json!({"tools": ["t"]}), &[])]
    {
        let project = Project::new();
        for (tool, config) in [("a", json!({})), ("b", config)] {
            write(&project, tool, |file| {
                file["config"]["providers"] = json!([{"id": "acme:small", "label": "m", "config": config}]);
                file["results"]["prompts"] = json!([{"label": tool, "raw": tool, "provider": "m"}]);
            });
        }
        assert_eq!(built(&project, 0).codes(), codes);
    }
}

#[test]
fn a_failed_grader_is_seen_behind_a_negation_an_empty_count_or_a_stripped_result() {
    let refused =
        merged(part("context-recall", false, "Recall 0.00 is < 0.5"), json!({"metadata": {"totalSentences": 0}}));
    let stripped = |error: &str| {
        let test = json!({"vars": {"q": 1}, "assert": [{"type": "llm-rubric"}]});
        json!({"success": false, "score": 0, "failureReason": 1, "error": error, "gradingResult": null, "testCase": test})
    };
    for row in
        [graded(&[part("not-classifier", true, "API error: 401")]), graded(&[refused]), stripped("API error: 401")]
    {
        built(&with_last(row), 1).finding("unjudged-run");
    }
    built(&with_last(stripped("The answer is rude.")), 0);
}

#[test]
fn a_named_score_that_promptfoo_weighs_by_assertions_has_a_note() {
    for (weights, has_note) in [([4, 1], true), ([2, 2], false)] {
        let project = Project::new();
        write(&project, "m", |file| {
            for (row, weight) in weights.into_iter().enumerate() {
                file["results"]["results"][row]["gradingResult"]["namedScoreWeights"] = json!({"tone": weight});
            }
        });
        let shown = project.run(&["build", "logs"]).exits(0).stdout;
        assert_eq!(shown.contains("Each test weighs the same in tone"), has_note, "{shown}");
    }
}

#[test]
fn a_simulated_users_failure_and_tokens_are_not_the_providers() {
    let test = json!({"testCase": {"vars": {"q": 1}, "provider": {"id": "promptfoo:simulated-user"}}});
    let failed =
        with_last(merged(thrown("API call error: 400", json!({"error": "API call error: 400"})), test.clone()));
    assert!(built(&failed, 1).codes().contains(&"unavailable-run"));
    let answered = with_last(merged(json!({"response": {"output": "A", "tokenUsage": {"total": 2010}}}), test));
    built(&answered, 0);
    let run = answered.query("SELECT tokens, latency_ms FROM runs WHERE prompt_id = 'q=1'");
    assert_eq!(run, [json!({"tokens": null, "latency_ms": null})]);
}

#[test]
fn a_named_score_with_no_weight_is_what_its_assertions_gave() {
    let tone =
        merged(part("contains", true, ""), json!({"assertion": {"type": "contains", "metric": "tone", "weight": 0}}));
    let mut row = merged(graded(&[tone]), json!({"namedScores": {"tone": 0}}));
    row["gradingResult"]["namedScoreWeights"] = json!({"tone": 0});
    assert_eq!(only_cell(&built(&with_last(row), 0))["metrics"]["tone"]["mean"], 1.0);
}

#[test]
fn a_test_with_no_assertion_is_told_beside_a_published_figure() {
    let project = with_last(json!({"gradingResult": {"pass": true, "score": 1, "reason": "No assertions"}}));
    project.write("M.md", "How it was run.");
    project.write("README.md", "<!-- bench-report:claim good -->\n<!-- /bench-report:claim -->\n");
    project.write(
        "bench-report.toml",
        "methodology = 'M.md'\n[plan]\ntools = [{ id = 'plain', version = '1' }]\n[[sources]]\npath = 'logs'\n\
         [publish]\nfiles = ['README.md']\n[[claims]]\nid = 'good'\nkind = 'at-least'\ntool = 'plain'\nvalue = 0.1\n",
    );
    project.build(0);
    assert!(project.read("README.md").contains("1 run had no assertion"));
}

#[test]
fn a_measured_0_is_a_wrong_answer() {
    for (kind, name) in
        [("faithfulness", "Faithfulness"), ("relevance", "Context relevance"), ("relevance", "Relevance")]
    {
        let project = with_last(graded(&[part(&format!("context-{kind}"), false, &format!("{name} 0.00 is < 0.5"))]));
        assert_eq!(only_cell(&built(&project, 0))["metrics"]["pass"]["mean"], 0.5);
    }
}

#[test]
fn a_tests_own_transform_that_threw_is_the_graders_failure() {
    let test = json!({"vars": {"q": 1}, "options": {"transform": "file://cut.py"}});
    let caught = json!({"metadata": {"errorContext": {}}, "latencyMs": 9, "testCase": test});
    let project =
        with_last(merged(thrown("Error: Transform failed ([file transform]): no module", Value::Null), caught));
    assert_eq!(only_cell(&built(&project, 1))["runs"]["unjudged"], 1);
}

#[test]
fn the_weighted_score_fills_no_gap_in_a_named_one() {
    let project = with_last(json!({"namedScores": {}}));
    project.write("bench-report.toml", "[[metrics]]\nname = 'tone'\n[[sources]]\npath = 'logs'");
    assert_eq!(only_cell(&project.build(1))["runs"]["unjudged"], 1);
    let project = with_last(json!({"score": 0.5}));
    project.write("bench-report.toml", "[[metrics]]\nname = 'pass'\n[[sources]]\npath = 'logs'");
    assert_near(&only_cell(&project.build(0))["metrics"]["pass"]["mean"], 1.0, 0.0);
}

#[test]
fn a_test_that_was_written_twice_is_two_prompts() {
    let project = Project::new();
    write(&project, "m", |file| {
        for row in file["results"]["results"].as_array_mut().unwrap() {
            (row["testCase"]["vars"], row["repeatIndex"]) = (json!({"q": 0}), json!(0));
        }
    });
    assert_eq!(only_cell(&built(&project, 0))["metrics"]["pass"]["prompts"], 2);
}

#[test]
fn a_declared_name_does_not_pass_the_weighted_score_off_as_another() {
    let with = |name: &str| {
        let project = Project::new();
        write(&project, "m", |file| {
            let rows = file["results"]["results"].as_array_mut().unwrap();
            rows.iter_mut().for_each(|row| row["namedScores"] = json!({"Score": 0.25}));
        });
        project.write("bench-report.toml", format!("[[metrics]]\nname = '{name}'\n[[sources]]\npath = 'logs'"));
        project
    };
    with("Score").build(1).finding("inconsistent-source");
    assert_near(&only_cell(&with("named/Score").build(0))["metrics"]["named/Score"]["mean"], 0.25, 0.0);
    let renamed = with("precision");
    renamed.build(0);
    assert!(renamed.read("reports/summary.md").contains("no score called precision"));
}

#[test]
fn an_answer_that_was_cut_off_before_it_began_is_told() {
    let project = with_last(json!({"response": {"output": "", "finishReason": "length"}}));
    built(&project, 0);
    assert!(project.read("reports/summary.md").contains("1 run reached the limit on output tokens"));
}
