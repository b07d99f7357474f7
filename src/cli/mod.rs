//! One file a command: the only code that prints.

mod benchmarks;
mod blind;
mod build;
mod check;
mod completions;
mod console;
mod diff;
mod exit;
mod ingest;
mod init;
mod query;
mod report;
mod schema;
mod todo;
mod trend;
mod validate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use console::Console;
use exit::Exit;

/// Turns stored benchmark results into figures, charts and a README table, and refuses incomplete data.
#[derive(Parser)]
#[command(name = "bench-report", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  bench-report build results.jsonl

Exit status: 0 for yes, 1 for no (not publishable, or a claim fails), 2 if the command could not run.";

#[derive(Subcommand)]
enum Command {
    Build(build::Args),
    Ingest(ingest::Args),
    Report(report::Args),
    Check(check::Args),
    Todo(todo::Args),
    Query(query::Args),
    Init(init::Args),
    Diff(diff::Args),
    Trend(trend::Args),
    Blind(blind::Args),
    Validate(validate::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// Runs the command line `args`, whose first item is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { Exit::CouldNotRun } else { Exit::Yes } as u8);
        }
    };
    let console = Console::new();
    let outcome = match cli.command {
        Command::Build(args) => build::run(&args, &console),
        Command::Ingest(args) => ingest::run(&args, &console),
        Command::Report(args) => report::run(&args, &console),
        Command::Check(args) => check::run(&args, &console),
        Command::Todo(args) => todo::run(&args, &console),
        Command::Init(args) => init::run(&args, &console),
        Command::Diff(args) => diff::run(&args, &console),
        Command::Trend(args) => trend::run(&args, &console),
        Command::Blind(args) => blind::run(&args, &console),
        Command::Query(args) => query::run(&args, &console),
        Command::Validate(args) => validate::run(&args, &console),
        Command::Schema(args) => schema::run(&args, &console),
        Command::Completions(args) => completions::run(&args, Cli::command(), &console),
    };
    ExitCode::from(console.conclude(outcome) as u8)
}
