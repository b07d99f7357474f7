//! Grades that count as in promptfoo, with a note.

use serde_json::json;

use super::{graded, part, with_last, write};
use crate::harnesses::built;
use crate::support::{Project, merged};

fn says(project: &Project, note: &str) -> bool {
    built(project, 0);
    project.read("reports/summary.md").contains(note)
}

#[test]
fn a_grade_that_may_not_be_about_the_answer_is_noted() {
    let rubric = |more| graded(&[merged(part("llm-rubric", true, "Fine"), more)]);
    let template = |text: &str| rubric(json!({"assertion": {"type": "llm-rubric", "rubricPrompt": text}}));
    let value = |text: &str| {
        rubric(
            json!({"assertion": {"type": "llm-rubric", "value": text}, "metadata": {"renderedAssertionValue": "Says"}}),
        )
    };
    let failed = |why: &str, response| merged(graded(&[part("equals", false, why)]), json!({"response": response}));
    let (thought, cut) =
        (json!({"output": "Thinking: hm\n\nA"}), |why: &str| json!({"output": "It", "finishReason": why}));
    let call = json!({"response": {"output": [{"type": "function", "function": {"name": "search"}}]}});
    let uncalled = |kind| merged(graded(&[part(kind, false, "Expected B")]), call.clone());
    for (note, noted, sound) in [
        ("the grader scored 0", rubric(json!({"score": 0})), rubric(json!({"score": 0.5}))),
        ("does not show the grader", template("Grade {{response}}"), template("Grade {{ output | trim }}")),
        ("came to no text", value("Says {{answr}}"), value("Says {{q}}")),
        ("came to nothing", json!({"prompt": {"raw": "Docs: [object Object]"}}), json!({"prompt": {"raw": "Docs"}})),
        ("thinking", failed("Expected \"Thinking: hm", thought.clone()), failed("Expected B", thought)),
        ("which nothing ran", uncalled("contains"), uncalled("is-valid-openai-tools-call")),
        (
            "mid-reply",
            failed("Expected B", cut("length")),
            failed("Expected B", merged(cut("length"), json!({"tokenUsage": {"completion": 1}}))),
        ),
        ("mid-reply", failed("Expected B", cut("length")), failed("Expected B", cut("stop"))),
    ] {
        assert_eq!([noted, sound].map(|row| says(&with_last(row), note)), [true, false], "{note}");
    }
}

#[test]
fn a_variable_that_no_test_has_is_noted() {
    for (template, noted) in [("{{contxt}} {{q}}", true), ("{{ q }}", false), ("{% set c = 1 %}{{c}} {{q}}", false)] {
        let project = Project::new();
        write(&project, "m", |file| file["results"]["prompts"][0]["raw"] = json!(template));
        assert_eq!(says(&project, "came to nothing"), noted, "{template}");
    }
}
