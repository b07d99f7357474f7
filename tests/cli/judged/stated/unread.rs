//! What a judge's records show in fields and words that no mapping reads.

use serde_json::{Value, json};

use super::judged;
use crate::judged::{QUALITY, judgment};
use crate::support::{Project, Summary, merged, plan, run};

fn is_doubted(summary: &Summary) -> bool {
    summary.codes().contains(&"ambiguous-record")
}

/// Two tools on twelve prompts. No two answers are equally long.
fn lanes(source: &str, judge: impl Fn(&str, usize) -> Value) -> Project {
    let both = |(tool, n): (&str, usize)| {
        let judged = merged(json!({"score": 1 + n % 3}), judge(tool, n));
        [run(tool, "m", n, json!({"output": answer(tool, n)})), judgment(tool, n, judged)]
    };
    let records = Vec::from_iter((1..=12).flat_map(|n| [("a", n), ("b", n)]).flat_map(both));
    Project::with(&(plan(&["a", "b"], &["m"], 12, 1) + QUALITY), source, &records)
}

fn answer(tool: &str, n: usize) -> String {
    format!("What {tool} found about topic {n}{}", ".".repeat(n + if tool == "a" { 0 } else { 20 }))
}

#[test]
fn a_reply_that_no_mapping_reads_is_held_against_its_mark() {
    for (key, sound) in [("raw_response", r#"{"quality": N}"#), ("judge_output", "It is thin.\nScore: N")] {
        let stating = |n: u8| json!({"scores": {"quality": n}, key: sound.replace('N', &n.to_string())});
        for (last, doubted) in [
            (json!("Error: 429"), true),
            (json!(null), true),
            (json!("I cannot grade this one"), true),
            (json!(sound.replace('N', "4")), true),
            (json!(sound.replace('N', "0")), false),
        ] {
            let judgments = [stating(1), stating(2), stating(3), json!({"scores": {"quality": 0}, key: last})];
            let summary = judged(&judgments, "").build(0);
            assert_eq!(is_doubted(&summary), doubted, "{last}");
            if doubted {
                let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().split_once("source: ");
                assert!(judged(&judgments, line.unwrap().1).build(0).codes().is_empty());
            }
        }
    }
}

#[test]
fn a_response_that_is_the_tools_is_not_taken_for_the_reply() {
    let judgments = [(1, "See step 1"), (2, "Answer: Paris"), (0, "I do not know"), (3, "Use a lock")]
        .map(|(score, text)| json!({"score": score, "response": text}));
    assert!(judged(&judgments, "").build(0).codes().is_empty());
}

#[test]
fn a_false_success_that_is_not_the_grade_is_doubted() {
    for (marks, doubted) in [([(1, true), (3, true), (2, false)], true), ([(3, true), (4, true), (2, false)], false)] {
        let judgments = marks.map(|(score, success)| json!({"score": score, "success": success}));
        assert_eq!(is_doubted(&judged(&judgments, "").build(0)), doubted);
    }
}

#[test]
fn one_text_for_different_answers_is_doubted() {
    let why =
        |about: String| json!({"rationale": format!("It names the source and the date, but leaves out {about}.")});
    let doubted = |judge: &dyn Fn(&str, usize) -> Value| is_doubted(&lanes("", judge).build(0));
    assert!(doubted(&|_, n| why(format!("{n}"))), "a cache by prompt");
    assert!(doubted(&|tool, n| why(if n > 6 { "6".to_owned() } else { format!("{tool} {n}") })), "the last reply");
    assert!(!doubted(&|tool, n| why(format!("{tool} {n}"))));
    assert!(!doubted(&|_, n| why(format!("{}", n % 3))), "a text for each mark");
    assert!(
        !doubted(&|tool, n| why(if n % 2 == 0 { "nothing".to_owned() } else { format!("{tool} {n}") })),
        "a stock one"
    );
    assert!(!doubted(&|_, n| merged(why(format!("{n}")), json!({"score": 4}))), "two right answers");
    let scripted = |tool: &str, n| {
        if n > 6 { merged(why(format!("{n}")), json!({"score": 0})) } else { why(format!("{tool} {n}")) }
    };
    assert!(!doubted(&scripted), "two wrong ones");
}

#[test]
fn a_judge_that_saw_none_of_a_lanes_answers_is_doubted() {
    for (until, doubted) in [(12, true), (3, false)] {
        let unseen = |tool: &str, n| json!({"rationale": if tool == "a" && n <= until { "The answer is empty." } else { "Fair." }});
        assert_eq!(is_doubted(&lanes("", unseen).build(0)), doubted);
    }
}

#[test]
fn an_answer_field_is_a_quotation_unless_it_is_the_same_for_each_tool() {
    let old = |tool: &str, n| json!({"answer": if tool == "a" { answer(tool, n) } else { format!("An earlier reply on topic {n}") }});
    assert!(is_doubted(&lanes("", old).build(0)));
    assert!(!is_doubted(&lanes("", |tool, n| json!({"answer": answer(tool, n)})).build(0)));
    assert!(!is_doubted(&lanes("", |_, n| json!({"answer": answer("a", n)})).build(0)), "the right answer");
}

#[test]
fn a_setting_of_the_judge_that_goes_with_the_tool_is_disclosed() {
    for (a, b, differs) in [
        (json!({"rubric_id": "r1"}), json!({"rubric_id": "r2"}), true),
        (json!({"response": {"model": "plover-1"}}), json!({"response": {"model": "plover-2"}}), true),
        (json!({"scale": "0-4"}), json!({"scale": "1-5"}), true),
        (json!({"rubric_id": "r1"}), json!({"rubric_id": "r1"}), false),
        (json!({"judge_file": "a.jsonl"}), json!({"judge_file": "b.jsonl"}), false),
        (json!({"model_id": "x", "judge_batch_id": "1"}), json!({"model_id": "y", "judge_batch_id": "2"}), false),
        (json!({"batch": "1", "judge_tokens": 5}), json!({"batch": "2", "judge_tokens": 6}), false),
    ] {
        let built = |source| lanes(source, |tool, _| if tool == "a" { a.clone() } else { b.clone() }).build(0);
        let summary = built("");
        assert_eq!(summary.codes().contains(&"judge-changed"), differs, "{a}");
        if differs {
            let line = summary.finding("judge-changed")["remedy"].as_str().unwrap().split_once("source: ");
            assert!(built(line.unwrap().1).codes().is_empty());
        }
    }
}

#[test]
fn a_worst_score_that_alone_has_a_blank_rationale_is_doubted() {
    for (score, doubted) in [(0, true), (3, false)] {
        let scores = json!({"quality": {"score": score, "rationale": ""}, "tone": {"score": 3, "rationale": "Calm."}});
        assert_eq!(is_doubted(&judged(&[json!({"scores": scores})], "").build(0)), doubted);
    }
}

#[test]
fn a_null_among_full_answers_is_an_empty_one() {
    for (others, doubted) in [(json!("An answer"), true), (json!(null), false)] {
        let outputs = [&others, &others, &json!(null)];
        let both = |(output, n)| [run("t", "m", n, json!({"output": output})), judgment("t", n, json!({"score": 4}))];
        let records = Vec::from_iter(outputs.into_iter().zip(1..).flat_map(both));
        assert_eq!(is_doubted(&Project::with(&(plan(&["t"], &["m"], 3, 1) + QUALITY), "", &records).build(0)), doubted);
    }
}

#[test]
fn a_full_score_needs_no_reply() {
    let judgments = [(1, json!("Score: 1")), (2, json!("Score: 2")), (4, json!(null))]
        .map(|(score, it)| json!({"score": score, "judge_output": it}));
    assert!(judged(&judgments, "").build(0).codes().is_empty());
}

#[test]
fn a_kept_prompt_must_hold_its_answer_if_the_others_do() {
    for (holding, doubted) in [(&["a"][..], true), (&["a", "b"], false), (&[], false)] {
        let shown = |tool: &str, n| if holding.contains(&tool) { answer(tool, n) } else { "None".to_owned() };
        let project = lanes("", |tool, n| json!({"judge_prompt": format!("Grade {n}.\nAnswer:\n{}", shown(tool, n))}));
        assert_eq!(is_doubted(&project.build(0)), doubted);
    }
}

#[test]
fn two_metrics_that_never_differ_are_doubted() {
    for (last, doubted) in [(0, true), (1, false)] {
        let both = |n: usize| {
            let scores = json!({"quality": n % 5, "tone": if n == 50 { last } else { n % 5 }});
            [run("t", "m", n, json!({})), judgment("t", n, json!({"scores": scores}))]
        };
        let config = plan(&["t"], &["m"], 50, 1) + QUALITY + "[[metrics]]\nname = 'tone'\nmax = 4\n";
        let summary = Project::with(&config, "", &Vec::from_iter((1..=50).flat_map(both))).build(0);
        assert_eq!(summary.codes().contains(&"inconsistent-source"), doubted);
    }
}

#[test]
fn a_reply_whose_batch_id_is_another_packet_blocks() {
    let project = Project::with(
        &(plan(&["t"], &["m"], 2, 1) + QUALITY),
        "",
        &[1, 2].map(|n| run("t", "m", n, json!({"output": answer("a", n)}))),
    );
    project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(0);
    project.append("bench-report.toml", "\n[[sources]]\npath = 'replies.jsonl'\nkey = 'judging/key.json'\n");
    let packets = project.read("judging/packets/runs.jsonl");
    let ids =
        Vec::from_iter(packets.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["packet_id"].clone()));
    for shift in [0, 1] {
        let reply =
            |at: usize| json!({"packet_id": ids[at], "custom_id": ids[(at + shift) % 2], "reply": "{\"quality\": 3}"});
        project.write_lines("replies.jsonl", &[0, 1].map(reply));
        assert_eq!(is_doubted(&project.build(shift as i32)), shift == 1);
    }
}

#[test]
fn a_parsers_error_is_doubted_beside_several_scores() {
    for (scores, doubted) in [(json!({"quality": 0, "tone": 0}), true), (json!({"quality": 0}), false)] {
        let judgment = json!({"scores": scores, "rationale": "Expecting value: line 1 column 1 (char 0)"});
        assert_eq!(is_doubted(&judged(&[judgment], "").build(0)), doubted);
    }
}
