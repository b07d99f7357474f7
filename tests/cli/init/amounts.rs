//! Amounts, tags and categories come from the harness's fields, and not from an answer's.

use serde_json::json;

use super::{CONFIG, confirm, of_runs};
use crate::support::{assert_near, run};

#[test]
fn the_cells_of_an_answer_are_not_the_harnesss() {
    // The answer has these cells for few prompts, or for all among keys that vary.
    for prompts in [2, 12] {
        let project = of_runs(["a", "b"], 12, |_, tool, n| {
            let mut row = json!({format!("x{n}"): 1, format!("y{n}"): 2});
            if n < prompts {
                let cells = json!({"total_cost": 9e6, "Category": format!("c{}", n % 2), "duration_ms": 7,
                    "total_tokens": 5, "level": format!("l{}", n % 2), "count": n});
                row = crate::support::merged(row, cells);
            }
            run(tool, "m", n, json!({"score": n % 2, "cost": 0.25, "result": {"row": row}}))
        });
        assert_near(&project.build(0).cell("a", "m")["measures"]["cost_usd"]["mean"], 0.25, 1e-9);
        let config = project.read(CONFIG);
        assert!(!config.lines().any(|line| !line.starts_with('#') && line.contains("result.row")), "{config}");
    }
}

#[test]
fn the_shallowest_amount_wins_and_an_equal_rival_is_asked_about() {
    let with = |more: serde_json::Value| {
        of_runs(["a"], 4, |_, tool, n| {
            run(tool, "m", n, crate::support::merged(json!({"score": n % 2, "cost": 0.25}), more.clone()))
        })
    };
    for more in [json!({"search": {"total_cost": 9}}), json!({"total_cost": 0.25})] {
        assert_near(&with(more).build(0).cell("a", "m")["measures"]["cost_usd"]["mean"], 0.25, 1e-9);
    }
    confirm(&with(json!({"total_cost": 9})), "`total_cost` is the cost, and not `cost`");
    with(json!({"duration_ms": 2000, "elapsed_s": 2})).build(0);
    confirm(&with(json!({"duration_ms": 2000, "elapsed_s": 5})), "is the latency, and not `elapsed_s`");
}

#[test]
fn a_cost_that_only_one_tool_has_is_read() {
    let project = of_runs(["a", "b", "c"], 4, |place, tool, n| {
        run(tool, "m", n, json!({"score": n % 2, "cost": (place == 0).then_some(0.5)}))
    });
    assert_near(&project.build(0).cell("a", "m")["measures"]["cost_usd"]["mean"], 0.5, 1e-9);
}
