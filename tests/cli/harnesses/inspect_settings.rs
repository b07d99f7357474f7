//! What changed between two of Inspect's logs, though their task and its arguments did not.

use serde_json::{Value, json};

use super::inspect_log::{ANSWER, GRADE, call, write};
use super::{assert_differs, built, differences};
use crate::support::{Project, Summary};

/// One tool with two models, each with these settings at `place`.
fn two_models(place: &str, settings: [Value; 2]) -> Summary {
    let project = Project::new();
    for (model, settings) in ["m", "n"].into_iter().zip(settings) {
        write(&project, model, |log| {
            (log["eval"]["model"], log["eval"]["task_args"]) = (json!(format!("mock/{model}")), json!({}));
            log["plan"] = json!({"steps": [], "config": {}});
            log["samples"].as_array_mut().unwrap().iter_mut().for_each(|sample| sample["events"] = json!([]));
            *log.pointer_mut(place).unwrap() = settings;
        });
    }
    built(&project, 0)
}

#[test]
fn a_solver_that_was_edited_between_two_models_is_disclosed() {
    let step = |params: Value| json!([{"solver": "system_message", "params": params}]);
    let edited = two_models("/plan/steps", ["Answer.", "Think first."].map(|text| step(json!({"template": text}))));
    assert_differs(&edited, "`plan.steps` differs (one value for mock/m; another for mock/n)");
    let told = two_models("/plan/config", [json!({}), json!({"system_message": "Think first."})]);
    assert_differs(&told, "`system_message` differs");

    let alike = [("x1", "0x7f01", "/home/a"), ("x2", "0x7fe2", "/srv")].map(|(id, address, folder)| {
        step(json!({"model": "mock/m", "shots": [{"id": id, "role": "user"}], "stop": format!("<function f at {address}>"), "file": format!("{folder}/p.md")}))
    });
    assert_eq!(differences(&two_models("/plan/steps", alike)), [""; 0]);
}

#[test]
fn a_corrected_answer_key_is_disclosed_and_shuffled_choices_are_not() {
    for (choices, target, differs) in [
        (["red", "blue"], "B", true),
        (["red", "blue"], "blue", true),
        (["red", "green"], "A", true),
        (["blue", "red"], "B", false),
    ] {
        let project = Project::new();
        for (tool, choices, target) in [("a", ["red", "blue"], "A"), ("b", choices, target)] {
            write(&project, tool, |log| {
                (log["samples"][0]["choices"], log["samples"][0]["target"]) = (json!(choices), json!(target));
            });
        }
        match (built(&project, 0), differs) {
            (summary, true) => assert_differs(&summary, "`choices or target` differs on the prompt 1"),
            (summary, false) => assert_eq!(differences(&summary), [""; 0]),
        }
    }
}

#[test]
fn arguments_that_differ_under_one_name_from_the_config_are_disclosed() {
    let project = Project::new();
    for (model, depth) in [("m", 3), ("n", 10)] {
        write(&project, model, |log| {
            (log["eval"]["model"], log["eval"]["task_args"]) = (json!(model), json!({"tool": "a", "depth": depth}));
        });
    }
    project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nfields = { tool = 'task_args.tool' }");
    assert_differs(&project.build(0), "`task_args.depth` differs (10 for n; 3 for m)");
}

#[test]
fn a_limit_that_was_raised_during_the_run_is_disclosed() {
    let project = Project::new();
    for (tool, name) in [("a", "max_samples"), ("b", "message_limit")] {
        let changes = json!([{"config": "eval", "name": name, "value": 500}]);
        write(&project, tool, |log| log["config_updates"] = json!([{"changes": changes}]));
    }
    assert_differs(&built(&project, 0), "`config_updates.message_limit` differs (500 for b; the default for a)");
}

#[test]
fn a_grader_that_gave_no_grade_is_not_left_out_of_a_panel() {
    let listed = json!({"name": "model_graded_qa", "options": {"model": ["mock/j", "mock/k"]}});
    let mixed =
        json!({"name": "multi_scorer", "options": {"scorers": [{"name": "includes"}, {"name": "model_graded_qa"}]}});
    let cascade = |params: Value| json!({"name": "cascade", "options": {"first": {"name": "exact"}, "then": {"name": "model_graded_qa", "params": params}}});
    let (usual, own) = (cascade(json!({})), cascade(json!({"grade_pattern": "VERDICT: (C|I)"})));
    for (scorer, replies, code) in [
        (&usual, &["I cannot help."][..], 1),
        (&usual, &[], 0),
        (&own, &["GRADE: C"], 1),
        (&own, &["VERDICT: C"], 0),
        (&listed, &["GRADE: C", "I cannot help."], 1),
        (&listed, &["GRADE: C", "", "**Grade**: I"], 0),
        (&mixed, &["I cannot help."], 1),
        (&mixed, &["GRADE: C"], 0),
    ] {
        let project = Project::new();
        write(&project, "a", |log| {
            let name = scorer["name"].as_str().unwrap();
            let spans = [json!({"event": "span_begin", "name": "scorers"}), json!({"type": "scorer", "name": name})];
            let calls = replies.iter().map(|reply| json!({"event": "model", "output": {"completion": reply}}));
            let events = Value::from_iter(spans.into_iter().chain(calls));
            log["eval"]["scorers"] = json!([scorer]);
            for sample in log["samples"].as_array_mut().unwrap() {
                (sample["scores"], sample["events"]) = (json!({name: {"value": 1}}), events.clone());
            }
        });
        assert_eq!(built(&project, code).codes().contains(&"unjudged-run"), code == 1);
    }
}

