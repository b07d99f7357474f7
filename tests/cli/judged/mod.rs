//! Judgments, verdicts, and the doubts about a judge.

mod credit;
mod dates;
mod diff;
mod failures;
mod handouts;
mod lookalikes;
mod panels;
mod parts;
mod quotes;
mod replies;
mod retries;
mod runs;
mod stated;
mod validation;

use serde_json::{Value, json};

use crate::support::{Project, Summary, assert_near, merged, plan, run};

fn config(prompts: usize, more: &str) -> String {
    format!("{}baseline = 'web'\n{more}", plan(&["web", "mcp"], &["m"], prompts, 1))
}

fn answers(prompts: usize) -> Vec<Value> {
    (1..=prompts)
        .flat_map(|prompt| ["web", "mcp"].map(|tool| run(tool, "m", prompt, json!({"status": "ok"}))))
        .collect()
}

/// `first` was shown as A.
fn verdict(prompt: usize, first: &str, choice: &str) -> Value {
    let second = if first == "web" { "mcp" } else { "web" };
    json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{prompt}"), "judge": "j", "a": first, "b": second, "preferences": {"overall": choice}})
}

fn judgment(tool: &str, prompt: usize, more: Value) -> Value {
    merged(run(tool, "m", prompt, json!({"type": "judgment", "judge": "j"})), more)
}

fn counts(summary: &Summary) -> Value {
    let pairwise = &summary.list("pairwise")[0];
    json!([pairwise["wins"], pairwise["losses"], pairwise["ties"], pairwise["indeterminate"]])
}

const QUALITY: &str = "[[metrics]]\nname = 'quality'\nmax = 4\n";

#[test]
fn ties_stay_in_the_win_rate() {
    let verdicts =
        (1..=100).map(|prompt| verdict(prompt, ["mcp", "web"][prompt % 2], if prompt <= 2 { "A" } else { "tie" }));
    let project = Project::with(&config(100, ""), "", &[answers(100), verdicts.collect()].concat());
    let summary = project.build(0);
    assert_eq!(
        (counts(&summary), &summary.list("pairwise")[0]["win_rate"], &summary.0["metrics"]),
        (json!([1, 1, 98, 0]), &json!(0.5), &json!([]))
    );
    assert!(project.read("reports/summary.md").contains("| not established | 1 | 1 | 98 | 0 |"));
    assert_eq!(project.query("preferences")[0]["ties"], 98);
}

#[test]
fn the_queries_say_how_many_pairs_a_failure_decided() {
    let mut records = [answers(3), vec![verdict(3, "mcp", "B")]].concat();
    // Both fail the first prompt, and `web` the second.
    (0..3).for_each(|at| records[at]["status"] = json!("error"));
    let project = Project::with(&config(3, ""), "", &records);
    assert_eq!(counts(&project.build(0)), json!([1, 1, 1, 0]));
    for sql in ["preferences", "SELECT forfeits FROM comparisons WHERE kind = 'win_rate'"] {
        assert_eq!(project.query(sql)[0]["forfeits"], 2);
    }
}

#[test]
fn an_indeterminate_is_no_evidence_of_a_tie() {
    let verdicts = (1..=6).map(|prompt| verdict(prompt, "mcp", "indeterminate"));
    let summary = Project::with(&config(6, ""), "", &[answers(6), verdicts.collect()].concat()).build(0);
    let pairwise = &summary.list("pairwise")[0];
    assert_eq!(
        json!([pairwise["indeterminate"], pairwise["win_rate"], pairwise["low"], pairwise["high"]]),
        json!([6, 0.5, 0.0, 1.0])
    );
}

