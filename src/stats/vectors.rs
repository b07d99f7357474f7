//! The estimates for clusters, equal weights and repeats, against values from SciPy.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::*;

fn cases(key: &str) -> Vec<(Value, Value)> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/statistics-vectors-2.json");
    let vectors: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let cases =
        Vec::from_iter(vectors[key].as_array().unwrap().iter().map(|it| (it["input"].clone(), it["expected"].clone())));
    assert!(!cases.is_empty());
    cases
}

fn of<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn scale(input: &Value) -> Scale {
    of::<Option<[f64; 2]>>(&input["scale"]).map_or(Scale::UNIT, |[min, max]| Scale::new(min, max).unwrap())
}

fn confidence(input: &Value) -> Confidence {
    Confidence::try_from(1.0 - input["alpha"].as_f64().unwrap_or(0.05)).unwrap()
}

#[track_caller]
fn assert_met(estimate: Estimate, tails: Tails, expected: &Value) {
    for (name, ours) in
        [("estimate", estimate.mean), ("low", estimate.low), ("high", estimate.high), ("p", tails.two_sided())]
    {
        assert!((ours - of::<f64>(&expected[name])).abs() < 1e-8, "{name} is {ours} for {expected}");
    }
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn the_vectors_of_clusters_weights_and_repeats_are_met() {
    for (input, expected) in cases("clustered") {
        let (clusters, mut next): (Vec<Vec<f64>>, _) = (of(&input["clusters"]), 0..);
        let design = Design::Clustered(clusters.iter().map(|it| next.by_ref().take(it.len()).collect()).collect());
        let (values, bar) = (clusters.concat(), input["bar"].as_f64().unwrap_or(0.5));
        let estimate = design.estimate(&values, scale(&input), confidence(&input)).unwrap();
        assert_met(estimate, design.tails(&values, scale(&input), bar), &expected);
    }
    for (input, expected) in cases("weighted") {
        let strata: Vec<Vec<f64>> = of(&input["categories"]);
        let sum = match of::<Option<Vec<f64>>>(&input["weights"]) {
            None => Stratified::evenly(&strata, scale(&input)),
            Some(weights) => {
                let shares = weights.iter().map(|weight| weight / weights.iter().sum::<f64>());
                Stratified::new(strata.iter().map(Vec::as_slice).zip(shares), scale(&input))
            }
        };
        let (sum, bar) = (sum.unwrap(), input["bar"].as_f64().unwrap_or(0.5));
        assert_met(sum.estimate(confidence(&input)), sum.tails(bar), &expected);
    }
    for (input, expected) in cases("these_prompts") {
        let [a, b] = ["a", "b"].map(|side| {
            let runs = of::<Option<Vec<Vec<f64>>>>(&input[side])?;
            Stratified::of_runs(&Vec::from_iter(runs.iter().map(Vec::as_slice)), None, scale(&input))
        });
        assert_eq!(a.is_none(), expected.is_null());
        if expected.is_null() {
            continue;
        }
        let sum = b.map_or(a.unwrap(), |b| a.unwrap().minus(b));
        assert_met(sum.estimate(confidence(&input)), sum.tails(input["bar"].as_f64().unwrap_or(0.0)), &expected);
    }
    for (input, expected) in cases("pass_curve") {
        let curve = pass_curve(&of::<Vec<usize>>(&input["passes"]), of(&input["repeats"]), mean);
        assert_eq!(curve.len(), expected.as_array().unwrap().len());
        for (ours, theirs) in curve.iter().zip(expected.as_array().unwrap()) {
            assert!((ours.pass_at_k - of::<f64>(&theirs["pass_at_k"])).abs() < 1e-8);
            assert!((ours.pass_all_k - of::<f64>(&theirs["pass_all_k"])).abs() < 1e-8);
        }
    }
}
