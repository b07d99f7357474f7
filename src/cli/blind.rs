use std::path::{Path, PathBuf};

use super::benchmarks::for_each_benchmark;
use super::console::Console;
use super::exit::Exit;
use crate::blind::{self, Options};
use crate::build::{self, Ingested};
use crate::config::Config;
use crate::error::Result;
use crate::render::escape;
use crate::store::Destination;
use crate::text::{count, paths};

/// Write label-free packets for a judge, and their key
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  bench-report blind --out judging --seed 7\n  bench-report blind --out judging --seed 7 --unjudged"
)]
pub struct Args {
    /// A config, a folder with one, or results [default: the current folder]
    path: Option<PathBuf>,
    /// The packets go to DIR/packets
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Decides the ids, their order, and which answer is A
    #[arg(long, value_name = "N")]
    seed: u64,
    /// Write every pair twice, with A and B swapped
    #[arg(long)]
    both_orders: bool,
    /// Write only what the judge that counts has not yet judged
    #[arg(long)]
    unjudged: bool,
    /// Where the key goes [default: the `key` that the config names, or DIR/key.json]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let options = Options { seed: args.seed, both_orders: args.both_orders, only_unjudged: args.unjudged };
    for_each_benchmark(args.path.as_deref(), Some(&args.out), console, |job| {
        let config = &job.config;
        let Ingested { records, report, .. } = build::ingest(job, &Destination::Scratch, &console.progress())?;
        let packets = blind::packets(&report, &records, options)?;
        let named = config.sources.iter().find_map(|source| source.key.clone());
        let key = args.key.clone().or(named.clone()).unwrap_or_else(|| config.output.join("key.json"));
        let folder = config.output.join("packets");
        blind::write(&packets, &folder, &key)?;

        let written = format!(
            "Wrote {} and {} to {}",
            count(packets.runs.len(), "run packet"),
            count(packets.pairs.len(), "pair packet"),
            folder.display()
        );
        let keep = format!("The key is {}; keep it from the judge.", paths::tidy(&key).display());
        console.print(&format!("{}\n{}\n", escape::line(&written), escape::line(&keep)))?;
        if named.is_none() {
            console.print(&how_to_read_replies(config, &key))?;
        }
        packets.omissions.iter().for_each(|omission| console.warn(omission));
        let open: u64 = report
            .figures
            .cells
            .iter()
            .map(|cell| {
                cell.whole().tally.runs.planned() - cell.whole().tally.runs.those(crate::domain::Outcome::was_run)
            })
            .sum();
        if open > 0 {
            console.warn(&format!(
                "no packet for {} that are missing, invalid or unavailable; `bench-report check` names them",
                count(open, "run")
            ));
        }
        console.findings(&packets.findings);
        Ok(Exit::Yes)
    })
}

fn how_to_read_replies(config: &Config, key: &Path) -> String {
    let quoted = |text: &str| escape::line(&toml::Value::from(text).to_string()).into_owned();
    format!(
        "\nSave each reply as a line such as {{\"packet_id\": \"...\", \"reply\": \"...\"}}, and add to the config:\n\n\
         [[sources]]\npath = \"replies.jsonl\"\nkey = {}\nset = {{ judge = {} }}\n",
        quoted(&paths::relative(key, &config.dir)),
        quoted(config.benchmark.judge.name.as_deref().unwrap_or("the judge's name")),
    )
}
