//! What promptfoo's rows do and do not say of an answer. They are made up, in promptfoo's shape.

mod exceptions;
mod failures;
mod providers;
mod scores;

use serde_json::{Value, json};

use crate::support::{Project, merged};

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

fn with_test(more: Value) -> Project {
    with_last(json!({"testCase": merged(json!({"vars": {"q": 1}}), more)}))
}
