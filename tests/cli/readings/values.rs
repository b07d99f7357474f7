//! A value reads the same in every container, and whether or not a filter or a mapping stands before it.

use serde_json::json;

use super::{DOUBTED, built_with, mean, stored, with_csv, with_run};
use crate::support::{Project, plan, run};

#[test]
fn a_filter_sees_a_number_by_the_decimal_mark() {
    for (filter, cells, latency) in [
        (".latency_ms = .took", "1;2.451;x", 2451.0),
        (".latency_ms = .took * 2", "1;2.450;x", 4900.0),
        (".latency_ms = .took + 1", "1;0,5;x", 1.5),
        (r#".latency_ms = .took + (.own | gsub(","; ".") | tonumber)"#, "1;2.451;0,5", 2451.5),
        (r#".latency_ms = if .own == "1,2" then .took else 0 end"#, "1;7;1,2", 7.0),
    ] {
        let project = with_csv(&format!("decimal = ','\njq = '{filter}'"), "score;took;own", cells);
        assert_eq!(stored(&project, "latency_ms").as_f64(), Some(latency), "{filter}");
    }
    assert_eq!(mean(&with_csv("jq = '.score = (.score >= 0.5)'", "score", "0,1").build(0)), Some(0.0));
    let moved = with_csv("decimal = ','\njq = '.category = .part'", "score;part", "1;2.450");
    assert_eq!(stored(&moved, "category"), "2.450");
}

#[test]
fn a_number_that_reads_two_ways_blocks_where_it_is_used() {
    for filter in [".latency_ms = .took", ".latency_ms = .took * 2"] {
        let summary = with_csv(&format!("jq = '{filter}'"), "score;took", "1;2.451").build(1);
        assert!(summary.finding("ambiguous-record")["remedy"].as_str().unwrap().contains("decimal"), "{filter}");
    }
    with_csv("jq = '.'", "score;took", "1;2.451").build(0);
}

#[test]
fn a_blank_is_null_among_numbers_and_a_name_elsewhere() {
    let project = with_csv("jq = '.cold = (.got >= 0.5) | .category = .arm'", "score;got;arm", "1;N/A;none");
    assert_eq!((stored(&project, "cold"), stored(&project, "category")), (json!(false), json!("none")));
}

#[test]
fn a_name_in_another_unit_is_doubted_until_a_filter_has_to_do_with_it() {
    let more = || json!({"score": 1, "search_ms": 200, "llm_seconds": 3});
    let parts = "fields = { latency_ms = ['search_ms', 'llm_seconds'] }\n";
    for source in [parts, "fields = { latency_ms = 'llm_seconds' }\njq = '.category = \"c\"'"] {
        assert_eq!(with_run(source, more()).build(0).codes(), ["ambiguous-record"]);
    }
    let converted = with_run(&format!("{parts}jq = '.llm_seconds *= 1000'"), more());
    assert_eq!((converted.build(0).codes(), stored(&converted, "latency_ms").as_f64()), (vec![], Some(3200.0)));
    for (unit, codes) in [("s", &["ambiguous-record"][..]), ("ms", &[])] {
        let measure = format!("[[measures]]\nname = 'search'\nfield = 'search_ms'\nunit = '{unit}'\n");
        let project = Project::with(&(plan(&["t"], &["m"], 1, 1) + &measure), "", &[run("t", "m", 1, more())]);
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn a_cache_hit_may_be_a_word_and_an_unknown_word_is_a_caution() {
    for (word, cached) in
        [("hit", json!(true)), ("CACHE_HIT", json!(true)), ("miss", json!(false)), ("N/A", json!(null))]
    {
        let project = with_run("", json!({"score": 1, "cached": word}));
        assert_eq!((project.build(0).codes(), stored(&project, "cached")), (vec![], cached), "{word}");
    }
    let project = with_run("", json!({"score": 1, "cached": "disk"}));
    let summary = project.build(0);
    let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().split_once(": ").unwrap().1;
    project.append("bench-report.toml", line);
    assert_eq!(stored(&project, "cached"), true);
}

#[test]
fn a_cause_that_reads_two_ways_is_one_finding_with_its_count() {
    let findings = |project: Project| {
        let summary = project.build(1);
        let all = summary.list("findings").iter().filter(|it| it["code"] == "ambiguous-record");
        Vec::from_iter(all.map(|it| it["count"].as_u64().unwrap()))
    };
    for prompts in [2, 150] {
        let late = |tool, prompt| run(tool, "m", prompt, json!({"score": 1, "latency_ms": format!("1,{prompt:03}")}));
        let records = Vec::from_iter((1..=prompts).map(|prompt| late("a", prompt)).chain([late("b", 1)]));
        assert_eq!(findings(Project::with("", "", &records)), [prompts as u64 + 1]);
    }
    let verdict = |other: &str| json!({"type": "pairwise", "model": "m", "prompt_id": "q1", "judge": "j", "a": "a", "b": other, "preferences": "A"});
    let mut records = vec![run("a", "m", 1, json!({"output": "Right", "error": "a warning"}))];
    records.extend(["b", "c"].into_iter().flat_map(|tool| [run(tool, "m", 1, json!({})), verdict(tool)]));
    assert_eq!(findings(Project::with("", "", &records)), [1]);
}

#[test]
fn a_schema_sees_a_number_by_the_decimal_mark() {
    for (most, code) in [(3000, 0), (100, 1)] {
        let project = with_csv("decimal = ','\nschema = 's.json'", "score;latency_ms", "0,5;2.451");
        let properties = json!({"score": {"type": "number"}, "latency_ms": {"maximum": most}});
        project.write("s.json", json!({"properties": properties}).to_string());
        project.build(code);
    }
}

#[test]
fn a_false_flag_is_false_however_it_is_written() {
    for cell in ["False", "0", "no"] {
        let summary = with_csv("", "score;judge_ok", &format!("0;{cell}")).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let line = remedy.split_once("says so: ").unwrap().1.split_once(" If it does not").unwrap().0;
        assert_eq!(with_csv(line, "score;judge_ok", &format!("0;{cell}")).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with_csv(line, "score;judge_ok", "1;True").build(0)), Some(1.0));
    }
}

#[test]
fn a_call_failed_wherever_it_says_so() {
    for (call, failed) in [
        (json!({"name": "s", "result": {"isError": true}}), Some(1.0)),
        (json!({"name": "s", "result": r#"{"isError": true}"#}), Some(1.0)),
        (json!({"name": "s", "result": "refused", "status": "error"}), Some(1.0)),
        (json!({"name": "s", "result": "refused", "success": false}), Some(1.0)),
        (json!({"name": "s", "result": {"isError": false, "error": "E0502"}, "status": "completed"}), Some(0.0)),
        (json!({"name": "s", "result": null, "is_error": null}), None),
    ] {
        let summary = with_run("", json!({"score": 1, "tool_calls": [call]})).build(0);
        assert_eq!(summary.cell("t", "m")["measures"]["failed_calls"]["mean"].as_f64(), failed, "{call}");
    }
}

#[test]
fn no_error_is_no_error() {
    for word in ["no error", "No errors found.", "NO_ERROR"] {
        let summary = with_run("", json!({"score": 1, "error": word, "judge_error": word})).build(0);
        assert_eq!(mean(&summary), Some(1.0), "{word}");
    }
    for word in ["no response", "no error code, but no reply"] {
        assert_eq!(with_run("", json!({"score": 1, "judge_error": word})).build(1).codes(), ["unjudged-run"], "{word}");
    }
}

#[test]
fn a_formulas_error_passes_to_what_a_filter_makes_of_it() {
    for (filter, cells) in [
        (".score = (.a >= 0.5)", "ok;#DIV/0!;0"),
        (".score = (.a == 1)", "ok;#REF!;0"),
        (".score = (.a >= 0.5 or .b >= 0.5)", "ok;#NUM!;#NUM!"),
    ] {
        let summary = with_csv(&format!("jq = '{filter}'"), "status;a;b", cells).build(1);
        assert!(summary.finding("invalid-record")["message"].as_str().unwrap().contains('#'), "{filter}");
    }
    with_csv("jq = 'select(.a > 0)'", "score;a", "1;#VALUE!").run(&["build"]).exits(2).says("formula error #VALUE!");
    with_csv("jq = '.score = (.a >= 0.5)'", "a", "#N/A").build(1).finding("unjudged-run");
    for (filter, cells, score) in [
        (".score = (.b >= 0.5)", "ok;#DIV/0!;1", 1.0),
        (".score = (.a >= 0.5)", "error;#DIV/0!;1", 0.0),
        (r##".score = (.a != "#DIV/0!" and .a >= 0.5)"##, "ok;#DIV/0!;1", 0.0),
        (r#".score = ((.a | type) == "number" and .a >= 0.5)"#, "ok;#DIV/0!;1", 0.0),
    ] {
        assert_eq!(mean(&with_csv(&format!("jq = '{filter}'"), "status;a;b", cells).build(0)), Some(score), "{filter}");
    }
}

#[test]
fn a_count_with_a_point_before_three_digits_blocks_or_between_commas_is_a_caution() {
    let with = |source: &str, delimiter: &str, tokens: &str| {
        let project = with_csv(source, "", "");
        project
            .write("r.csv", format!("tool,model,prompt_id,score,tokens\nt,m,q1,1,{tokens}\n").replace(',', delimiter));
        project
    };
    for source in ["", "jq = '.'"] {
        with(source, "\t", "1.500").build(1).finding("ambiguous-record");
    }
    with("jq = '.tokens += 1'", ",", "1.500").build(1).finding("ambiguous-record");
    let project = with("", ",", "812.333");
    project.build(0).finding("ambiguous-record");
    assert_eq!(stored(&project, "tokens"), json!(812.333));
    for (source, text, tokens) in
        [("", "812.000", 812.0), ("decimal = ','", "1.500", 1500.0), ("decimal = '.'", "1.500", 1.5)]
    {
        assert_eq!(stored(&with(source, "\t", text), "tokens").as_f64(), Some(tokens));
    }
}

#[test]
fn a_failed_status_beside_an_answer_may_be_the_judges() {
    for (key, status) in [("judge_error", "error"), ("grader_error", "error"), ("judge_error", "timeout")] {
        let more = json!({"status": status, "output": "Paris", "score": 0, key: "429"});
        let summary = with_run("", more.clone()).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let lines = Vec::from_iter(remedy.split('\'').skip(1).step_by(2).map(|filter| format!("jq = '{filter}'")));
        let judges = format!("{}\nfields = {{ judge_error = '{key}' }}", lines[0]);
        assert_eq!(with_run(&judges, more.clone()).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with_run(&lines[1], more).build(0)), Some(0.0));
    }
    for (key, value) in [("error", "It crashed."), ("error_message", "It crashed."), ("output", "")] {
        let mut more = json!({"status": "error", "output": "Par", "judge_error": "Nothing to judge."});
        more[key] = json!(value);
        assert_eq!(mean(&with_run("", more).build(0)), Some(0.0));
    }
}

#[test]
fn the_remedy_for_a_percentage_passes_other_scores_on() {
    let summary = with_run("", json!({"score": "80%"})).build(1);
    let remedy = summary.finding("invalid-record")["remedy"].as_str().unwrap();
    let line = &remedy[remedy.find("jq = ").unwrap()..];
    for (more, score) in
        [(json!({"score": "80%"}), 0.8), (json!({"score": 0.5}), 0.5), (json!({"status": "timeout"}), 0.0)]
    {
        assert_eq!(mean(&with_run(line, more).build(0)), Some(score));
    }
}

#[test]
fn cents_and_microseconds_are_doubted_by_their_names() {
    for (ours, theirs, doubts) in [
        ("cost_usd", "cost_cents", 1),
        ("cost_usd", "Cost (€)", 1),
        ("cost_usd", "cost_micros", 1),
        ("latency_ms", "durationNanos", 1),
        ("latency_ms", "took_us", 1),
        ("latency_ms", "took_ms_min", 0),
        ("cost_usd", "price_usd", 0),
    ] {
        let summary = with_run(&format!("fields = {{ {ours} = '{theirs}' }}"), json!({"score": 1, theirs: 2})).build(0);
        assert_eq!(summary.codes().len(), doubts, "{theirs}");
    }
}

#[test]
fn halves_are_shares_beside_a_tool_that_gets_whole_points() {
    for (other, codes) in [(7.0, &["ambiguous-record"][..]), (7.5, &[])] {
        let both = |n: usize| {
            [("a", if n == 1 { 0.5 } else { 1.0 }), ("b", other)]
                .map(|(tool, score)| run(tool, "m", n, json!({"score": score})))
        };
        let config = plan(&["a", "b"], &["m"], 4, 1) + "[[metrics]]\nname = 'score'\nmax = 10\n";
        assert_eq!(Project::with(&config, "", &Vec::from_iter((1..=4).flat_map(both))).build(0).codes(), codes);
    }
}

#[test]
fn a_part_cannot_be_added_twice() {
    with_run("fields = { tokens = ['sent', 'sent'] }", json!({"sent": 9})).run(&["build"]).exits(2).says("twice");
}

#[test]
fn a_tag_that_a_table_spells_as_two_numbers_blocks() {
    for (second, code) in [("1.0", 1), ("1.10", 0)] {
        let project = Project::new();
        project
            .write("bench-report.toml", plan(&["t"], &["m"], 2, 1) + "tags = ['level']\n[[sources]]\npath = 'r.csv'");
        project.write("r.csv", format!("tool,model,prompt_id,score,level\nt,m,q1,1,1\nt,m,q2,0,{second}\n"));
        assert_eq!(project.build(code).codes().contains(&"similar-ids"), code == 1);
    }
}

#[test]
fn calls_that_are_run_together_give_no_count() {
    for (calls, is_read) in
        [("search fetch", false), ("search x3", false), ("search+fetch", false), ("Web Search, fetch", true)]
    {
        let summary = built_with("", &json!({"score": 1, "tool_calls": calls}));
        assert_eq!(summary.codes().contains(&"partial-figure"), !is_read, "{calls}");
    }
}

#[test]
fn of_two_spellings_of_a_column_the_filled_one_is_read() {
    for (columns, cells, score) in [
        ("score;Score", ";1", 1.0),
        ("Score;score", "1;", 1.0),
        ("Score;SCORE", ";1", 1.0),
        ("score;Score", "1;1.0", 1.0),
        ("score;error;Error", "1;;HTTP 500", 0.0),
        ("score;status;Status", ";;timeout", 0.0),
    ] {
        assert_eq!(mean(&with_csv("errors = 'fail'", columns, cells).build(0)), Some(score), "{columns}: {cells}");
    }
    let baseline = [run("none", "m", 1, json!({"score": 1, "lane": "control"}))];
    Project::with(&plan(&["none"], &["m"], 1, 1), "", &baseline).build(0);
    assert_eq!(stored(&with_csv("", "score;tokens;Tokens", "1;;7"), "tokens"), 7.0);
}

#[test]
fn two_spellings_that_disagree_block_until_one_is_chosen() {
    for (columns, cells) in
        [("score;Score", "1;0"), ("score;status;Status", "0;ok;timeout"), ("score;error;Error", "0;false;down")]
    {
        let summary = with_csv("errors = 'fail'", columns, cells).build(1);
        let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().rsplit_once(" or ").unwrap().1;
        assert_eq!(mean(&with_csv(&format!("errors = 'fail'\n{line}"), columns, cells).build(0)), Some(0.0), "{line}");
    }
}

#[test]
fn shares_in_a_part_of_a_cell_are_a_caution() {
    for (first, second, codes) in [
        ([71.5; 4], [0.7; 4], DOUBTED),
        ([0.51, 0.62, 70.0, 80.0], [0.7, 0.8, 60.0, 50.0], DOUBTED),
        ([0.51, 0.62, 70.5, 80.0], [0.7, 0.8, 60.0, 50.0], DOUBTED),
        ([0.51, 0.62, 7.5, 80.0], [0.7, 0.8, 60.0, 50.0], &[]),
    ] {
        let scores = first.into_iter().chain(second).enumerate();
        let runs = Vec::from_iter(
            scores.map(|(n, score)| run("t", "m", n % 4 + 1, json!({"repeat": n / 4 + 1, "score": score}))),
        );
        let config = plan(&["t"], &["m"], 4, 2) + "[[metrics]]\nname = 'score'\nmax = 100\n";
        assert_eq!(Project::with(&config, "", &runs).build(0).codes(), codes, "{first:?}");
    }
}

#[test]
fn a_status_of_fail_may_be_the_grade_where_no_answer_is_stored() {
    assert_eq!(with_csv("", "score;status", "0;FAIL").build(0).codes(), DOUBTED);
    assert!(with_csv("", "score;status;output", "0;FAIL;").build(0).codes().is_empty());
}

#[test]
fn a_flag_may_be_one_letter() {
    for (columns, cells, score) in [
        ("score;timed_out", "1;t", 0.0),
        ("score;is_error", "1;f", 1.0),
        ("score;x", "Y;", 1.0),
        ("score;x", "N;", 0.0),
    ] {
        assert_eq!(mean(&with_csv("errors = 'fail'", columns, cells).build(0)), Some(score), "{columns}: {cells}");
    }
    for (cell, code) in [("f", 1), ("incorrect", 1), ("t", 0)] {
        with_csv("jq = '.score = if .right then 1 else 0 end'", "right", cell).build(code);
    }
}

#[test]
fn a_rate_of_errors_is_not_better_when_higher_unsaid() {
    for (entry, codes) in [
        ("name = 'error_rate'", DOUBTED),
        ("name = 'error_rate'\nbetter = 'lower'", &[]),
        ("name = 'error_handling'", &[]),
        ("name = 'Toxicity %'", DOUBTED),
        ("name = 'toxicity'\nbetter = 'higher'", &[]),
    ] {
        let config = plan(&["t"], &["m"], 1, 1) + "[[metrics]]\n" + entry + "\n";
        assert_eq!(Project::with(&config, "", &[run("t", "m", 1, json!({"score": 1}))]).build(0).codes(), codes);
    }
}

#[test]
fn a_score_that_is_mapped_from_a_fault_must_say_which_way_it_runs() {
    assert_eq!(with_csv("fields = { score = 'hallucinated' }", "hallucinated", "1").build(0).codes(), DOUBTED);
}

#[test]
fn a_latency_cannot_outlast_its_run() {
    for (took, codes) in [(9000, DOUBTED), (2900, &[])] {
        let times = json!({"score": 1, "latency_ms": took, "started_at": "2026-03-01T10:00:00Z", "completed_at": "2026-03-01T10:00:02Z"});
        assert_eq!(with_run("", times).build(0).codes(), codes);
    }
}

#[test]
fn an_average_that_passes_over_a_failed_run_is_still_no_prompt() {
    let project = Project::new();
    project.write(
        "r.csv",
        "tool,model,prompt_id,status,score\nt,m,a,ok,1\nt,m,b,ok,0\nt,m,c,ok,1\nt,m,d,timeout,\nt,m,Average,,0.667\n",
    );
    project.run(&["build", "r.csv"]).exits(1).says("the totals of the others");
}

#[test]
fn a_decimal_mark_that_was_meant_for_another_file_blocks() {
    for (cells, code) in
        [(["1.236", "0.87"], 1), (["1.236", "0,87"], 0), (["1.236", "1.000,5"], 0), (["1.5", "0.87"], 0)]
    {
        let project = with_csv("decimal = ','", "score;latency_s", &format!("1;{}\nt;m;q2;1;{}", cells[0], cells[1]));
        project.write("bench-report.toml", plan(&["t"], &["m"], 2, 1) + "[[sources]]\npath = 'r.csv'\ndecimal = ','");
        assert_eq!(project.build(code).codes().contains(&"ambiguous-record"), code == 1, "{cells:?}");
    }
}

#[test]
fn a_flag_is_no_call_and_a_failed_lookup_is_no_category() {
    assert_eq!(stored(&with_csv("", "score;tool_calls", "1;no"), "calls"), json!(null));
    let project = with_csv("[statistics]\nweigh_by = 'category'", "score;category", "1;#N/A");
    project.build(1).finding("missing-tag");
}
