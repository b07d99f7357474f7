//! Measures how often a 95% interval holds the true mean, on simulated scores. `docs/method.md` quotes it.
//!
//! `cargo run --release --example coverage [TRIALS]`

use std::io::{self, Write};

use bench_report::{Confidence, Scale, estimate};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};

const SIZES: [usize; 6] = [5, 10, 15, 30, 50, 200];

/// How one tool scores: each prompt has a level, each run scatters around it, and some runs fail.
#[derive(Clone, Copy)]
struct Scores {
    /// The scale has this many steps above 0.
    steps: u32,
    level: f64,
    /// Half of the prompts are this much easier, and half this much harder.
    difficulty: f64,
    failure_rate: f64,
    repeats: u32,
}

impl Scores {
    fn chance(self, easy: bool) -> f64 {
        (self.level + if easy { self.difficulty } else { -self.difficulty }).clamp(0.0, 1.0)
    }

    fn true_mean(self) -> f64 {
        (1.0 - self.failure_rate) * (self.chance(true) + self.chance(false)) / 2.0
    }

    fn prompt_mean(self, easy: bool, rng: &mut fastrand::Rng) -> f64 {
        let mut run = || match rng.f64() < self.failure_rate {
            true => 0,
            false => (0..self.steps).filter(|_| rng.f64() < self.chance(easy)).count(),
        };
        (0..self.repeats).map(|_| run()).sum::<usize>() as f64 / f64::from(self.steps * self.repeats)
    }
}

fn grid() -> Vec<Scores> {
    let mut all = Vec::new();
    for (steps, repeats) in [(1, 1), (2, 1), (4, 1), (4, 3)] {
        for level in [0.1, 0.5, 0.8, 0.98] {
            for difficulty in [0.0, 0.25] {
                all.extend([0.0, 0.02, 0.2].map(|failure_rate| Scores {
                    steps,
                    level,
                    difficulty,
                    failure_rate,
                    repeats,
                }));
            }
        }
    }
    all
}

/// The share of trials in which the bounded interval, and Student's, hold the truth.
fn coverage(a: Scores, b: Option<Scores>, n: usize, trials: u32, seed: u64) -> [f64; 2] {
    let mut rng = fastrand::Rng::with_seed(seed);
    let truth = a.true_mean() - b.map_or(0.0, Scores::true_mean);
    let scale = if b.is_some() { Scale::UNIT.differences() } else { Scale::UNIT };
    let t = StudentsT::new(0.0, 1.0, n as f64 - 1.0).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
    let mut held = [0, 0];
    for _ in 0..trials {
        let mut prompt = || {
            let easy = rng.bool();
            a.prompt_mean(easy, &mut rng) - b.map_or(0.0, |b| b.prompt_mean(easy, &mut rng))
        };
        let values: Vec<f64> = (0..n).map(|_| prompt()).collect();
        if let Some(found) = estimate(&values, scale, Confidence::default()) {
            held[0] += u32::from((found.low..=found.high).contains(&truth));
            held[1] += u32::from((found.mean - truth).abs() <= t * found.stderr.unwrap_or(0.0) + 1e-12);
        }
    }
    held.map(|count| f64::from(count) / f64::from(trials))
}

fn main() -> io::Result<()> {
    let trials = std::env::args().nth(1).and_then(|text| text.parse().ok()).unwrap_or(10_000);
    let (grid, mut out) = (grid(), io::stdout().lock());
    writeln!(out, "Worst coverage of a 95% interval over {} score distributions, {trials} trials each\n", grid.len())?;
    writeln!(
        out,
        "| Prompts | {} |\n| --- |{}",
        SIZES.map(|n| n.to_string()).join(" | "),
        " ---: |".repeat(SIZES.len())
    )?;
    for (what, paired) in [("Mean", false), ("Difference", true)] {
        // The other tool is a little weaker, and never fails.
        let rival = |a: Scores| paired.then_some(Scores { level: a.level - 0.02, failure_rate: 0.0, ..a });
        let worst = SIZES.map(|n| {
            let each = grid
                .par_iter()
                .enumerate()
                .map(|(index, &a)| coverage(a, rival(a), n, trials, (index * 1000 + n) as u64));
            each.reduce(|| [1.0; 2], |x, y| [x[0].min(y[0]), x[1].min(y[1])])
        });
        for (index, method) in ["bounded", "Student's t"].into_iter().enumerate() {
            writeln!(
                out,
                "| {what}, {method} | {} |",
                worst.map(|shares| format!("{:.1}%", 100.0 * shares[index])).join(" | ")
            )?;
        }
    }
    Ok(())
}