#[test]
fn a_pair_judged_in_both_orders_is_one_pair() {
    let orders = [("A", "B"), ("B", "A"), ("A", "A"), ("A", "tie"), ("A", "indeterminate")];
    let verdicts = orders
        .into_iter()
        .zip(1..)
        .flat_map(|((first, second), prompt)| [verdict(prompt, "mcp", first), verdict(prompt, "web", second)]);
    let mut records = [answers(5), verdicts.collect()].concat();
    assert_eq!(counts(&Project::with(&config(5, ""), "", &records).build(0)), json!([1, 1, 2, 1]));
    records.pop();
    assert_eq!(Project::with(&config(5, ""), "", &records).build(0).codes(), ["uneven-orders"]);
    assert_eq!(
        Project::with(&config(5, "[judge]\nboth_orders = true"), "", &records).build(1).codes(),
        ["missing-verdict"]
    );
}

#[test]
fn a_failed_run_forfeits_its_pair_whatever_the_judge_said() {
    let mut records = [answers(3), vec![verdict(1, "web", "A")]].concat();
    for index in [0, 3, 4, 5] {
        records[index]["status"] = json!("timeout");
    }
    let summary = Project::with(&config(3, ""), "", &records).build(0);
    assert_eq!(
        (counts(&summary), &summary.list("pairwise")[0]["forfeits"]),
        (json!([1, 1, 1, 0]), &json!({"wins": 1, "losses": 1, "ties": 1}))
    );
}

#[test]
fn once_a_verdict_exists_or_is_planned_every_pair_is_due() {
    for (more, verdicts, open) in [("", vec![verdict(1, "web", "B")], 2), ("pairwise = true", vec![], 3)] {
        let summary = Project::with(&config(3, more), "", &[answers(3), verdicts].concat()).build(1);
        assert_eq!(
            (summary.codes(), &summary.finding("missing-verdict")["count"]),
            (vec!["missing-verdict"], &json!(open))
        );
        assert!(summary.list("pairwise")[0]["win_rate"].is_null());
    }
}

#[test]
fn verdicts_that_disagree_or_cannot_be_read_block() {
    let with =
        |verdicts: &[Value], exit| Project::with(&config(1, ""), "", &[&answers(1), verdicts].concat()).build(exit);
    assert_eq!(with(&[verdict(1, "web", "A"), verdict(1, "web", "B")], 1).codes(), ["conflicting-records"]);
    assert_eq!(with(&[verdict(1, "web", "C")], 1).codes(), ["invalid-record"]);
    let twice = with(&[verdict(1, "web", "B"), verdict(1, "web", "B")], 0);
    assert_eq!((counts(&twice), twice.codes()), (json!([1, 0, 0, 0]), vec!["duplicate-record"]));
    let cut_off = merged(verdict(1, "web", "A"), json!({"preferences": null, "reply": "{\"overall\": \"A"}));
    let summary = with(&[cut_off], 1);
    assert_eq!((counts(&summary), summary.codes()), (json!([0, 0, 0, 0]), vec!["missing-verdict"]));
}

#[test]
fn one_judge_counts_and_the_others_give_agreement() {
    let given = [("j", [0, 1, 2, 3]), ("k", [0, 1, 2, 4])];
    let judgments = given.iter().flat_map(|(judge, scores)| {
        scores
            .iter()
            .zip(1..)
            .map(move |(score, prompt)| judgment("t", prompt, json!({"judge": judge, "score": score})))
    });
    let records = Vec::from_iter((1..=4).map(|prompt| run("t", "m", prompt, json!({}))).chain(judgments));
    let undecided = Project::with(QUALITY, "", &records).build(1);
    assert!(
        undecided.codes().contains(&"judge-not-chosen")
            && undecided.cell("t", "m")["metrics"]["quality"]["mean"].is_null()
    );

    let summary = Project::with(&format!("{QUALITY}[judge]\nname = 'k'"), "", &records).build(0);
    assert_eq!(summary.cell("t", "m")["metrics"]["quality"]["mean"], 1.75);
    // The eight values have a sum of squares of 13.875, and one pair differs by 1.
    assert_near(&summary.list("agreement")[0]["alpha"], 1.0 - 7.0 * 2.0 / (2.0 * 8.0 * 13.875), 1e-9);
}

