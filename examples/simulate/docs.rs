//! Tools x models: three made-up documentation servers against a baseline.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use crate::{noise, skewed, write_json, write_lines};

const TIMEOUT_MS: u64 = 30_000;

struct Tool {
    id: &'static str,
    skill: f64,
    /// The shares of runs that end in an error, a crash and a timeout.
    failures: [f64; 3],
    latency_ms: f64,
    tokens: f64,
}

const TOOLS: [Tool; 4] = [
    Tool { id: "no-tool", skill: -0.35, failures: [0.01, 0.0, 0.0], latency_ms: 750.0, tokens: 42.0 },
    Tool { id: "lanternfish", skill: 1.15, failures: [0.02, 0.01, 0.01], latency_ms: 1300.0, tokens: 900.0 },
    Tool { id: "quillmoth", skill: 0.75, failures: [0.04, 0.02, 0.04], latency_ms: 2900.0, tokens: 3100.0 },
    Tool { id: "pagewren", skill: 0.3, failures: [0.12, 0.04, 0.12], latency_ms: 7600.0, tokens: 5200.0 },
];
const MODELS: [(&str, f64); 2] = [("otter-large", 0.2), ("finch-small", -0.3)];
/// A name, how many questions it has, how hard they are, and their wording.
const CATEGORIES: [(&str, usize, f64, &str); 4] = [
    ("symbol", 15, -0.2, "What does `fizzlib.{}()` return?"),
    ("concept", 10, -0.4, "When should `fizzlib.{}` be preferred to a plain loop?"),
    ("version", 15, 0.5, "What changed in `fizzlib.{}` between versions 4 and 5?"),
    ("applied", 10, 0.1, "Write a retry loop that uses `fizzlib.{}`."),
];

pub fn write(folder: &Path) -> io::Result<()> {
    let mut rng = fastrand::Rng::with_seed(11);
    let mut prompts: Vec<(Value, f64)> = Vec::new();
    for (category, count, hardness, wording) in CATEGORIES {
        for _ in 0..count {
            let number = prompts.len() + 1;
            let symbol = format!(
                "{}_{}",
                ["fold", "braid", "sift", "tally", "drift"][number % 5],
                ["rows", "keys", "spans", "pages", "bytes", "frames", "tags", "nodes", "cells", "paths"]
                    [number / 5 % 10]
            );
            let prompt =
                json!({"id": format!("q{number:02}"), "category": category, "text": wording.replace("{}", &symbol)});
            prompts.push((prompt, hardness + 0.7 * noise(&mut rng)));
        }
    }
    write_json(&folder.join("prompts.json"), &prompts.iter().map(|(prompt, _)| prompt.clone()).collect())?;
    for tool in &TOOLS {
        for (model, skill) in MODELS {
            let runs: Vec<Value> =
                prompts.iter().map(|(prompt, hardness)| run(&mut rng, tool, &prompt["id"], skill - hardness)).collect();
            write_lines(&folder.join(format!("runs/{}/{model}.jsonl", tool.id)), &runs)?;
        }
    }
    Ok(())
}

fn run(rng: &mut fastrand::Rng, tool: &Tool, id: &Value, ease: f64) -> Value {
    let latency = skewed(rng, tool.latency_ms).min(TIMEOUT_MS - 1);
    let (luck, [error, crash, timeout]) = (rng.f64(), tool.failures);
    let failure = |status: &str, why: &str, ms: u64| json!({"prompt_id": id, "status": status, "error": format!("Simulated: {why}"), "latency_ms": ms});
    if luck < error {
        return failure("error", "HTTP 503 from the service", latency / 3);
    } else if luck < error + crash {
        return failure("crash", "the server closed its pipe", latency / 2);
    } else if luck < error + crash + timeout {
        return failure("timeout", "no answer within the limit", TIMEOUT_MS + rng.u64(0..20));
    }
    let (score, output) = match tool.skill + ease + 0.7 * noise(rng) {
        0.25.. => (1.0, "Simulated answer: right, and complete."),
        -0.3.. => (0.5, "Simulated answer: partly right."),
        _ => (0.0, "Simulated answer: wrong."),
    };
    let cites = tool.id != "no-tool" && rng.f64() < 0.92;
    let evidence = Vec::from_iter(cites.then(|| format!("https://fizzlib.example/docs/{}", rng.u32(100..999))));
    json!({"prompt_id": id, "status": "ok", "score": score, "output": output, "evidence": evidence, "latency_ms": latency, "tokens": skewed(rng, tool.tokens)})
}