#[test]
fn a_retry_goes_with_a_figure_that_is_quoted_alone() {
    let project = Project::new();
    write(&project, "a", |log| log["samples"][0]["error_retries"] = json!([{"message": "429"}]));
    project.write("bench-report.toml", "methodology = 'M.md'\n[[sources]]\npath = 'logs'\nset = { tool_version = '1' }\n[publish]\nfiles = ['README.md']");
    project.write("M.md", "How it was run.");
    let marker = "<!-- bench-report:value figure=\"score\" tool=\"a\" model=\"mock/m\" -->";
    project.write("README.md", format!("It scores {marker}<!-- /bench-report:value -->.\n"));
    project.build(0);
    assert!(project.read("README.md").contains("1 run failed at first"));
}

#[test]
fn logs_with_another_answer_key_are_not_passed_over_in_silence() {
    let project = Project::new();
    write(&project, "a", |_| {});
    write(&project, "b", |log| {
        log["eval"]["task_args"] = json!({"tool": "a"});
        (log["samples"][0]["target"], log["samples"][0]["scores"]["qa"]["value"]) = (json!("no"), json!("I"));
    });
    for (task, mean, codes) in
        [("quiz", 0.75, &["ambiguous-record"][..]), ("quiz #1", 0.75, &[]), ("quiz #2", 0.5, &[])]
    {
        project.write("bench-report.toml", format!("[[sources]]\npath = 'logs'\ntask = '{task}'"));
        let summary = project.build(0);
        assert_eq!(summary.codes(), codes);
        assert_eq!(summary.cell("a", "mock/m")["metrics"]["qa"]["mean"], mean);
    }
}

#[test]
fn diff_and_trend_name_what_the_harness_did_otherwise() {
    let built_with = |change: &dyn Fn(&mut Value)| {
        let project = Project::new();
        write(&project, "a", change);
        project.write("bench-report.toml", "[[sources]]\npath = 'logs'\n");
        project
    };
    let old = built_with(&|_| {});
    let shown = |new: &Project, command: &str| {
        let ran = new.run(&[command, old.path("bench-report.toml").to_str().unwrap(), ".", "--format", "json"]);
        serde_json::from_str::<Value>(&ran.exits(0).stdout).unwrap()
    };
    assert_eq!(shown(&built_with(&|_| {}), "diff")["settings"], json!([]));
    let unfinished = built_with(&|log| _ = log["samples"].as_array_mut().unwrap().remove(0));
    assert_eq!(shown(&unfinished, "diff")["settings"], json!([]));
    let limited = built_with(&|log| log["eval"]["config"]["token_limit"] = json!(900));
    assert_eq!(shown(&limited, "diff")["settings"], json!([{"name": "token_limit", "old": null, "new": "900"}]));
    assert!(!shown(&limited, "trend").to_string().contains("the grading"));
    let rekeyed = built_with(&|log| log["samples"][0]["target"] = json!("another"));
    assert!(shown(&rekeyed, "diff")["settings"][0]["name"].as_str().unwrap().starts_with("question or answer key"));
    assert!(shown(&rekeyed, "trend").to_string().contains("the grading"));
}

#[test]
fn a_path_that_ends_in_a_field_names_folders_of_logs() {
    let project = Project::new();
    write(&project, "a", |_| {});
    let log = std::fs::read_dir(project.path("logs")).unwrap().next().unwrap().unwrap().path();
    project.write("kept/step-9/log.json", std::fs::read(log).unwrap());
    project.write("kept/step-9/notes.md", "Not a log.");
    project.write("bench-report.toml", "[[sources]]\npath = 'kept/{model}'\n");
    assert_eq!(project.build(0).list("cells")[0]["model"], "step-9");
}

#[test]
fn two_scorers_of_one_kind_are_each_held_against_their_like() {
    let scorers = json!([{"name": "qa", "options": {"ask": "Right?"}}, {"name": "qa", "options": {"ask": "Polite?"}}]);
    assert_eq!(differences(&two_models("/eval/scorers", [scorers.clone(), scorers])), [""; 0]);
}

#[test]
fn a_sample_that_stands_twice_under_two_ids_is_a_caution() {
    for (files, codes) in [(json!(null), &["prompts-differ"][..]), (json!(["other.py"]), &[])] {
        let project = Project::new();
        write(&project, "a", |log| {
            (log["samples"][3]["input"], log["samples"][3]["files"]) = (json!("Question 1"), files)
        });
        assert_eq!(built(&project, 0).codes(), codes);
    }
}

