//! Expected figures are those in each results file.

use serde_json::{Value, json};

use super::{assert_differs, assert_figure, built, differences, only_cell, rewrite, with_copy, with_logs};
use crate::support::{Project, Summary, assert_near, merged, shared};

const SAMPLES: &str = "logs/example__model-x/samples_sums_2026-12-25T03-28-05.647671.jsonl";

#[test]
fn each_task_filter_and_metric_has_the_harnesss_figure() {
    let project = with_logs("lm-eval/two-models");
    project.run(&["build", "logs"]).exits(0);
    let (sums, colours) = (project.summary("reports/sums"), project.summary("reports/colours"));
    assert_figure(sums.cell("0-shot", "example/model-x"), "exact_match,strict-match", 0.6, 0.24494897427831783);
    assert_figure(sums.cell("0-shot", "example/model-y"), "exact_match,flexible-extract", 0.4, 0.24494897427831783);
    assert_figure(colours.cell("0-shot", "example/model-y"), "acc_norm", 0.75, 0.25);
    assert_eq!(sums.codes(), [""; 0]);
    assert_eq!(sums.cell("0-shot", "example/model-x")["error_rate"], Value::Null);
}

#[test]
fn unlike_sampling_and_task_versions_are_disclosed() {
    let results = "logs/example__model-y/results_2026-12-25T03-28-05.618282.json";
    for (key, within, value, message) in [
        ("generation_kwargs", "temperature", json!(1.0), "1 for example/model-y"),
        ("generation_kwargs", "do_sample", json!(true), "do_sample=true"),
        ("metadata", "version", json!(7), "`task version` differs"),
    ] {
        let project = with_logs("lm-eval/two-models");
        rewrite(&project, results, results, |file| file["configs"]["sums"][key][within] = value);
        project.run(&["build", "logs"]).exits(0);
        let summary = project.summary("reports/sums");
        let said = summary.finding("settings-differ")["message"].as_str().unwrap();
        assert!(said.contains(message), "{said}");
        assert_eq!(project.summary("reports/colours").codes(), [""; 0]);
    }
}

#[test]
fn a_part_of_the_documents_is_a_whole_plan_and_is_disclosed() {
    let project = with_logs("lm-eval/chosen");
    assert_figure(only_cell(&built(&project, 0)), "exact_match,strict-match", 0.5, 0.5);
    assert!(project.read("reports/summary.md").contains("2 of the task"));
}

#[test]
fn a_metric_that_is_no_mean_gets_no_figure() {
    let summary = built(&with_logs("lm-eval/corpus-metric"), 0);
    assert_figure(only_cell(&summary), "acc", 0.75, 0.25);
    assert_eq!(only_cell(&summary)["metrics"].get("f1"), None);
}

