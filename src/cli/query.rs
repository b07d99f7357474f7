use std::path::PathBuf;

use super::console::Console;
use super::exit::Exit;
use crate::build;
use crate::error::{Fatal, Result};
use crate::query::{self, SAVED};
use crate::render::doc::Block;
use crate::render::sheet::{Heading, Sheet};
use crate::render::text::Text;
use crate::render::{rows, terminal};
use crate::store::Table;
use crate::text::suggest;

/// Run SQL, or a saved query, over the tables of a build
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bench-report query failures\n  \
    bench-report query \"SELECT model, tool, AVG(score) FROM results GROUP BY model, tool\" --format csv")]
pub struct Args {
    /// SQL, a saved query's name, or a .sql file. With none, lists the saved queries and the tables
    #[arg(value_name = "SQL|NAME")]
    query: Option<String>,
    /// The output folder of `build` or `ingest` [default: the config's `output`, or ./reports]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
    Markdown,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let Some(given) = args.query.as_deref().map(str::trim) else {
        console.print(&terminal::document(&catalogue(), console.out))?;
        return Ok(Exit::Yes);
    };
    let saved = SAVED.iter().find(|saved| saved.name == given.replace('_', "-"));
    let sql = match saved {
        Some(saved) => saved.sql.to_owned(),
        None if given.ends_with(".sql") => {
            crate::container::read_text(given.as_ref()).map_err(|error| error.fatal(given, "Check the path."))?
        }
        None if given.contains(char::is_whitespace) => given.to_owned(),
        None => {
            return Err(Fatal::new(
                format!("there is no saved query `{given}`"),
                suggest(given, SAVED.iter().map(|saved| saved.name)),
            ));
        }
    };
    let folder = build::built_folder(args.from.as_deref())?;
    let (tables, benchmark) = build::open_tables(&folder)?;
    console.warn_if_stale(&folder, &benchmark, &tables);
    let result = query::run(&sql, &tables)?;
    let write = match args.format {
        Format::Table => rows::table,
        Format::Csv => rows::csv,
        Format::Json => rows::json,
        Format::Markdown => rows::markdown,
    };
    console.stream(|out| write(&result.columns(), &mut result.rows(), out))?;
    if result.pools_models {
        console.warn("this query averages across models, which hides how each one did; add `model` to its GROUP BY");
    }
    // The saved queries handle gaps themselves.
    if result.skips_gaps && saved.is_none() {
        console
            .warn("some cells are incomplete, and AVG and SUM skip their gaps; `bench-report query todo` lists them");
    }
    if result.drops_failures && saved.is_none() {
        console.warn(
            "`runs`, `scores` and `judgments` hold what was recorded, so an average of their `score` can drop \
             failures; `results` holds what counts",
        );
    }
    if benchmark.simulated {
        console.note("These results are simulated.");
    }
    Ok(Exit::Yes)
}

fn catalogue() -> Vec<Block> {
    let mut saved = Sheet::of(SAVED.iter());
    saved.column(Heading::name("Name"), |query| query.name);
    saved.column(Heading::words("Question"), |query| query.question());
    let describe = |table: &Table| {
        let columns: Vec<&str> = table.columns().iter().map(|(name, _)| *name).collect();
        Text::from(format!("{} (a row is {}): {}", table.name(), table.about(), columns.join(", ")))
    };
    vec![
        Block::Heading(2, "Saved queries".to_owned()),
        Block::Table(saved.finish()),
        Block::Heading(2, "Tables".to_owned()),
        Block::List(Table::ALL.iter().map(describe).collect()),
    ]
}
