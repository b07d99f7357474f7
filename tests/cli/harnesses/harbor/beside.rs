//! What the files beside a trial's result say: its trajectory, and its verifier's output.

use serde_json::{Value, json};

use super::{by, job, trial, with_second};
use crate::harnesses::built;
use crate::support::Project;

fn write_trajectory(project: &Project, trial: usize, steps: Value) {
    let trajectory = json!({"schema_version": "ATIF-v1.5", "steps": steps});
    project.write(&format!("logs/one/t__{trial}/agent/trajectory.json"), trajectory.to_string());
}

#[test]
fn calls_that_failed_are_read_from_their_results() {
    let project = with_second(json!({}));
    let calls = [("1", "lookup"), ("2", "bash")].map(|(id, name)| json!({"tool_call_id": id, "function_name": name}));
    let results = [("2", false), ("1", true)]
        .map(|(id, failed)| json!({"source_call_id": id, "extra": {"tool_result_is_error": failed}}));
    let step = json!({"source": "agent", "tool_calls": calls, "observation": {"results": results}});
    (0..2).for_each(|trial| write_trajectory(&project, trial, json!([step, step])));
    let summary = built(&project, 0);
    assert!(summary.finding("calls-failed")["message"].as_str().unwrap().contains("all 4 calls to lookup failed"));
}

#[test]
fn with_no_usage_by_model_the_steps_say_which_answered() {
    for (second, code) in [("heron", 1), ("m-20260105", 0), ("<synthetic>", 0), ("unknown", 0)] {
        let project = with_second(json!({}));
        for (trial, model) in ["m", second].into_iter().enumerate() {
            write_trajectory(&project, trial, json!([{"source": "agent", "message": "Done.", "model_name": model}]));
        }
        assert_eq!(built(&project, code).codes().contains(&"mixed-versions"), code == 1, "{second}");
    }
}

#[test]
fn a_trial_in_which_the_model_wrote_nothing_is_noted() {
    for (tokens, reward, model, is_noted) in [
        (0, 0, "<synthetic>", true),
        (1, 0, "<synthetic>", false),
        (0, 1, "<synthetic>", false),
        (0, 0, "unknown", false),
    ] {
        let project = with_second(
            json!({"agent_result": {"n_output_tokens": tokens}, "verifier_result": {"rewards": {"reward": reward}}}),
        );
        write_trajectory(&project, 1, json!([{"source": "agent", "message": "Done.", "model_name": model}]));
        built(&project, 0);
        assert_eq!(project.read("reports/summary.md").contains("1 run ended with no error, no output"), is_noted);
    }
}

#[test]
fn a_hosts_name_for_the_model_and_a_subagents_model_are_no_other_model() {
    for (named, is_another) in [
        ("us.acme.otter-4-5-20260105-v1:0", false),
        ("router/acme/4.5-otter:free", false),
        ("otter-4-5-mini", true),
        ("otter-4-5-1", true),
        ("local/otter-4-5:70b", true),
        ("otter-4-5-20250301", true),
    ] {
        let project = Project::new();
        job(&project, "one", &[by("wren", named, trial("a", 1.0))]);
        let own = json!({"source": "agent", "model_name": "otter-4-5-20260105"});
        let chore = json!({"source": "agent", "model_name": "vole", "extra": {"is_sidechain": true}});
        write_trajectory(&project, 0, json!([own, chore, chore]));
        built(&project, 0);
        assert_eq!(project.read("reports/summary.md").contains("in place of"), is_another, "{named}");
    }
}

#[test]
fn a_test_script_that_lacked_a_command_is_noted() {
    for (output, is_noted) in
        [("test.sh: line 9: runner: command not found\n", true), ("x: command not found\n1 failed\n", false)]
    {
        let project = with_second(json!({"verifier_result": {"rewards": {"reward": 0}}}));
        project.write("logs/one/t__1/verifier/test-stdout.txt", output);
        built(&project, 0);
        assert_eq!(project.read("reports/summary.md").contains("may never have run"), is_noted);
    }
}

#[test]
fn an_outage_that_a_call_returned_as_text_is_kept_and_no_other_result() {
    for (content, kept) in [("Error: 429 quota exceeded", true), ("Error: no such file", false)] {
        let project = with_second(json!({}));
        let (call, result) = (
            json!({"tool_call_id": "1", "function_name": "lookup"}),
            json!({"source_call_id": "1", "content": content}),
        );
        write_trajectory(
            &project,
            0,
            json!([{"source": "agent", "tool_calls": [call], "observation": {"results": [result]}}]),
        );
        built(&project, 0);
        assert_eq!(project.query("SELECT result FROM tool_calls")[0]["result"], json!(kept.then_some(content)));
    }
}
