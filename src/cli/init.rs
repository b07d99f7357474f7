use std::path::{Path, PathBuf};

use super::console::Console;
use super::exit::Exit;
use crate::error::Result;
use crate::finding::Code;
use crate::init::{Written, freeze, init};
use crate::render::{escape, terminal};
use crate::text::list;

/// Look at results and write a bench-report.toml for them, with the plan frozen
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  bench-report init results.csv\n  bench-report init logs --task gsm8k --out benchmark\n  bench-report init --freeze"
)]
pub struct Args {
    /// A file or folder of results, or of a harness's logs [default: the current folder]
    path: Option<PathBuf>,
    /// Write the config into this folder [default: the current folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Take only this task from a harness's logs
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Write the plan that the records show into the config that is already there, which PATH then names
    #[arg(long, conflicts_with_all = ["out", "task"])]
    freeze: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let (results, dir) = (args.path.as_deref().unwrap_or(Path::new(".")), args.out.as_deref().unwrap_or(Path::new("")));
    let written = match args.freeze {
        true => vec![freeze(results, &console.progress())?],
        false => init(results, dir, args.task.as_deref(), &console.progress())?,
    };
    for Written { files, guesses, doubts, blocking } in &written {
        let mut text = match files.is_empty() {
            true if blocking.iter().any(|finding| finding.code == Code::ConflictingRecords) => {
                "Nothing was written: freezing does not settle records that conflict\n".to_owned()
            }
            true => "The plan is already frozen\n".to_owned(),
            false => format!("Wrote {}\n", escape::line(&list(files.iter().map(|file| file.display()), 2))),
        };
        text.extend(guesses.iter().map(|(name, from)| format!("  {name:<11} {}\n", escape::line(from))));
        text.extend(doubts.iter().map(|doubt| format!("\n{}", terminal::wrap(&escape::line(doubt), "Check: ", "  "))));
        console.print(&(text + "\n"))?;
        if !blocking.is_empty() {
            console.note("As it stands, the build is blocked:");
            console.findings(blocking);
        }
    }
    let place = if args.freeze { &args.path } else { &args.out };
    let place = place.as_ref().map(|dir| format!(" {}", dir.display())).unwrap_or_default();
    console.note(&format!("Next: bench-report build{place}"));
    Ok(Exit::Yes)
}