#[test]
fn a_reply_that_was_cut_off_or_came_from_another_model_alone_is_told() {
    let project = Project::new();
    write(&project, "a", |log| {
        log["samples"][0]["events"][1]["output"]["choices"] = json!([{"stop_reason": "model_length"}]);
        log["samples"][2]["events"][1]["output"] =
            json!({"completion": "yes", "choices": [{"stop_reason": "max_tokens"}]});
        log["samples"][1]["events"][1]["model"] = json!("mock/other");
    });
    built(&project, 0);
    let summary = project.read("reports/summary.md");
    assert!(
        summary.contains("1 run had the model's reply filtered")
            && summary.contains("1 run called another model, and never")
    );
}

#[test]
fn one_name_from_the_config_does_not_hide_two_models() {
    let with = |second: &str, source: &str| {
        let project = Project::new();
        write(&project, "a", |_| {});
        write(&project, "b", |_| {});
        let log = project.read("logs/b.json").replace(r#""mock/m""#, &format!(r#""other/{second}""#));
        project.write("logs/b.json", log.replace(r#""model":"m""#, &format!(r#""model":"{second}""#)));
        project.write("bench-report.toml", format!("[[sources]]\npath = 'logs'\n{source}"));
        project
    };
    let told = |project: Project| project.run(&["build"]).stderr.contains("were answered by m and by big");
    assert!(told(with("big", "set = { model = 'Small' }")));
    assert!(!with("m", "set = { model = 'Small' }").run(&["build"]).stderr.contains("were answered by"));
    with("big", "set = { model = 'Small', tool = 't' }\nnumber_repeats = true").build(1).finding("mixed-versions");
}

#[test]
fn what_a_solver_or_a_scorer_sets_for_its_own_calls_is_compared() {
    let scoring = json!({"event": "span_begin", "name": "scorers"});
    for (model, before, whose) in [("mock/m", None, "the calls'"), ("mock/judge", Some(scoring), "the grader's")] {
        for second in ["low", "high"] {
            let project = Project::new();
            for (tool, effort) in [("a", "low"), ("b", second)] {
                let call = json!({"event": "model", "model": model, "config": {"reasoning_effort": effort}});
                let events = json!(Vec::from_iter(before.iter().cloned().chain([call])));
                write(&project, tool, |log| {
                    log["samples"].as_array_mut().unwrap().iter_mut().for_each(|it| it["events"] = events.clone());
                });
            }
            match second {
                "low" => assert_eq!(differences(&built(&project, 0)), [""; 0]),
                _ => assert_differs(&built(&project, 0), &format!("{whose} reasoning_effort` differs (high for")),
            }
        }
    }
}

#[test]
fn a_samples_media_and_setup_are_compared() {
    let with = |image: Option<&str>| {
        let image = image.map(|data| json!({"type": "image", "image": data}));
        let parts = Vec::from_iter([json!({"type": "text", "text": "What is shown?"})].into_iter().chain(image));
        json!([{"role": "user", "content": parts}])
    };
    let differing = |key: &str, values: [Value; 2]| {
        let project = Project::new();
        for (model, value) in ["m", "n"].into_iter().zip(values) {
            write(&project, model, |log| {
                (log["eval"]["model"], log["samples"][0][key]) = (json!(format!("mock/{model}")), value);
                log["eval"]["task_args"] = json!({});
                log["samples"].as_array_mut().unwrap().iter_mut().for_each(|sample| sample["events"] = json!([]));
            });
        }
        differences(&built(&project, 0)).join(" ")
    };
    for (other, differs) in
        [(Some("data:a"), false), (Some("data:b"), true), (None, true), (Some("<base64-data-removed>"), false)]
    {
        assert_eq!(differing("input", [with(Some("data:a")), with(other)]).contains("media"), differs, "{other:?}");
    }
    assert!(differing("setup", [json!("echo 1 > n"), json!("echo 2 > n")]).contains("setup"));
}

#[test]
fn the_wording_of_a_prompt_is_compared_whatever_the_answers() {
    for (event, second, said) in [
        (GRADE, "Be kind.", "the grader's wording"),
        (ANSWER, "Be kind.", "the prompt's wording"),
        (GRADE, "Be strict.", ""),
    ] {
        let project = Project::new();
        for (model, wording, answer) in [("m", "Be strict.", "yes"), ("n", second, "No idea.\nIt may be yes")] {
            write(&project, model, |log| {
                (log["eval"]["model"], log["eval"]["task_args"]) = (json!(format!("mock/{model}")), json!({}));
                for sample in log["samples"].as_array_mut().unwrap() {
                    let quoted = if event == GRADE { answer } else { "" };
                    let content = format!("{wording}\nAsked: {}\nGiven: {quoted}\n", sample["input"].as_str().unwrap());
                    (sample["events_data"], sample["output"]) =
                        (json!({"messages": [{"content": content}]}), json!({"completion": answer}));
                    sample["events"][ANSWER] = call(&format!("mock/{model}"), 10);
                    sample["events"][event]["input_refs"] = json!([[0, 1]]);
                }
            });
        }
        let summary = built(&project, 0);
        let names = Vec::from_iter(differences(&summary).iter().filter_map(|it| it.split('`').nth(1)));
        assert_eq!(names.concat(), said);
    }
}
