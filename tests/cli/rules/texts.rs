//! With no text in the plan, what the runs were asked still gets its caution.

use serde_json::json;

use crate::support::{Project, plan, run};

fn asked(text: fn(&str, usize) -> String) -> Project {
    let record = |tool, prompt: usize| {
        run(tool, "m", prompt, json!({"score": prompt % 2, "prompt_text": text(tool, prompt), "group": prompt % 3}))
    };
    let records = Vec::from_iter((1..=20).flat_map(|prompt| ["a", "b"].map(|tool| record(tool, prompt))));
    Project::with(&plan(&["a", "b"], &["m"], 20, 1), "", &records)
}

#[test]
fn tools_that_were_asked_different_texts_get_a_caution() {
    let project = asked(|tool, prompt| format!("Question {prompt}{}", if tool == "b" { " Hint: 4." } else { "" }));
    assert_eq!(project.build(0).codes(), ["prompts-differ"]);
    assert!(project.read("reports/summary.md").contains("asked another text than a"));
    let project = asked(|tool, prompt| format!("Question {prompt}{}", if tool == "b" { "\r\n" } else { "" }));
    assert!(project.build(0).codes().is_empty());
}

#[test]
fn many_ids_for_one_text_get_a_caution_unless_they_are_a_cluster() {
    let project = asked(|_, prompt| format!("Question {}", prompt % 3));
    project.build(0);
    assert!(project.read("reports/summary.md").contains("20 prompts have only 3 texts"));
    project.append("bench-report.toml", "[statistics]\ncluster = 'group'");
    assert!(!project.build(0).codes().contains(&"prompts-differ"));
    assert!(asked(|_, prompt| format!("Question {}", prompt.max(2))).build(0).codes().is_empty());
}

#[test]
fn an_unmapped_question_or_answer_key_that_differs_between_runs_gets_a_caution() {
    // Tool b has its own text on the first `reworded` of 20 prompts.
    for (key, reworded, is_doubted) in [
        ("question", 20, true),
        ("prompt", 8, true),
        ("ground_truth", 1, true),
        ("prompt", 20, false),
        ("question", 0, false),
    ] {
        let record = |tool, prompt: usize| {
            let text = format!("Text {prompt}{}", if tool == "b" && prompt <= reworded { ", reworded" } else { "" });
            run(tool, "m", prompt, json!({"score": prompt % 2, key: text}))
        };
        let records = Vec::from_iter((1..=20).flat_map(|prompt| ["a", "b"].map(|tool| record(tool, prompt))));
        let project = Project::with(&plan(&["a", "b"], &["m"], 20, 1), "", &records);
        let summary = project.build(0);
        assert_eq!(summary.codes().contains(&"prompts-differ"), is_doubted, "{key} {reworded}");
        if is_doubted {
            let finding = summary.finding("prompts-differ");
            assert_eq!(
                summary.list("findings").iter().map(|it| it["count"].as_u64().unwrap()).sum::<u64>(),
                reworded as u64
            );
            project.append("bench-report.toml", finding["remedy"].as_str().unwrap().split_once("source: ").unwrap().1);
            assert!(project.build(0).codes().is_empty());
        }
    }
}

#[test]
fn an_unmapped_question_is_held_against_the_plans_text() {
    for (second, codes) in [("Sort\nit?", &[][..]), ("sort", &[]), ("Reverse it?", &["prompts-differ"])] {
        let prompts = "prompts = [{ id = 'q1', text = 'Open it?' }, { id = 'q2', text = 'Sort it?' }]";
        let records =
            [(1, "Open it?"), (2, second)].map(|(n, text)| run("a", "m", n, json!({"score": 1, "question": text})));
        let config = format!("[plan]\ntools = ['a']\nmodels = ['m']\nrepeats = 1\n{prompts}\n");
        assert_eq!(Project::with(&config, "", &records).build(0).codes(), codes);
    }
}

#[test]
fn an_unmapped_setting_that_differs_between_tools_is_a_limitation_and_between_models_none() {
    for (cells, differs) in [([("a", "m"), ("b", "m")], true), ([("a", "m"), ("a", "n")], false)] {
        let records = [0, 1].map(|at| run(cells[at].0, cells[at].1, 1, json!({"score": 1, "max_tokens": 256 << at})));
        let project = Project::with("", "", &records);
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("differs between runs of one prompt"), differs);
    }
}

#[test]
fn a_setting_in_a_section_is_compared_too() {
    let shapes: [fn(f64) -> serde_json::Value; 2] =
        [|it| json!({"score": 1, "config": {"temperature": it}}), |it| json!({"score": 1, "params.top_p": it})];
    for shape in shapes {
        let records = [("a", 0.2), ("b", 0.9)].map(|(tool, value)| run(tool, "m", 1, shape(value)));
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "", &records);
        let summary = project.build(0);
        let remedy = summary.finding("settings-differ")["remedy"].as_str().unwrap();
        project.append("bench-report.toml", remedy.split_once("source: ").unwrap().1);
        assert!(project.build(0).codes().is_empty());
    }
}

#[test]
fn a_sections_setting_that_is_mapped_differs_once() {
    let records = [("a", 0.2), ("b", 0.9)]
        .map(|(tool, it)| run(tool, "m", 1, json!({"score": 1, "config": {"temperature": it}})));
    let source = "fields = { temperature = 'config.temperature' }";
    assert_eq!(Project::with(&plan(&["a", "b"], &["m"], 1, 1), source, &records).build(0).list("findings").len(), 1);
}

#[test]
fn one_tools_own_temperature_hides_no_difference_between_others() {
    let within = |tool, it: f64| run(tool, "m", 1, json!({"score": 1, "config": {"temperature": it}}));
    let records = [within("a", 0.0), within("b", 1.0), run("c", "m", 1, json!({"score": 1, "temperature": 0}))];
    assert_eq!(
        Project::with(&plan(&["a", "b", "c"], &["m"], 1, 1), "", &records).build(0).codes(),
        ["settings-differ"]
    );
}

#[test]
fn prompts_whose_wording_differs_by_tool_do_not_share_a_text() {
    let record = |tool, n: usize| {
        run(
            tool,
            "m",
            n,
            json!({"score": 1, "prompt": format!("{tool}: question {n}"), "input": format!("page {}", n % 3)}),
        )
    };
    let records = Vec::from_iter((1..=20).flat_map(|n| ["a", "b"].map(|tool| record(tool, n))));
    assert!(Project::with(&plan(&["a", "b"], &["m"], 20, 1), "", &records).build(0).codes().is_empty());
}
