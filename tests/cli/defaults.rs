//! What a source's own settings put in place of what its records say, or leave unsaid.

use serde_json::{Value, json};

use crate::support::{Project, Summary, merged, plan, run};

const DOUBTED: &[&str] = &["ambiguous-record"];

fn with_run(source: &str, more: &Value) -> Summary {
    Project::with(&plan(&["t"], &["m"], 1, 1), source, &[run("t", "m", 1, more.clone())]).build(0)
}

/// A verdict on each prompt, of `x` as A and `y` as B unless it says otherwise.
fn with_verdicts(source: &str, verdicts: &[Value]) -> Project {
    let project = Project::new();
    let (mut runs, mut all) = (Vec::new(), Vec::new());
    for (more, n) in verdicts.iter().zip(1..) {
        runs.extend(["x", "y"].map(|tool| run(tool, "m", n, json!({}))));
        let mut verdict = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": "x", "b": "y"});
        verdict.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        all.push(verdict);
    }
    project.write_lines("own.jsonl", &runs);
    project.write_lines("verdicts.jsonl", &all);
    let sources = format!("[[sources]]\npath = 'own.jsonl'\n[[sources]]\npath = 'verdicts.jsonl'\n{source}");
    project.write("bench-report.toml", plan(&["x", "y"], &["m"], verdicts.len(), 1) + &sources);
    project
}

fn is_doubted(summary: &Summary) -> bool {
    summary.codes().contains(&"ambiguous-record")
}

/// The first line that the remedy offers.
fn first_line(summary: &Summary) -> &str {
    let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
    &remedy[remedy.find("jq = ").unwrap()..remedy.rfind(" If ").unwrap()]
}

