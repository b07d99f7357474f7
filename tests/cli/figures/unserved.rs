//! Cells that lose because they were never given their tool, their model or their time.

use serde_json::{Value, json};

use super::unearned::{METHOD, of_runs};
use crate::support::{Project, merged, plan, run};

/// The summary of `a` and `b` against `plain`, with two models on 10 prompts.
fn summary(baseline: &str, each: impl Fn(&str, &str, usize) -> Value) -> String {
    let cells = ["plain", "a", "b"].into_iter().flat_map(|tool| ["otter", "finch"].map(|model| (tool, model)));
    let slots = cells.flat_map(|(tool, model)| (1..=10).map(move |n| (tool, model, n)));
    let one = |(tool, model, n)| run(tool, model, n, merged(json!({"score": n % 2}), each(tool, model, n)));
    let config = format!("{METHOD}{}{baseline}", plan(&["plain", "a", "b"], &["otter", "finch"], 10, 1));
    let project = Project::with(&config, "", &Vec::from_iter(slots.map(one)));
    project.build(0);
    project.read("reports/summary.md")
}

#[test]
fn a_tool_that_was_never_called_is_told() {
    let calls = |made: bool| json!({"tool_calls": u8::from(made)});
    let baseline = "baseline = 'plain'\n";
    assert!(summary(baseline, |tool, _, _| calls(tool == "a")).contains("though most of those of a did"));
    assert!(summary("", |tool, model, _| calls(tool == "a" && model == "otter")).contains("those with otter did"));
    assert!(summary(baseline, |tool, _, n| calls(tool == "a" || n < 3)).contains("most runs made no call"));
    for baseline in [baseline, ""] {
        assert!(!summary(baseline, |tool, _, _| calls(tool != "plain")).contains("made a call"));
    }
}