#[test]
fn scores_from_two_places_must_agree() {
    let records = [run("t", "m", 1, json!({"score": 1})), judgment("t", 1, json!({"score": 2}))];
    assert_eq!(Project::with(QUALITY, "", &records).build(1).finding("conflicting-records")["line"], 2);
    let inline =
        [run("t", "m", 1, json!({"score": 1, "judge": "j"})), run("t", "m", 2, json!({"score": 1, "judge": "k"}))];
    assert!(Project::with(QUALITY, "", &inline).build(1).codes().contains(&"judge-not-chosen"));
}

/// One flaw of a scripted judge, who otherwise prefers the truly better answer.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    LikesA,
    Fickle,
    LikesLong,
    ScoresLong,
    AveragesOverall,
    IsTheModel,
    NewVersion,
    SeesOneLaneFirst,
}

fn judged_with(flaw: Flaw, both_orders: bool, seed: u64) -> Summary {
    const PROMPTS: usize = 60;
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut records = Vec::new();
    for prompt in 1..=PROMPTS {
        let judge = json!({"judge": if flaw == Flaw::IsTheModel { "vendor/M" } else { "j" }, "judge_version": if flaw == Flaw::NewVersion && prompt > 30 { "2" } else { "1" }});
        // The MCP lane is truly the better one, and mostly the longer one too.
        let lanes = [("web", 0.0, 0), ("mcp", 0.35, 150)]
            .map(|(tool, edge, extra)| (tool, rng.f64() + edge, 100 + extra + rng.usize(0..400)));
        for (tool, quality, length) in lanes {
            records.push(run(tool, "m", prompt, json!({"output": "x".repeat(length)})));
            let others = [rng.u32(0..=4), rng.u32(0..=4), rng.u32(0..=4)];
            let overall = match flaw {
                Flaw::AveragesOverall => (f64::from(others.iter().sum::<u32>()) / 3.0).round(),
                Flaw::ScoresLong => (length / 140) as f64,
                _ => (quality * 3.0).round(),
            };
            let scores = json!({"overall": overall, "a": others[0], "b": others[1], "c": others[2]});
            records.push(merged(judgment(tool, prompt, json!({"scores": scores})), judge.clone()));
        }
        let first = if flaw == Flaw::SeesOneLaneFirst { 1 } else { prompt % 2 };
        for first in [first, 1 - first].into_iter().take(1 + usize::from(both_orders)) {
            let (a, b) = (lanes[first], lanes[1 - first]);
            let prefers_a = match flaw {
                Flaw::LikesA => a.1 + 0.6 > b.1,
                Flaw::Fickle => rng.bool(),
                Flaw::LikesLong => a.2 > b.2,
                _ => a.1 > b.1,
            };
            records.push(merged(verdict(prompt, a.0, if prefers_a { "A" } else { "B" }), judge.clone()));
        }
    }
    let metrics = ["overall", "a", "b", "c"].map(|name| format!("[[metrics]]\nname = '{name}'\nmax = 4\n")).concat();
    Project::with(&config(PROMPTS, &metrics), "", &records).build(0)
}

#[test]
fn each_planted_flaw_is_noticed() {
    for (flaw, both_orders, codes) in [
        (Flaw::LikesA, false, &["position-bias"][..]),
        (Flaw::LikesA, true, &["position-bias", "order-inconsistent"]),
        (Flaw::Fickle, true, &["order-inconsistent"]),
        (Flaw::LikesLong, false, &["length-bias"]),
        (Flaw::ScoresLong, false, &["length-bias"]),
        (Flaw::AveragesOverall, false, &["derived-overall"]),
        (Flaw::IsTheModel, false, &["self-judging"]),
        (Flaw::NewVersion, false, &["judge-changed"]),
        (Flaw::SeesOneLaneFirst, false, &["unbalanced-order"]),
    ] {
        assert_eq!(judged_with(flaw, both_orders, 1).codes(), codes, "{flaw:?}");
    }
}

#[test]
fn a_fair_judge_raises_no_doubt() {
    for seed in 1..=6 {
        assert_eq!(judged_with(Flaw::None, seed % 2 == 0, seed).codes(), [""; 0], "seed {seed}");
    }
}

