use std::borrow::Cow;
use std::io::{self, Write};
use std::path::PathBuf;

use super::console::Console;
use super::exit::Exit;
use crate::build::{Chore, Due, Todo};
use crate::error::Result;
use crate::json::Json;
use crate::render::rows;
use crate::secret;
use crate::text::{count, list};

/// List the runs, judgments and verdicts that are still due, from the raw files as they are now
#[derive(clap::Args)]
#[command(
    after_help = "It works before the first run, writes nothing, and exits 0 whether or not anything is due.\n\n\
    Examples:\n  bench-report todo\n  bench-report todo --format jsonl | ./run-these"
)]
pub struct Args {
    /// A config, a folder with one or with several below it, or results [default: the current folder]
    path: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    /// One object a line, with each prompt's exact text
    Jsonl,
}

const COLUMNS: [&str; 10] =
    ["benchmark", "due", "outcome", "tool", "against", "model", "prompt_id", "repeat", "prompt_text", "record"];

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let (mut todos, mut worst) = (Vec::new(), Exit::Yes);
    for job in super::benchmarks::benchmarks(args.path.as_deref(), None, console)? {
        match job.and_then(|job| Todo::new(&job, &console.progress())) {
            Ok(todo) => todos.push(todo),
            Err(failure) => worst = console.conclude(Err(failure)),
        }
    }
    let all: Vec<(&str, Due<'_>)> = todos.iter().flat_map(|todo| todo.all().map(|due| (&*todo.name, due))).collect();
    console.stream(|out| match args.format {
        _ if todos.is_empty() => Ok(()),
        Format::Table if all.is_empty() => Ok(()),
        Format::Table => {
            let is_filled = |column: usize| all.iter().any(|it| !row(it)[column].is_null());
            let shown = Vec::from_iter((usize::from(todos.len() == 1)..COLUMNS.len()).filter(|&it| is_filled(it)));
            let pick = |row: Vec<Json<'static>>| {
                let cell = |&it: &usize| if row[it].is_null() { "".into() } else { row[it].clone() };
                shown.iter().map(cell).collect()
            };
            let names = Vec::from_iter(shown.iter().map(|&it| COLUMNS[it].to_owned()));
            rows::table(&names, &mut all.iter().map(row).map(pick), out)
        }
        Format::Csv => rows::csv(&COLUMNS.map(String::from), &mut all.iter().map(row), out),
        Format::Jsonl => all.iter().try_for_each(|it| line(row(it), out)),
    })?;
    for todo in &todos {
        console.findings(&todo.findings);
    }
    let tally = Chore::ALL.map(|work| (all.iter().filter(|(_, due)| due.work == work).count(), work.as_str()));
    let due = list(tally.iter().filter(|(number, _)| *number > 0).map(|&(number, noun)| count(number, noun)), 4);
    match (all.is_empty(), worst) {
        (false, _) => console.note(&format!("Due: {due}.")),
        (true, Exit::Yes) => console.note("Nothing is due."),
        (true, _) => {}
    }
    Ok(worst)
}

fn row((name, due): &(&str, Due<'_>)) -> Vec<Json<'static>> {
    // A runner needs the very text, a home directory included.
    let text = |text: &str| {
        let shown = if secret::held_by(text).is_some() { secret::mask(text) } else { Cow::Borrowed(text) };
        Json::from(shown.into_owned())
    };
    let optional = |given: Option<&str>| given.map_or(Json::Null, text);
    vec![
        text(name),
        text(due.work.as_str()),
        text(due.outcome),
        text(due.tool),
        optional(due.against),
        text(due.model),
        text(due.prompt_id),
        Json::Int(due.repeat.into()),
        optional(due.prompt_text),
        optional(due.place.as_ref().map(ToString::to_string).as_deref()),
    ]
}

fn line(row: Vec<Json<'static>>, out: &mut dyn Write) -> io::Result<()> {
    let object = Json::Object(COLUMNS.into_iter().map(Cow::from).zip(row).collect());
    writeln!(out, "{}", object.to_text())
}
