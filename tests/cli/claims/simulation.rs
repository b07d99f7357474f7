use serde_json::json;

use super::{benchmark, claim};

/// Each model is a benchmark of its own, since no test or family spans two.
#[test]
fn equal_tools_are_rarely_called_better() {
    const BENCHMARKS: usize = 1000;
    let names: Vec<String> = (0..BENCHMARKS).map(|number| format!("m{number}")).collect();
    let models: Vec<&str> = names.iter().map(String::as_str).collect();
    // From a uniform draw to a score, or to a failure. Both tools have the same mean.
    type Draw = fn(bool, f64) -> Option<f64>;
    let worlds: [(&str, Draw); 4] = [
        ("pass or fail", |_, u| Some(f64::from(u < 0.5))),
        ("uniform scores", |_, u| Some(u)),
        ("5% failures against none", |wren, u| if wren { (u >= 0.05).then_some(1.0) } else { Some(0.95) }),
        ("30% failures against none", |wren, u| if wren { (u >= 0.3).then_some(1.0) } else { Some(0.7) }),
    ];
    for (seed, (world, draw)) in (1..).zip(worlds) {
        let random = std::cell::RefCell::new(fastrand::Rng::with_seed(seed));
        let project =
            benchmark(&models, 30, &claim("better", ""), |wren, _, _| match draw(wren, random.borrow_mut().f64()) {
                Some(score) => json!({"status": "ok", "score": score}),
                None => json!({"status": "error"}),
            });
        let checked = project.run(&["check", "--format", "json"]).exits(1);
        let answer: serde_json::Value = serde_json::from_str(&checked.stdout).unwrap();
        let trials = answer["benchmarks"][0]["claims"][0]["trials"].as_array().unwrap();
        assert_eq!(trials.len(), BENCHMARKS);
        let supported = trials.iter().filter(|trial| trial["favours"] == "a").count();
        println!("{world}: {supported} of {BENCHMARKS}");
        // 2.5% and two standard errors.
        assert!(supported <= 35, "{world}: {supported}");
    }
}

/// The worst case for the interval alone: steady scores, and a failure so rare that most benchmarks never see it.
#[test]
fn rare_failures_rarely_pass_for_none() {
    const BENCHMARKS: usize = 3000;
    let names: Vec<String> = (0..BENCHMARKS).map(|number| format!("m{number}")).collect();
    let models: Vec<&str> = names.iter().map(String::as_str).collect();
    let random = std::cell::RefCell::new(fastrand::Rng::with_seed(5));
    // The true difference is exactly the margin.
    let project = benchmark(&models, 15, &claim("not-worse", "margin = 0.18"), |wren, _, _| {
        super::scored(!wren || random.borrow_mut().f64() >= 0.18)
    });
    let checked = project.run(&["check", "--format", "json"]).exits(1);
    let answer: serde_json::Value = serde_json::from_str(&checked.stdout).unwrap();
    let trials = answer["benchmarks"][0]["claims"][0]["trials"].as_array().unwrap();
    assert_eq!(trials.len(), BENCHMARKS);
    let supported = trials.iter().filter(|trial| trial["favours"] == "a").count();
    let excluded = trials.iter().filter(|trial| trial["low"].as_f64().unwrap() > -0.18).count();
    println!("rare failures: {supported} of {BENCHMARKS} established, {excluded} by the interval alone");
    assert!(supported <= BENCHMARKS / 40 && excluded > BENCHMARKS / 25, "{supported} and {excluded}");
}