#[test]
fn a_judge_that_leaves_its_pinned_version_blocks() {
    let records = [run("t", "m", 1, json!({})), judgment("t", 1, json!({"score": 1, "judge_version": "2"}))];
    Project::with("[judge]\nversion = '1'", "", &records).run(&["build"]).exits(1).says("error[judge-changed]");
    for judge in [json!("j"), Value::Null] {
        let own = [run("t", "m", 1, json!({"score": 1, "judge": judge, "judge_version": "2"}))];
        Project::with("[judge]\nversion = '1'", "", &own).run(&["build"]).exits(1).says("error[judge-changed]");
        let summary = Project::with("[judge]\nversion = '2'", "", &own).build(0);
        assert_eq!(
            (&summary.list("judges")[0]["versions"], &summary.list("judges")[0]["counts"]),
            (&json!(["2"]), &json!(true))
        );
    }
}

#[test]
fn a_runs_own_judge_is_never_pooled_with_another() {
    let own = run("t", "m", 1, json!({"score": 4, "judge": "k"}));
    let mut records = vec![own, run("t", "m", 2, json!({})), judgment("t", 2, json!({"score": 0}))];
    assert!(Project::with(QUALITY, "", &records).build(1).codes().contains(&"judge-not-chosen"));
    let named = format!("{QUALITY}[judge]\nname = 'j'");
    assert_eq!(Project::with(&named, "", &records).build(1).finding("unjudged-run")["line"], 1);
    assert!(Project::with(&named, "", &records[..1]).build(1).codes().contains(&"judge-not-chosen"));
    records.push(judgment("t", 1, json!({"score": 1})));
    let summary = Project::with(&named, "", &records).build(0);
    assert_eq!(summary.cell("t", "m")["metrics"]["quality"]["mean"], 0.5);
    assert_eq!(summary.list("agreement")[0]["judges"], json!(["j", "k"]));

    let project = Project::with("", "", &[run("t", "m", 1, json!({"score": 1, "judge": "m"}))]);
    let summary = project.build(0);
    assert!(summary.codes().contains(&"self-judging"));
    assert!(summary.list("disclosures").contains(&json!({"topic": "Judge", "text": "m."})));
}

#[test]
fn verdicts_do_not_hide_scoring_that_gave_nothing() {
    let sound = [answers(1), vec![verdict(1, "web", "A")]].concat();
    let cut_off = [sound.clone(), vec![judgment("web", 1, json!({"reply": "{\"score\": "}))]].concat();
    let mut null = sound;
    null[0]["score"] = Value::Null;
    for records in [cut_off, null] {
        assert_eq!(Project::with(&config(1, ""), "", &records).build(1).codes(), ["unjudged-run"]);
    }
}

#[test]
fn the_pin_holds_for_a_runs_unnamed_score_beside_a_named_judge() {
    let own = |tool: &str| run(tool, "m", 1, json!({"score": 1, "judge_version": "1"}));
    for judged in [judgment("web", 1, json!({"score": 1})), verdict(1, "web", "A")] {
        let records = [own("web"), own("mcp"), judged];
        let pinned = |version: u8| {
            let waiver = "[[waivers]]\ncode = 'mixed-scorers'\nreason = 'One judge gave them all.'";
            Project::with(&format!("[judge]\nversion = '{version}'\n{waiver}"), "", &records)
        };
        pinned(2).run(&["build"]).exits(1).says("error[judge-changed]");
        assert_eq!(pinned(1).build(0).list("judges").len(), 1);
    }
}

#[test]
fn a_version_on_a_run_invents_no_judge() {
    for (own, version) in [(json!(1), "2"), (Value::Null, "1")] {
        let own = run("t", "m", 1, json!({"score": own, "judge_version": version}));
        let records = [own, judgment("t", 1, json!({"score": 1, "judge_version": "2"}))];
        assert_eq!(Project::with("[judge]\nversion = '2'", "", &records).build(0).list("judges").len(), 1);
    }
}

