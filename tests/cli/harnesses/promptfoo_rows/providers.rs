//! Which provider gave an answer, to which test, and under which settings.

use serde_json::json;

use super::{graded, part, with_last, with_test, write};
use crate::harnesses::{built, only_cell};
use crate::support::{Project, assert_near, merged};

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
        (
            "/config",
            json!({"defaultTest": {"options": {"provider": {"config": {"model": "small"}}}}}),
            "`the grader's model` differs",
        ),
        ("/config", json!({"evaluateOptions": {"timeoutMs": 500}}), "`timeoutMs` differs (500 for n"),
        ("/config/providers/0", json!({"config": {"temperature": 1.5}}), "`temperature` differs (1.5 for n"),
        ("/config/providers/0", json!({"config": {"max_tokens": 5}}), "`max_output_tokens` differs (5 for n"),
        (
            "/config/providers/0",
            json!({"config": {"passthrough": {"max_tokens": 6}}}),
            "`max_output_tokens` differs (6 for n",
        ),
        (
            "/results/results/0",
            json!({"prompt": {"config": {"max_tokens": 7}}}),
            "`max_output_tokens` differs (7 for n",
        ),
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
fn metadata_that_an_assertion_reads_is_compared() {
    for (script, differs) in [("output == context.test.metadata.key", true), ("output == 'A'", false)] {
        let project = Project::new();
        for model in ["m", "n"] {
            write(&project, model, |file| {
                let test = &mut file["results"]["results"][0]["testCase"];
                (test["assert"], test["metadata"]) =
                    (json!([{"type": "javascript", "value": script}]), json!({"key": model}));
            });
        }
        assert_eq!(built(&project, 0).codes().contains(&"settings-differ"), differs, "{script}");
    }
}

#[test]
fn a_test_that_names_another_model_is_not_the_columns() {
    built(&with_test(json!({"options": {"model": "big"}})), 1).finding("mixed-versions");
    let passed = json!({"passthrough": {"model": "big"}});
    built(&with_test(json!({"options": passed})), 1).finding("mixed-versions");
    built(&with_last(json!({"prompt": {"config": passed}})), 1).finding("mixed-versions");
}

#[test]
fn an_empty_reply_keeps_its_score_with_a_note() {
    for (output, told) in [("", true), ("A", false)] {
        let project = with_last(json!({"response": {"output": output}}));
        assert_eq!(project.run(&["build", "logs"]).exits(0).stdout.contains("had an empty reply"), told);
    }
}

#[test]
fn tests_that_send_the_same_prompt_are_one_question() {
    for (last, is_doubted) in [("Say: 1", true), ("Say: 2", false)] {
        let project = Project::new();
        write(&project, "m", |file| {
            let first = file["results"]["results"][0].clone();
            let row = |(text, at): (&str, u32)| {
                let own = json!({"testIdx": at, "testCase": {"vars": {"q": at}}, "provider": {"id": "vendor:m"}, "prompt": {"raw": text}});
                merged(first.clone(), own)
            };
            file["results"]["results"] = ["Say: 0", "Say: 1", last].into_iter().zip(0..).map(row).collect();
        });
        assert_eq!(built(&project, 0).codes().contains(&"prompts-differ"), is_doubted);
    }
}

#[test]
fn a_prompt_with_no_label_still_has_a_name() {
    let project = Project::new();
    write(&project, "m", |file| file["results"]["prompts"][0]["label"] = json!(""));
    assert_eq!(only_cell(&built(&project, 0))["tool"], "prompt");
}

#[test]
fn a_prompt_that_shows_no_variable_is_told() {
    for (id, prompts, told) in [
        ("vendor:m", ["Say: ", "Say: "], true),
        ("vendor:m", ["Say: 0", "Say: 1"], false),
        ("file://p.js", ["", ""], false),
    ] {
        let project = Project::new();
        write(&project, "m", |file| {
            for (row, raw) in file["results"]["results"].as_array_mut().unwrap().iter_mut().zip(prompts) {
                (row["prompt"], row["provider"]) = (json!({"raw": raw}), json!({"id": id}));
            }
        });
        project.run(&["build", "logs"]).exits(0);
        assert_eq!(project.read("reports/summary.md").contains("one and the same prompt"), told, "{id}");
    }
}

#[test]
fn an_assertion_is_compared_as_it_was_filled_in() {
    for (value, second, said) in [
        ("file://rubric.txt", "Be kind.", [true, false]),
        ("file://rubric.txt", "Be right.", [false, false]),
        ("file://rubric.js", "Be kind.", [false, false]),
        ("{{rubrik}}", "", [true, true]),
    ] {
        let project = Project::new();
        for (model, text) in [("m", "Be right."), ("n", second)] {
            write(&project, model, |file| {
                let part = &mut file["results"]["results"][0]["gradingResult"]["componentResults"][0];
                (part["assertion"]["value"], part["metadata"]) =
                    (json!(value), json!({"renderedAssertionValue": text}));
            });
        }
        project.run(&["build", "logs"]).exits(0);
        let summary = project.read("reports/summary.md");
        assert_eq!(["text of an assertion", "came to no text"].map(|it| summary.contains(it)), said, "{value}");
    }
}

#[test]
fn a_rating_from_the_viewer_and_a_blocked_prompt_are_noted() {
    let rated =
        json!({"gradingResult": {"componentResults": [part("contains", false, "No A"), part("human", true, "")]}});
    let blocked = |flagged: bool| json!({"response": {"guardrails": {"flagged": flagged}}});
    for (more, note, told) in [
        (rated, "1 run had a rating", true),
        (blocked(true), "content filter", true),
        (blocked(false), "content filter", false),
    ] {
        let project = with_last(more);
        built(&project, 0);
        assert_eq!(project.read("reports/summary.md").contains(note), told, "{note}");
    }
}