#[test]
fn samples_that_are_cut_edited_or_absent_block() {
    let project = with_logs("lm-eval/limit");
    let whole = project.read(SAMPLES);
    for (lines, code) in [(2, "missing-run"), (5, "unjudged-run")] {
        project.write(SAMPLES, whole.split_inclusive('\n').take(lines).collect::<String>());
        assert!(built(&project, 1).codes().contains(&code));
    }
    project.write(SAMPLES, whole.replacen("\"exact_match\": 0.0", "\"exact_match\": 1.0", 1));
    assert_eq!(built(&project, 1).codes(), ["inconsistent-source"]);
    project.run(&["build", SAMPLES]).exits(2).says("no results file");
    std::fs::remove_file(project.path(SAMPLES)).unwrap();
    project.run(&["build", "logs"]).exits(1).says("--log_samples");
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn a_real_cut_off_run_is_blocked() {
    let project = with_copy(&shared("data/lm-eval"));
    project.run(&["build", "logs"]).exits(1);
    assert_eq!(only_cell(&project.summary("reports/math_perturbed_full"))["runs"]["missing"], 4990);
    assert_eq!(only_cell(&project.summary("reports/math_rephrased_full"))["runs"]["missing"], 5000);
}

/// A made-up run. Each task has the values of its documents, and the figures that the harness states.
fn write_run(project: &Project, time: &str, tasks: &[(&str, Vec<Value>, Value)], change: impl FnOnce(&mut Value)) {
    let mut results = json!({"results": {}, "n-samples": {}, "model_name": "m"});
    for (task, documents, stated) in tasks {
        results["results"][task] = stated.clone();
        results["n-samples"][task] = json!({"original": documents.len(), "effective": documents.len()});
        let line = |(id, values): (usize, &Value)| merged(json!({"doc_id": id, "doc": {}}), values.clone());
        let lines: Vec<Value> = documents.iter().enumerate().map(line).collect();
        project.write_lines(&format!("logs/samples_{task}_{time}.jsonl"), &lines);
    }
    change(&mut results);
    project.write(&format!("logs/results_{time}.json"), results.to_string());
}

fn task(name: &str, right: u32, of: u32) -> (&str, Vec<Value>, Value) {
    let documents = (0..of).map(|id| json!({"acc": u8::from(id < right)})).collect();
    (name, documents, json!({"acc,none": f64::from(right) / f64::from(of)}))
}

fn with_group(stated: f64) -> Project {
    let project = Project::new();
    write_run(&project, "1", &[task("art", 8, 10), task("law", 12, 30)], |results| {
        results["group_subtasks"] = json!({"exam": ["arts", "law"], "arts": ["art"]});
        results["results"]["exam"] = json!({"acc,none": stated});
    });
    project.run(&["build", "logs"]).exits(0);
    project
}

#[test]
fn a_group_is_a_benchmark_beside_its_subtasks() {
    let project = with_group(0.5);
    assert_near(&only_cell(&project.summary("reports/exam"))["metrics"]["acc"]["mean"], 0.5, 1e-9);
    assert_near(&only_cell(&project.summary("reports/law"))["metrics"]["acc"]["mean"], 0.4, 1e-9);
    let sql = "SELECT category, count(*) FROM runs GROUP BY category ORDER BY category";
    project.run(&["query", sql, "--from", "reports/exam", "--format", "csv"]).says("art,10 law,30");
    assert!(project.summary("reports/exam").0["plan"]["weigh_by"].is_null());
}

#[test]
fn a_groups_own_weighting_is_taken_or_its_figure_is_given() {
    assert_near(&with_group(0.6).summary("reports/exam").list("cells")[0]["metrics"]["acc"]["mean"], 0.6, 1e-9);
    assert!(with_group(0.7).read("reports/exam/summary.md").contains("own acc is 0.700"));
}

#[test]
fn an_odd_metric_or_task_is_left_out_with_a_note() {
    let project = Project::new();
    let documents = vec![json!({"a_bleu": 55, "a_part": 1, "acc": 1}), json!({"a_bleu": 55, "acc": 0})];
    let odd = ("odd", documents, json!({"a_bleu,none": 55, "a_part,none": 1, "acc,none": 0.5}));
    let wiki = ("wiki", vec![json!({"word_perplexity": [-5, 1]})], json!({"word_perplexity,none": 148.4}));
    write_run(&project, "1", &[odd, wiki], |_| {});
    assert_figure(only_cell(&built(&project, 0)), "acc", 0.5, 0.5);
    project.run(&["build", "logs"]).says("a_bleu and a_part").says("get no figure: wiki");
}

#[test]
fn a_quantised_model_is_another_model() {
    let project = Project::new();
    for (time, right, arguments) in [("1", 4, "pretrained=m,batch_size=8"), ("2", 1, "pretrained=m,load_in_4bit=True")]
    {
        write_run(&project, time, &[task("sums", right, 4)], |it| it["config"] = json!({"model_args": arguments}));
    }
    let summary = built(&project, 0);
    assert_near(&summary.cell("0-shot", "m")["metrics"]["acc"]["mean"], 1.0, 1e-9);
    assert_near(&summary.cell("0-shot", "m (load_in_4bit=true)")["metrics"]["acc"]["mean"], 0.25, 1e-9);
}

#[test]
fn other_weights_for_another_tool_are_disclosed() {
    let project = Project::new();
    for (time, shots, arguments) in [("1", 0, "pretrained=m"), ("2", 5, "pretrained=m,peft=tuned")] {
        write_run(&project, time, &[task("sums", 2, 4)], |it| {
            (it["config"], it["n-shot"]) = (json!({"model_args": arguments}), json!({"sums": shots}));
        });
    }
    project.run(&["build", "logs"]).exits(0).says("`model_version` differs (peft=tuned for 5-shot");
}

/// The models `m` and `n`, each with its own arguments and config of the task.
fn two_models(arguments: [Value; 2], configs: [Value; 2]) -> Summary {
    let project = Project::new();
    for ((model, arguments), config) in ["m", "n"].into_iter().zip(arguments).zip(configs) {
        write_run(&project, model, &[task("sums", 2, 4)], |it| {
            (it["model_name"], it["n-shot"]) = (json!(model), json!({"sums": 2}));
            (it["config"], it["configs"]) = (json!({"model_args": arguments}), json!({"sums": config}));
        });
    }
    built(&project, 0)
}

#[test]
fn every_argument_of_a_model_is_compared_but_the_harmless() {
    let with =
        |arguments: Value, config: Value| two_models([json!("pretrained=m"), arguments], [config.clone(), config]);
    for (arguments, said) in [
        (json!("max_gen_toks=4096"), "`model_args.max_gen_toks` differs (4096 for n; the default for m)"),
        (json!({"enable_thinking": false}), "`model_args.enable_thinking` differs (false for n; the default for m)"),
        (json!({"header": "quiet-otter"}), "`model_args.header` differs (the default for m; one value for n)"),
    ] {
        assert_differs(&with(arguments, json!({})), said);
    }
    let harmless = json!("pretrained=n,tokenizer=n,batch_size=8,dtype=auto,api_key=none,max_gen_toks=4096");
    assert_eq!(differences(&with(harmless, json!({"generation_kwargs": {"max_gen_toks": 64}}))), [""; 0]);
    let forms = [json!("enable_thinking=True,max_gen_toks=9"), json!({"enable_thinking": true, "max_gen_toks": 9})];
    assert_eq!(differences(&two_models(forms, [json!({}), json!({})])), [""; 0]);
}

#[test]
fn every_setting_of_a_task_is_compared_but_for_addresses() {
    let with = |configs: [Value; 2]| two_models([Value::Null, Value::Null], configs);
    let filter =
        |function: &str| json!({"filter_list": [{"filter": [{"filter_fn": format!("<function {function}>")}]}]});
    assert_differs(&with([filter("first at 0x7f01"), filter("last at 0x7f01")]), "`filter_list` differs");
    assert_eq!(differences(&with([filter("first at 0x7f01"), filter("first at 0x55ab")])), [""; 0]);
    for (key, values) in [("doc_to_text", ["{{q}} A:", "{{q}} A: "]), ("description", ["", "Think first."])] {
        assert_differs(&with(values.map(|value| json!({key: value}))), &format!("`{key}` differs"));
    }
    let older = json!({"doc_to_text": "q", "fewshot_split": "train"});
    let filled = json!({"sampler": "default", "split": "train", "doc_to_text": "q", "samples": null});
    let newer = merged(older.clone(), json!({"unsafe_code": false, "fewshot_config": filled}));
    assert_eq!(differences(&with([older, newer])), [""; 0]);
}

#[test]
fn another_right_answer_for_one_document_is_disclosed() {
    let project = Project::new();
    for (model, target) in [("m", "aaaa"), ("n", "bbbb")] {
        let documents = vec![json!({"acc": 1, "target_hash": "cccc"}), json!({"acc": 0, "target_hash": target})];
        write_run(&project, model, &[("sums", documents, json!({"acc,none": 0.5}))], |it| {
            it["model_name"] = json!(model)
        });
    }
    assert_differs(&built(&project, 0), "`target_hash` differs on the prompt 1 (aaaa for m; bbbb for n)");
}

#[test]
fn a_declared_metric_may_not_reverse_the_harnesss_direction_unsaid() {
    let results = "logs/example__model-x/results_2026-12-25T03-28-05.647671.json";
    for (better, code) in [("", 1), ("better = 'lower'", 0)] {
        let project = with_logs("lm-eval/limit");
        rewrite(&project, results, results, |file| {
            file["higher_is_better"]["sums"]["exact_match"] = json!(false);
            // With no NaN, this is the mean.
            file["configs"]["sums"]["metric_list"][0]["aggregation"] = json!("nanmean");
        });
        let metric = format!("[[metrics]]\nname = 'exact_match,strict-match'\n{better}\n");
        project.write("bench-report.toml", metric + "[[sources]]\npath = 'logs'\n");
        assert_eq!(project.build(code).codes().contains(&"inconsistent-source"), code == 1);
    }
}

#[test]
fn one_name_from_the_config_does_not_hide_two_numbers_of_examples() {
    let results = "logs/example__model-y/results_2026-12-25T03-28-05.618282.json";
    let project = with_logs("lm-eval/two-models");
    rewrite(&project, results, results, |file| file["n-shot"]["sums"] = json!(2));
    project.write("bench-report.toml", "[[sources]]\npath = 'logs'\ntask = 'sums'\nset = { tool = 't' }\n");
    assert_differs(&project.build(0), "`num_fewshot` differs");
    rewrite(&project, results, results, |file| file["system_instruction_sha"] = json!("2d71"));
    let said = project.run(&["build"]).exits(0).stderr;
    assert!(said.contains("`system_instruction` differs"), "{said}");
}

#[test]
fn a_mapping_does_not_reverse_the_harnesss_direction() {
    let results = "logs/example__model-x/results_2026-12-25T03-28-05.647671.json";
    let (from, lower) = ("'scores.exact_match,strict-match'", "[[metrics]]\nname = 'own'\nbetter = 'lower'\n");
    for (metrics, mapping, code) in [
        ("", format!("score = {from}"), 1),
        ("", "'scores.own' = 'scores.exact_match,flexible-extract'".to_owned(), 1),
        ("[[metrics]]\nname = 'own'\n", format!("'scores.own' = {from}"), 1),
        (lower, format!("'scores.own' = {from}"), 0),
    ] {
        let project = with_logs("lm-eval/limit");
        rewrite(&project, results, results, |file| file["higher_is_better"]["sums"]["exact_match"] = json!(false));
        project.write("bench-report.toml", format!("{metrics}[[sources]]\npath = 'logs'\nfields = {{ {mapping} }}"));
        assert_eq!(project.build(code).codes().contains(&"inconsistent-source"), code == 1, "{mapping}");
    }
}

#[test]
fn a_filter_that_renames_a_metric_does_not_lose_its_direction_unsaid() {
    for (better, is_doubted) in [("", true), ("better = 'lower'", false)] {
        let project = Project::new();
        write_run(&project, "1", &[task("sums", 2, 4)], |it| it["higher_is_better"] = json!({"sums": {"acc": false}}));
        let source = "[[sources]]\npath = 'logs'\njq = '.scores = {own: .scores.acc}'";
        project.write("bench-report.toml", format!("[[metrics]]\nname = 'own'\n{better}\n{source}"));
        assert_eq!(project.build(0).codes().contains(&"inconsistent-source"), is_doubted);
    }
}

#[test]
fn other_categories_do_not_take_over_the_subtasks_weights_unasked() {
    for (stated, statistics, code) in [(0.6, "", 1), (0.6, "[statistics]\nweigh_by = 'category'\n", 0), (0.5, "", 0)] {
        let project = with_group(stated);
        let source = "[[sources]]\npath = 'logs'\ntask = 'exam'\njq = '.category = \"all\"'";
        project.write("bench-report.toml", format!("{statistics}{source}"));
        project.run(&["build", "--out", "own"]).exits(code);
    }
    for (filter, code) in [(".category |= \"all\"", 1), (". + {subcategory: \"all\"}", 0)] {
        let project = with_group(0.6);
        project.write("bench-report.toml", format!("[[sources]]\npath = 'logs'\ntask = 'exam'\njq = '{filter}'"));
        project.run(&["build", "--out", "own"]).exits(code);
    }
}

#[test]
fn a_choice_made_by_nan_reads_two_ways() {
    let project = with_logs("lm-eval/limit");
    let broken =
        |line: &str| merged(serde_json::from_str(line).unwrap(), json!({"filtered_resps": [["nan", "False"]]}));
    project.write_lines(SAMPLES, &Vec::from_iter(project.read(SAMPLES).lines().map(broken)));
    built(&project, 1).finding("ambiguous-record");
}

#[test]
fn two_models_with_one_cache_are_a_caution() {
    for (second, is_doubted) in [("one", true), ("two", false)] {
        let project = Project::new();
        for (model, cache) in [("m", "one"), ("n", second)] {
            write_run(&project, model, &[task("sums", 2, 4)], |it| {
                (it["model_name"], it["config"]) = (json!(model), json!({"use_cache": cache}));
            });
        }
        assert_eq!(built(&project, 0).codes().contains(&"copied-repeat"), is_doubted);
    }
}

#[test]
fn a_target_that_is_no_choice_and_an_empty_reply_are_told() {
    let choosing =
        |target: &str| json!({"target": target, "arguments": {"a": {"arg_1": " oak"}, "b": {"arg_1": " elm"}}});
    for (sample, told) in [
        (choosing("A"), [true, false]),
        (choosing("2"), [true, false]),
        (choosing("1"), [false, false]),
        (choosing("elm"), [false, false]),
        (json!({"resps": [[""]]}), [false, true]),
    ] {
        let project = Project::new();
        write_run(&project, "1", &[("quiz", vec![merged(sample, json!({"acc": 0}))], json!({"acc,none": 0}))], |_| {});
        built(&project, 0);
        let summary = project.read("reports/summary.md");
        assert_eq!(["none of the choices", "an empty reply"].map(|note| summary.contains(note)), told);
    }
}

#[test]
fn a_columns_name_that_was_taken_for_the_text_is_told() {
    let sample = |id: u8| json!({"doc_hash": id.to_string(), "target": "answer", "arguments": {"gen_args_0": {"arg_0": "question"}}, "exact_match": 0});
    let project = Project::new();
    write_run(&project, "1", &[("quiz", vec![sample(0), sample(1)], json!({"exact_match,none": 0}))], |results| {
        results["configs"]["quiz"] = json!({"doc_to_text": "question", "doc_to_target": "answer"});
    });
    built(&project, 0);
    let summary = project.read("reports/summary.md");
    assert!(summary.contains("2 runs had one and the same prompt") && summary.contains("2 runs had a target"));
}

#[test]
fn a_task_with_no_mean_says_why_it_is_unjudged() {
    let project = Project::new();
    write_run(&project, "1", &[("quiz", vec![json!({"bleu": ["a", "b"]})], json!({"bleu,none": 3}))], |_| {});
    project.run(&["build", "logs"]).exits(1).says("has no metric that is a mean over documents");
}

#[test]
fn another_commit_of_one_model_is_disclosed() {
    let [x, y] = [("x", "570744"), ("y", "618282")]
        .map(|(model, time)| format!("logs/example__model-{model}/results_2026-12-25T03-28-05.{time}.json"));
    for as_one in [true, false] {
        let project = with_logs("lm-eval/two-models");
        let first: Value = serde_json::from_str(&project.read(&x)).unwrap();
        rewrite(&project, &x, &x, |file| file["config"]["model_sha"] = json!("aaa"));
        rewrite(&project, &y, &y, |file| {
            if as_one {
                (file["config"], file["model_name"]) = (first["config"].clone(), first["model_name"].clone());
                file["n-shot"] = json!({"sums": 2, "colours": 2});
            }
            file["config"]["model_sha"] = json!("bbb");
        });
        project.run(&["build", "logs"]).exits(0);
        let summary = project.summary("reports/sums");
        assert_eq!(differences(&summary).iter().any(|it| it.contains("`model_sha` differs")), as_one);
    }
}

#[test]
fn a_dry_run_is_not_the_model_that_it_names() {
    let (project, results) =
        (with_logs("lm-eval/two-models"), "logs/example__model-y/results_2026-12-25T03-28-05.618282.json");
    rewrite(&project, results, results, |file| file["model_source"] = json!("dummy"));
    project.run(&["build", "logs"]).exits(0);
    assert_near(&project.summary("reports/colours").cell("0-shot", "dummy")["metrics"]["acc_norm"]["mean"], 0.75, 1e-9);
}

#[test]
fn choices_that_are_all_certain_read_two_ways() {
    let project = Project::new();
    let sample = json!({"filtered_resps": [["0", "True"], ["0", "True"]], "acc": 1});
    write_run(&project, "1", &[("quiz", vec![sample], json!({"acc,none": 1}))], |_| {});
    built(&project, 1).finding("ambiguous-record");
}

#[test]
fn a_filter_that_mostly_finds_no_answer_is_told() {
    for (found, told) in [("[invalid]", true), ("7", false)] {
        let project = Project::new();
        let samples = ["[invalid]", found, "7", found].map(|it| json!({"filtered_resps": [it], "exact_match": 0}));
        write_run(&project, "1", &[("quiz", samples.into(), json!({"exact_match,none": 0}))], |_| {});
        built(&project, 0);
        assert_eq!(project.read("reports/summary.md").contains("found no answer"), told);
    }
}