#[test]
fn what_is_outside_the_plan_blocks_until_it_is_waived_or_excluded() {
    let sound = [answers(1), vec![verdict(1, "web", "A")]].concat();
    let waiver = "[[waivers]]\ncode = 'unplanned-run'\ntool = 'x'\nreason = 'A trial.'";
    let exclusion = "[[exclusions]]\ntool = 'x'\nreason = 'A trial.'";
    for stray in [
        merged(verdict(1, "web", "A"), json!({"b": "x", "judge": "k", "preferences": {"other": "A"}})),
        judgment("x", 1, json!({"scores": {"other": 1}})),
        run("x", "m", 1, json!({"score": 1, "scores": {"other": 1}, "category": "odd"})),
    ] {
        let mut records = [sound.clone(), vec![stray]].concat();
        records[0]["category"] = json!("usual");
        assert_eq!(Project::with(&config(1, ""), "", &records).build(1).codes(), ["unplanned-run"]);
        for leave in [waiver, exclusion] {
            assert_eq!(Project::with(&config(1, leave), "", &records).build(0).0["metrics"], json!([]));
        }
    }
    for (side, tool, exit) in [("a", "x", 0), ("b", "x", 0), ("b", "mcp", 1)] {
        let records = [sound.clone(), vec![merged(verdict(1, "web", "??"), json!({side: tool}))]].concat();
        Project::with(&config(1, exclusion), "", &records).build(exit);
    }
}

#[test]
fn a_preference_claim_waits_for_its_verdicts() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'preferred'\ntool = 'mcp'\nmetric = 'quality'";
    let project = Project::with(&config(1, &format!("pairwise = true\n{QUALITY}{claim}")), "", &answers(1));
    assert_eq!(project.build(1).list("claims")[0]["verdict"], "blocked");
    project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(0);
    project.edit("bench-report.toml", "metric = 'quality'", "metric = 'qualty'");
    project.run(&["build"]).exits(2).says("unknown metric");
}

#[test]
fn a_claim_reads_well_with_no_judges_name_and_no_finite_ratio() {
    let claims =
        ["preferred", "faster"].map(|kind| format!("[[claims]]\nid = '{kind}'\nkind = '{kind}'\ntool = 'mcp'\n"));
    let mut records = answers(8);
    for record in &mut records {
        let failed = record["tool"] == "mcp" && record["prompt_id"] != "q1";
        let more = json!({"latency_ms": 5, "tool_version": "1", "status": if failed { "error" } else { "ok" }});
        *record = merged(record.clone(), more);
    }
    records.push(merged(verdict(1, "web", "A"), json!({"judge": null})));
    let project = Project::with(&format!("methodology = 'M.md'\n{}", config(8, &claims.concat())), "", &records);
    project.write("M.md", "How it was run.");
    let ran = project.run(&["build"]).exits(1).says("the judge prefers mcp").says("there is no median latency ratio");
    assert!(!ran.stdout.contains("unbounded"));
}

#[test]
fn the_overall_preference_comes_first_under_a_longer_name_too() {
    let preferences = json!({"preferences": {"accuracy": "A", "overall_preference": "B"}});
    let records = [answers(1), vec![merged(verdict(1, "mcp", "A"), preferences)]].concat();
    assert_eq!(
        Project::with(&config(1, ""), "", &records).build(0).list("pairwise")[0]["metric"],
        "overall_preference"
    );
}

#[test]
fn verdicts_that_go_against_the_scores_are_doubted() {
    for (winner, is_doubted) in [("web", true), ("mcp", false)] {
        let records = Vec::from_iter((1..=12).flat_map(|prompt| {
            let first = ["mcp", "web"][prompt % 2];
            let scored = [("web", 0), ("mcp", 1)].map(|(tool, score)| run(tool, "m", prompt, json!({"score": score})));
            scored.into_iter().chain([verdict(prompt, first, if first == winner { "A" } else { "B" })])
        }));
        let project = Project::with(&config(12, ""), "", &records);
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("the worse score on 12 of 12 prompts"), is_doubted);
    }
}