#[test]
fn a_services_own_words_for_an_outage_are_no_result() {
    for (result, told) in [
        ("Rate limit exceeded. Please try again later.", true),
        ("429 Too Many Requests", true),
        ("Failed to run tests: 503 Service Unavailable", true),
        ("FAILED tests/test_connection.py::test_a - timeout", false),
        ("Monthly quota exceeded. Upgrade your plan.", true),
        ("429 Too Many Requests is sent when a client goes past its limit.", false),
        (r#"{"content": [{"type": "text", "text": "Error: 429 Too Many Requests"}]}"#, true),
        (r#"{"type": "web_search_tool_result_error", "error_code": "too_many_requests"}"#, true),
        (r#"{"status": "error", "message": "rate limit exceeded"}"#, true),
        (r#"{"status": 429, "body": "Too Many Requests"}"#, true),
        (r#"[{"title": "HTTP 429", "text": "Too Many Requests"}]"#, false),
        (r#"{"error": "invalid_api_key"}"#, true),
        (r#"{"error": "no such column: connection_id"}"#, false),
        (r#"{"status": "no_error", "rows": [{"id": 429}]}"#, false),
        ("Rate limit headers: see X-RateLimit-Remaining.", false),
    ] {
        let summary = summary(
            "",
            |_, _, n| json!({"tool_calls": [{"name": "search", "result": if n < 4 { result } else { "A page" }}]}),
        );
        assert_eq!(summary.contains("calls-failed"), told, "{result}");
    }
}

#[test]
fn an_unmapped_name_of_another_planned_model_is_told() {
    let served = |model: &str| json!({"response_model": format!("{model}-2026-08-01")});
    assert!(summary("", |_, _, _| served("otter")).contains("is that of otter"));
    assert!(!summary("", |_, model, _| served(model)).contains("is that of"));
}

#[test]
fn a_shorter_time_limit_is_told_beside_a_fast_rival() {
    for (limit, rivals, told) in [
        ("", 30_000, Some("a rival's were given longer")),
        ("timeout_ms = 30000\n", 0, Some("before the plan's limit")),
        ("", 0, None),
        ("timeout_ms = 30000\n", 10_000, None),
    ] {
        let project = of_runs(1, limit, |tool, n, _| match (tool, n) {
            ("b", ..=5) => json!({"status": "timeout", "latency_ms": 10_000 + n}),
            ("a", 1) if rivals > 0 => json!({"status": "timeout", "latency_ms": rivals}),
            _ => json!({"score": 1, "latency_ms": 900 + n}),
        });
        project.build(0);
        let summary = project.read("reports/summary.md");
        assert_eq!(summary.contains(told.unwrap_or("timed out at")), told.is_some(), "{summary}");
    }
}

#[test]
fn a_lane_that_is_named_for_a_search_needs_its_calls_and_its_own_name() {
    let told = |names: [&str; 2], idle: &str| {
        let project = of_runs(1, "", |tool, _, _| json!({"score": 1, "tool_calls": u8::from(tool != idle)}));
        let tools = format!("tools = [{{ id = 'a', name = '{}' }}, {{ id = 'b', name = '{}' }}]", names[0], names[1]);
        project.edit("bench-report.toml", r#"tools = ["a", "b"]"#, &tools);
        project.build(0);
        ["no run made a call", "gives a the name of b"].map(|it| project.read("reports/summary.md").contains(it))
    };
    assert_eq!(told(["Direct search", "MCP search"], "a"), [true, false]);
    assert_eq!(told(["Direct search", "MCP search"], "b"), [true, false]);
    for name in ["Memory", "No search", "w/o search", "Baseline (non-MCP)"] {
        assert_eq!(told([name, "MCP search"], "a"), [false, false], "{name}");
    }
    assert_eq!(told(["Search B", "Search A"], ""), [false, true]);
}

#[test]
fn answers_that_were_cut_off_are_told_though_a_judge_scores_them() {
    let ending = |n: usize| if n <= 5 { "max_tokens" } else { "end_turn" };
    let project = of_runs(1, "[[sources]]\npath = 'judged.jsonl'\n", |_, n, _| json!({"stop_reason": ending(n)}));
    let judgment = |(tool, n)| run(tool, "m", n, json!({"type": "judgment", "score": u8::from(n > 5)}));
    let runs = ["a", "b"].into_iter().flat_map(|tool| (1..=20).map(move |n| (tool, n)));
    project.write_lines("judged.jsonl", &Vec::from_iter(runs.map(judgment)));
    project.build(0);
    assert!(project.read("reports/summary.md").contains("an answer was cut off"));
}

#[test]
fn a_limit_that_was_raised_for_a_few_runs_is_still_told() {
    for (later, told) in [(2, true), (6, false)] {
        let project = of_runs(1, "", |tool, n, _| match tool {
            "b" if n <= 6 => json!({"status": "timeout", "latency_ms": 30_000 + n}),
            "b" if n > 6 + later => json!({"score": 1, "latency_ms": 900 + n}),
            _ => json!({"score": 1, "latency_ms": 41_000 + n}),
        });
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("timed out at 30.0 s"), told);
    }
}

#[test]
fn calls_to_another_tools_server_are_told() {
    let calls = |server: &str| json!({"tool_calls": [format!("mcp__{server}__search"), "read".to_owned()]});
    assert!(summary("", |_, _, _| calls("a")).contains("10 calls went to the server of a"));
    assert!(!summary("", |tool, _, _| calls(tool)).contains("went to the server"));
}

#[test]
fn one_error_for_every_question_is_told() {
    let told = |result: &dyn Fn(usize) -> String| {
        summary("", |_, _, n| json!({"tool_calls": [{"name": "search", "result": result(n)}]})).contains("calls-failed")
    };
    assert!(told(&|_| "Error: index not found. Run build-index first.".into()));
    assert!(!told(&|n| format!("Error: no page for symbol {n}")));
    assert!(told(&|_| r#"{"error": "no_index"}"#.into()));
    assert!(told(&|_| "Claude requested permissions to use search, but you haven't granted it yet.".into()));
    for fine in
        ["Skill loaded.", "No error found.", "12 passed, 0 failed in 0.1s", "Error count: 0", r#"{"error": null}"#]
    {
        assert!(!told(&|_| fine.into()), "{fine}");
    }
}

#[test]
fn a_spent_subscription_is_no_plain_answer() {
    for output in ["You've hit your weekly limit · resets 9am", "Claude AI usage limit reached|1763307600"] {
        let project =
            of_runs(1, "", |_, n, _| json!({"score": u8::from(n > 5), "output": if n > 5 { "Done." } else { output }}));
        let summary = project.build(0);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        project.append("bench-report.toml", remedy.rsplit_once("failed: ").unwrap().1);
        assert_eq!(project.build(0).cell("a", "m")["error_rate"], 0.25);
    }
}

#[test]
fn an_answer_with_no_turns_backs_no_saving() {
    for (name, code) in [("num_turns", 1), ("searches", 0), ("wasted_turns", 0)] {
        let claim = format!(
            "[[measures]]\nname = '{name}'\n[[claims]]\nid = 'c'\nkind = 'less'\ntool = 'b'\nmeasure = '{name}'\n"
        );
        let project =
            of_runs(1, &claim, |tool, n, _| json!({"score": 1, name: if tool == "b" && n < 19 { 0 } else { 19 }}));
        assert_eq!(project.build(code).list("claims")[0].to_string().contains("turns of 0"), code == 1);
    }
}

#[test]
fn one_runs_timing_in_place_of_others_is_told() {
    for (every, told) in [(2, true), (5, false)] {
        let from = |n: usize| if n.is_multiple_of(every) { 0 } else { n };
        let project =
            of_runs(1, "", |_, n, _| json!({"score": 1, "latency_ms": 900 + from(n), "tokens": 50 + from(n)}));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("9 runs repeat the latency"), told);
    }
}

#[test]
fn a_claim_between_models_tells_of_their_unlike_graders_and_tools() {
    let config = format!(
        "{METHOD}{}[[claims]]\nid = 'c'\nkind = 'better'\nmodel = 'otter'\nagainst = 'finch'\n",
        plan(&["agent"], &["otter", "finch"], 20, 1)
    );
    for (key, others, told) in [("grader", "exact", true), ("available_tools", "bash", true), ("grader", "web", false)]
    {
        let one = |(model, n)| {
            let value = if model == "otter" { "web" } else { others };
            run("agent", model, n, json!({"score": u8::from(model == "otter"), "tool_version": "1", key: value}))
        };
        let slots = ["otter", "finch"].into_iter().flat_map(|model| (1..=20).map(move |n| (model, n)));
        let summary = Project::with(&config, "", &Vec::from_iter(slots.map(one))).build(0);
        assert_eq!(summary.list("claims")[0].to_string().contains(key), told, "{key}");
    }
}

#[test]
fn a_server_that_died_partway_is_told() {
    for (step, told) in [(1, true), (7, false)] {
        // With a step of 7, the same number of runs with no call lie all through the file.
        let project = of_runs(
            2,
            "",
            |tool, n, _| json!({"score": n % 2, "tool_calls": u8::from(tool == "a" || (n - 1) * step % 20 < 12)}),
        );
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("runs made no call"), told);
    }
}

#[test]
fn answers_that_took_no_turn_back_no_saving_in_tokens() {
    let claim = "[[measures]]\nname = 'turns'\n[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    for (turns, code) in [(0, 1), (1, 0)] {
        let project = of_runs(1, claim, |tool, n, _| match (tool, n) {
            ("a", _) => json!({"score": 1, "turns": 6, "tokens": 900}),
            _ => json!({"score": 1, "turns": if n < 4 { turns } else { 6 }, "tokens": 300}),
        });
        assert_eq!(project.build(code).list("claims")[0].to_string().contains("took no turn"), code == 1);
    }
}

#[test]
fn a_fallback_does_not_hide_that_a_server_was_down() {
    let calls = |again: &str| json!([{"name": again, "result": "Error: 429"}, {"name": "wren", "result": "Error: 429"}, {"name": again, "result": "A page"}]);
    assert!(summary("", |_, _, _| json!({"tool_calls": calls("web")})).contains("to wren got an error"));
    assert!(!summary("", |_, _, _| json!({"tool_calls": calls("wren")})).contains("calls-failed"));
}

#[test]
fn a_wrappers_message_about_an_outage_is_no_plain_answer() {
    for (output, told) in [
        ("Search failed: 429 Too Many Requests", true),
        ("Request failed with status code 429", true),
        ("The build failed: a semicolon is missing.", false),
        ("HTTP Error 429: Too Many Requests", true),
        ("Standard error: 0.502", false),
        ("Failed logins: 403", false),
        ("Syntax error: a brace is missing on line 403", false),
        ("Error handling: retry when the connection drops.", false),
        ("It returns 429 when the quota is spent.", false),
    ] {
        assert_eq!(summary("", |_, _, _| json!({"output": output})).contains("counts as an answer"), told, "{output}");
    }
}

#[test]
fn a_rate_limit_is_told_though_errors_are_notes() {
    for (error, told) in
        [("Agent failed: 429 Too Many Requests", true), ("Tests failed: test_rate_limit expected 429", false)]
    {
        let project = of_runs(1, "", |_, n, _| json!({"score": n % 2, "error_message": (n % 2 == 0).then_some(error)}));
        project.append("bench-report.toml", "errors = 'note'");
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("refused by a service"), told);
    }
}

#[test]
fn a_zero_that_was_not_graded_does_not_count() {
    for status in ["not_graded", "missing", "no_response"] {
        let project =
            of_runs(1, "", |_, n, _| json!({"score": n % 2, "grader_status": if n == 2 { status } else { "ok" }}));
        assert!(project.build(1).finding("ambiguous-record").to_string().contains("grader_status"));
    }
}