#[test]
fn a_score_that_a_filter_makes_of_a_gap_is_a_caution() {
    for (filter, more) in [
        (".score //= 0", json!({"score": null})),
        (".score = (.grade // 0.5)", json!({})),
        (".score = (.grade // false)", json!({"grade": null})),
        (".score = (try (.grade | tonumber) catch 0)", json!({"grade": "N/A"})),
        (r#".score = ({right: 1}[.grade // ""] // 0)"#, json!({})),
        (".score = (.grade // 0) / 5", json!({})),
        (".score = 1 - (.wrong // 0)", json!({})),
        (r#".score = (.grade // 0) | .status = if .err == "late" then "timeout" else "ok" end"#, json!({})),
        (r#".score = (.grade // "0" | tonumber)"#, json!({})),
        (r#".score = (.grade == "right")"#, json!({"grade": null})),
        (r#".score = (.grade != "wrong")"#, json!({"grade": "parse_error"})),
        (r#".score = if .grade == "right" then 1 elif .grade == "half" then 0.5 else 0 end"#, json!({"grade": ""})),
        (r#"if .grade == "right" then .score = 1 else .score = 0 end"#, json!({"grade": "Error: 429"})),
    ] {
        assert_eq!(with_run(&format!("jq = '{filter}'"), &more).codes(), DOUBTED, "{filter}");
    }
}

#[test]
fn a_default_that_decides_no_score_is_not_doubted() {
    for (filter, more) in [
        (".score //= 0", json!({"score": 1})),
        (".score //= 0", json!({"status": "timeout"})),
        (".score = (.grade // 0)", json!({"grade": false})),
        (".score = .a + (.b // 0)", json!({"a": 1})),
        (".score = .a - (.penalty // 0)", json!({"a": 1})),
        (".score = if .err // .crash then 0 else 1 end", json!({"err": false, "crash": true})),
        (".score = (.answer and .answer == .gold)", json!({"answer": "no", "gold": "no"})),
        (".temperature //= 0", json!({"score": 1})),
        (r#"if (.type // "run") == "run" then .score = .own end"#, json!({"own": 1})),
        (r#".score = any(.said[]; .name == "search")"#, json!({"said": [{}]})),
        (".score = (.passed and .cheated != true)", json!({"passed": true})),
        (r#".scores.a = {score: 1, rationale: (.why // "none given")}"#, json!({})),
        (r#".score = if .end == "pass" then 1 elif .end == "timeout" then 0 else 0.5 end"#, json!({"end": "timeout"})),
        (r#".score = (.grade == "right")"#, json!({"grade": "factual_error"})),
        (r#".score = (.answer == "yes")"#, json!({"answer": null})),
        (r#".score = if .cause == "spam" then 0 else .score end"#, json!({"score": 1})),
        (".score = if .score == null then 0 else .score end", json!({"score": null})),
    ] {
        assert!(with_run(&format!("jq = '{filter}'"), &more).codes().is_empty(), "{filter}");
    }
}

#[test]
fn a_last_else_does_not_make_a_tie_of_a_judge_that_said_nothing() {
    let filter = r#"jq = '.preferences = if .best == .a then "A" elif .best == .b then "B" else "tie" end'"#;
    for (best, doubted) in [(json!(null), true), (json!("ERROR"), true), (json!("neither"), false), (json!("y"), false)]
    {
        assert_eq!(is_doubted(&with_verdicts(filter, &[json!({"best": best})]).build(0)), doubted, "{best}");
    }
}

#[test]
fn a_winner_is_held_against_the_overall_preference() {
    let verdict = |winner: &str| [json!({"preferences": "A", "winner": winner})];
    for agreeing in ["A", "x", "someone"] {
        assert!(!is_doubted(&with_verdicts("", &verdict(agreeing)).build(0)));
    }
    for other in ["B", "y"] {
        let summary = with_verdicts("", &verdict(other)).build(1);
        let mended = with_verdicts(first_line(&summary), &verdict(other));
        mended.build(0);
        assert_eq!(mended.query("SELECT winner FROM verdicts"), [json!({"winner": "y"})]);
    }
}

#[test]
fn sides_that_were_swapped_must_change_places() {
    let fixed = ["False", "True"].map(|swapped| json!({"preferences": "A", "swapped": swapped}));
    let summary = with_verdicts("", &fixed).build(0);
    let mended = with_verdicts(first_line(&summary), &fixed);
    assert!(!is_doubted(&mended.build(0)));
    let winners = mended.query("SELECT winner FROM verdicts ORDER BY prompt_id");
    assert_eq!(winners, [json!({"winner": "x"}), json!({"winner": "y"})]);
    let as_shown = [fixed[0].clone(), json!({"preferences": "A", "swapped": true, "a": "y", "b": "x"})];
    assert!(!is_doubted(&with_verdicts("", &as_shown).build(0)));
    assert!(!is_doubted(&with_verdicts("", &[json!({"preferences": "A", "consistent_after_swap": true})]).build(0)));
}

#[test]
fn a_default_does_not_replace_an_id_that_the_filter_left_out() {
    let source = "set = { judge = 'j' }\njq = '{tool, model, prompt_id, score, note: .judge_note}'";
    assert_eq!(with_run(source, &json!({"score": 1, "judge": "other"})).codes(), DOUBTED);
    assert!(with_run(source, &json!({"score": 1, "judge": "j"})).codes().is_empty());
}

#[test]
fn errors_as_notes_do_not_hide_a_timeout() {
    let late = json!({"score": 1, "timed_out": "True"});
    let summary = with_run("errors = 'note'", &late);
    let mended = with_run(&format!("errors = 'note'\n{}", first_line(&summary)), &late);
    assert_eq!(mended.cell("t", "m")["runs"]["timeout"], 1);
    assert!(with_run("errors = 'note'", &json!({"score": 1, "timed_out": false})).codes().is_empty());
}

#[test]
fn calls_that_are_run_together_give_no_count() {
    for (calls, is_read) in
        [("search fetch", false), ("search x3", false), ("search+fetch", false), ("Web Search, fetch", true)]
    {
        let summary = with_run("", &json!({"score": 1, "tool_calls": calls}));
        assert_eq!(summary.codes().contains(&"partial-figure"), !is_read, "{calls}");
    }
}

/// One object that holds two runs, of which the second has `more`.
fn with_wrapped(filter: &str, more: &Value) -> Project {
    let results = [run("t", "m", 1, json!({"score": 1})), run("t", "m", 2, merged(json!({"score": 1}), more.clone()))];
    let whole = json!({"status": "completed", "results": results});
    Project::with(&plan(&["t"], &["m"], 2, 1), &format!("jq = '{filter}'"), &[whole])
}

#[test]
fn a_failure_is_not_lost_from_a_run_in_a_list() {
    let late = json!({"status": "timeout"});
    for filter in [
        ".results[] | {tool, model, prompt_id, score}",
        ".results[] + del(.results)",
        ".results | unique_by(.prompt_id)[] | {tool, model, prompt_id, score}",
    ] {
        let summary = with_wrapped(filter, &late).build(1);
        assert!(is_doubted(&with_wrapped(filter, &json!({"status": "timeout", "score": 0})).build(0)), "{filter}");
        assert!(summary.finding("ambiguous-record")["message"].as_str().unwrap().contains("`status`"), "{filter}");
        assert!(with_wrapped(filter, &json!({"status": "ok"})).build(0).codes().is_empty(), "{filter}");
    }
    assert!(is_doubted(&with_wrapped(r#".results[] | select(.status != "timeout")"#, &late).build(1)));
    assert!(!is_doubted(&with_wrapped(r#".results[] | select(.prompt_id == "q1")"#, &late).build(1)));
    assert!(!is_doubted(&with_wrapped("del(.results) + .results[]", &late).build(0)));
    let calls = json!({"score": 1, "steps": [{"status": "error"}]});
    assert!(with_run("jq = 'select(.steps != []) | {tool, model, prompt_id, score}'", &calls).codes().is_empty());
    let attempts = json!({"tries": [{"status": "error", "score": 1}, {"score": 1}]});
    assert!(with_run("jq = '{tool, model, prompt_id} + (.tries[-1:][] | {score})'", &attempts).codes().is_empty());
}

#[test]
fn a_flag_or_a_second_version_is_not_lost_to_a_projection() {
    let (projection, config) = ("{tool, model, prompt_id, score}", plan(&["t"], &["m"], 2, 1));
    for (first, second, doubted) in [
        (json!({}), json!({"cached": true}), true),
        (json!({}), json!({"tokens_approximate": true}), true),
        (json!({}), json!({"timed_out": true, "score": 0}), true),
        (json!({"model_version": "1"}), json!({"model_version": "2"}), true),
        (json!({"model_version": "1", "cached": false}), json!({"model_version": "1"}), false),
    ] {
        let runs =
            [(1, &first), (2, &second)].map(|(n, more)| run("t", "m", n, merged(json!({"score": 1}), more.clone())));
        let flat = Project::with(&config, &format!("jq = '{projection}'"), &runs);
        let wrapped = Project::with(&config, &format!("jq = '.all[] | {projection}'"), &[json!({"all": runs})]);
        assert_eq!([flat, wrapped].map(|it| is_doubted(&it.build(0))), [doubted; 2], "{second}");
    }
}

#[test]
fn two_sources_do_not_read_one_figure_from_fields_that_both_have() {
    for (more, codes) in [(json!({"out": 9, "all": 900}), DOUBTED), (json!({"out": 9}), &[])] {
        let first = [run("a", "m", 1, json!({"score": 1, "use": more}))];
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "fields = { tokens = 'use.out' }", &first);
        project.write_lines("b.jsonl", &[run("b", "m", 1, json!({"score": 1, "use": {"all": 900}}))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'b.jsonl'\nfields = { tokens = 'use.all' }\n");
        let summary = project.build(0);
        assert_eq!(summary.codes(), codes);
        for code in codes {
            let line = summary.finding(code)["remedy"].as_str().unwrap().split_once("source: ").unwrap().1;
            project.edit("bench-report.toml", "'use.out' }", &format!("'use.out' }}\n{line}"));
            assert!(project.build(0).codes().is_empty());
        }
    }
}

#[test]
fn a_reply_that_ends_in_another_verdict_is_doubted() {
    for (stored, reply, code, doubted) in [
        ("tie", "It is close. [[B]]", 1, true),
        ("tie", "Verdict: B", 1, true),
        ("A", "It is close. [[B]]", 0, true),
        ("B", "It is close. [[B]]", 0, false),
        ("tie", "[[C]]", 0, false),
        ("tie", "[8, 8]", 0, false),
        ("tie", "[-1, -1]", 1, true),
        ("A", "**Better response**: B", 0, true),
        ("A", "Winner: A\nLoser: B", 0, false),
    ] {
        let summary = with_verdicts("", &[json!({"preferences": {"overall": stored}, "reply": reply})]).build(code);
        assert_eq!(is_doubted(&summary), doubted, "{stored}: {reply}");
    }
}

#[test]
fn a_failure_below_the_listed_scores_is_a_caution() {
    let runs = [run("t", "m", 1, json!({"score": 3})), run("t", "m", 2, json!({"status": "error"}))];
    for (more, codes) in
        [("allowed = [1, 2, 3]", DOUBTED), ("allowed = [1, 2, 3]\nmin = 1", &[]), ("allowed = [0, 1, 3]", &[])]
    {
        let config = plan(&["t"], &["m"], 2, 1) + &format!("[[metrics]]\nname = 'score'\nmax = 3\n{more}\n");
        assert_eq!(Project::with(&config, "", &runs).build(0).codes(), codes, "{more}");
    }
}

#[test]
fn a_lost_failure_blocks_by_its_metrics_own_worst_score() {
    for (scale, score, code) in [("better = 'lower'", 0, 1), ("min = 1\nmax = 5", 1, 0)] {
        let config = plan(&["t"], &["m"], 1, 1) + &format!("[[metrics]]\nname = 'score'\n{scale}\n");
        let late = [run("t", "m", 1, json!({"status": "timeout", "score": score}))];
        assert!(is_doubted(&Project::with(&config, "jq = '{tool, model, prompt_id, score}'", &late).build(code)));
    }
}

#[test]
fn a_false_override_does_not_give_way_unsaid() {
    for (own, other, code) in [(json!(false), true, 1), (json!(false), false, 0), (json!(null), true, 0)] {
        let runs = [run("t", "m", 1, json!({"own": own, "other": other}))];
        for filter in
            [format!("({}.own // .other)", ".first // ".repeat(30)), "if .own // .other then 1 else 0 end".into()]
        {
            let project = Project::with(&plan(&["t"], &["m"], 1, 1), &format!("jq = '.score = {filter}'"), &runs);
            assert_eq!(is_doubted(&project.build(code)), code == 1, "{filter}");
        }
    }
}

#[test]
fn a_mapping_does_not_hide_a_records_own_failure_or_its_second_version() {
    let config = plan(&["t"], &["m"], 1, 2) + "timeout_ms = 100\n";
    for (field, mapped, own, code) in [
        ("status", json!("ok"), [json!("ok"), json!("timeout")], "ambiguous-record"),
        ("latency_ms", json!(5), [json!(6), json!(500)], "ambiguous-record"),
        ("model", json!("m"), [json!("m"), json!("other")], "settings-differ"),
        ("tool_version", json!("1"), [json!("1"), json!("2")], "settings-differ"),
    ] {
        let with = |own: [&Value; 2]| {
            let one =
                |at: usize| run("t", "m", 1, json!({"score": 1, "repeat": at + 1, "asked": mapped, field: own[at]}));
            Project::with(&config, &format!("fields = {{ {field} = 'asked' }}"), &[one(0), one(1)])
        };
        with([&own[0], &own[1]]).build(i32::from(code == "ambiguous-record")).finding(code);
        assert!(!with([&own[0], &own[0]]).build(0).codes().contains(&code), "{field}");
    }
}

#[test]
fn a_reply_whose_winner_is_not_its_overall_preference_is_no_verdict() {
    for (winner, code) in [("A", 0), ("B", 1)] {
        let reply = json!({"preferences": {"overall": "A"}, "winner": winner}).to_string();
        with_verdicts("", &[json!({"reply": reply})]).build(code);
    }
}

#[test]
fn a_files_total_is_not_each_runs() {
    let results = [1, 2].map(|n| run("t", "m", n, json!({"score": 1})));
    for (whole, filter, code, doubted) in [
        (json!({"score": 1}), ".results[] + del(.results)", 1, true),
        (json!({"score": 1}), "del(.results) + .results[]", 0, false),
        (json!({"cost_usd": 2}), "del(.results) + .results[]", 0, true),
        (json!({"cost_usd": 2}), "del(.results, .cost_usd) + .results[]", 0, false),
    ] {
        let whole = [merged(whole, json!({"results": results}))];
        let project = Project::with(&plan(&["t"], &["m"], 2, 1), &format!("jq = '{filter}'"), &whole);
        assert_eq!(is_doubted(&project.build(code)), doubted, "{filter}");
    }
}

#[test]
fn a_constant_that_only_some_answers_need_is_a_caution() {
    for (first, second, codes) in [
        (json!({"score": 1}), json!({}), DOUBTED),
        (json!({"score": 1}), json!({"status": "error"}), &[]),
        (json!({}), json!({}), &[]),
    ] {
        let runs = [run("t", "m", 1, first), run("t", "m", 2, second)];
        for source in ["set = { score = 0 }", "fields = { 'scores.own' = 'score' }\nset = { 'scores.own' = 0 }"] {
            assert_eq!(
                is_doubted(&Project::with(&plan(&["t"], &["m"], 2, 1), source, &runs).build(0)),
                codes == DOUBTED
            );
        }
    }
}

#[test]
fn no_score_rests_on_a_zero_that_and_or_not_take_as_true() {
    for filter in ["if .a and .b then 1 else 0 end", "(.a and .b)", "(.b | not)"] {
        for (b, code) in [(json!(0), 1), (json!(false), 0), (json!(1), 0)] {
            let runs = [run("t", "m", 1, json!({"a": 1, "b": b}))];
            Project::with(&plan(&["t"], &["m"], 1, 1), &format!("jq = '.score = {filter}'"), &runs).build(code);
        }
    }
}

#[test]
fn a_replys_lone_verdict_is_held_against_the_stored_one() {
    for (said, code) in [("tie", 1), ("B", 0)] {
        let verdict = json!({"preferences": "B", "reply": json!({"verdict": said}).to_string()});
        assert_eq!(with_verdicts("", &[verdict]).build(code).codes().contains(&"conflicting-records"), code == 1);
    }
}

/// `a` takes less of an amount than `b` on each of 12 prompts, and a claim says so.
fn with_claim(measure: &str, source: &str, records: impl Fn(usize) -> Vec<Value>) -> Project {
    let claim = format!("baseline = 'b'\n[[claims]]\nid = 'c'\nkind = 'less'\ntool = 'a'\nmeasure = '{measure}'\n");
    let config = format!("methodology = 'https://a.test/method'\n{}{claim}", plan(&["a", "b"], &["m"], 12, 1));
    let records = (1..=12).flat_map(records).map(|run| merged(run, json!({"tool_version": "1"})));
    Project::with(&config, source, &Vec::from_iter(records))
}

#[test]
fn a_timeout_that_was_retried_is_not_free() {
    for (cost, code) in [(0.0, 1), (0.1, 0)] {
        let project = with_claim("cost_usd", "retries = 'replace-failed'", |n| {
            let answer = |tool, cost: f64| run(tool, "m", n, json!({"score": 1, "cost_usd": cost}));
            vec![run("a", "m", n, json!({"status": "timeout", "cost_usd": cost})), answer("a", 0.2), answer("b", 0.9)]
        });
        project.build(code);
    }
}

#[test]
fn a_latency_of_one_stage_is_not_held_against_whole_runs() {
    for (took, code) in [(1000, 1), (8500, 0)] {
        let project = with_claim("latency_ms", "latency_from_times = true", |n| {
            let until = |end: &str| json!({"score": 1, "started_at": "2026-03-01T10:00:00Z", "completed_at": end});
            let own = merged(until("2026-03-01T10:00:09Z"), json!({"latency_ms": took + n}));
            vec![run("a", "m", n, own), run("b", "m", n, until("2026-03-01T10:00:20Z"))]
        });
        project.build(code);
    }
}

#[test]
fn output_tokens_are_not_held_against_a_total() {
    for (key, codes) in [("output_tokens", DOUBTED), ("total_token_count", &[])] {
        let first = [run("a", "m", 1, json!({"score": 1, key: 9}))];
        let project =
            Project::with(&plan(&["a", "b"], &["m"], 1, 1), &format!("fields = {{ tokens = '{key}' }}"), &first);
        project.write_lines("b.jsonl", &[run("b", "m", 1, json!({"score": 1, "total_tokens": 900}))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'b.jsonl'\nfields = { tokens = 'total_tokens' }\n");
        assert_eq!(is_doubted(&project.build(0)), codes == DOUBTED);
    }
}
