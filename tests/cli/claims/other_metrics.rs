//! A claim on another metric or preference than the first gets the doubts that are about its own.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

/// The sentence and caveats of a claim by `b`, over 40 prompts. `each` gives a run's fields and its `second` score.
fn claimed(each: impl Fn(&str, usize) -> (Value, f64)) -> String {
    let config = "methodology = 'https://example.org/m'\n".to_owned()
        + &plan(&["a", "b"], &["m"], 40, 1)
        + "baseline = 'a'\n[[metrics]]\nname = 'first'\n[[metrics]]\nname = 'second'\n\
           [[claims]]\nid = 'c'\nkind = 'better'\ntool = 'b'\nmetric = 'second'\n";
    let both = |(tool, n): (&str, usize)| {
        let (fields, second) = each(tool, n);
        let scores = json!({"scores": {"first": if n.is_multiple_of(2) { 0.2 } else { 0.4 }, "second": second}});
        let made = merged(json!({"tool_version": "1", "output": "An answer of some length"}), fields.clone());
        match fields.get("finish_reason") {
            Some(_) => vec![run(tool, "m", n, merged(made, scores))],
            None => vec![
                run(tool, "m", n, made),
                run(tool, "m", n, merged(json!({"type": "judgment", "judge": "j"}), scores)),
            ],
        }
    };
    let slots = ["a", "b"].into_iter().flat_map(|tool| (1..=40).map(move |n| (tool, n)));
    Project::with(&config, "", &Vec::from_iter(slots.flat_map(both))).build(0).list("claims")[0].to_string()
}

#[test]
fn a_judge_that_rewards_length_is_told() {
    let told = claimed(|tool, n| {
        let length = n + if tool == "b" { 60 } else { 5 };
        (json!({"output": "x".repeat(length)}), length as f64 / 100.0)
    });
    assert!(told.contains("gives longer answers higher scores on second"), "{told}");
}

#[test]
fn a_judge_that_rewards_empty_answers_is_told() {
    let told = claimed(|tool, n| if tool == "b" && n <= 20 { (json!({"output": ""}), 1.0) } else { (json!({}), 0.0) });
    assert!(told.contains("gave an empty answer a good second"), "{told}");
}

#[test]
fn answers_that_were_cut_off_are_told() {
    let told = claimed(|tool, n| match tool == "a" && n <= 20 {
        true => (json!({"finish_reason": "length"}), 0.0),
        false => (json!({"finish_reason": "stop"}), 1.0),
    });
    assert!(told.contains("was cut off (20 runs)"), "{told}");
}

#[test]
fn a_mean_that_was_copied_to_every_run_is_told() {
    let told = claimed(|tool, _| (json!({}), if tool == "a" { 0.25 } else { 0.55 }));
    assert!(told.contains("one score for second in all its runs"), "{told}");
}

#[test]
fn a_judge_that_favours_a_position_is_told() {
    let config = "methodology = 'https://example.org/m'\n".to_owned()
        + &plan(&["a", "b"], &["m"], 60, 1)
        + "baseline = 'a'\n[[claims]]\nid = 'c'\nkind = 'preferred'\ntool = 'b'\nmetric = 'clarity'\n";
    let all = |n: usize| {
        let [a, b] = if n <= 45 { ["b", "a"] } else { ["a", "b"] };
        let preferences = json!({"overall": "tie", "clarity": "A"});
        let verdict = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": a, "b": b, "preferences": preferences});
        ["a", "b"].map(|tool| run(tool, "m", n, json!({"tool_version": "1"}))).into_iter().chain([verdict])
    };
    let told =
        Project::with(&config, "", &Vec::from_iter((1..=60).flat_map(all))).build(0).list("claims")[0].to_string();
    assert!(told.contains("favours position A on clarity (it chose A 60 times and B 0 times)"), "{told}");
}
