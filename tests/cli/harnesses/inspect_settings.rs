//! What changed between two of Inspect's logs, though their task and its arguments did not.

use serde_json::{Value, json};

use super::inspect_grading::write;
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

    let alike = [("mock/m", "0x7f01", "/home/a"), ("mock/n", "0x7fe2", "/srv")].map(|(model, address, folder)| {
        step(json!({"model": model, "stop": format!("<function f at {address}>"), "file": format!("{folder}/p.md")}))
    });
    assert_eq!(differences(&two_models("/plan/steps", alike)), [""; 0]);
}

#[test]
fn a_corrected_answer_key_is_disclosed_and_shuffled_choices_are_not() {
    for (choices, target, differs) in
        [(["red", "blue"], "B", true), (["red", "green"], "A", true), (["blue", "red"], "B", false)]
    {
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
