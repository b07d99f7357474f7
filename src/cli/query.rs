use std::path::PathBuf;

use super::console::Console;
use super::exit::Exit;
use crate::build;
use crate::domain::Averaging;
use crate::error::{Fatal, Result};
use crate::query::{self, SAVED};
use crate::render::doc::Block;
use crate::render::rows::{self, QueryRows};
use crate::render::sheet::{Heading, Sheet};
use crate::render::terminal;
use crate::render::text::Text;
use crate::store::{Table, Tables};
use crate::text::suggest;

/// Run SQL, or a saved query, over the tables of a build
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bench-report query failures\n  \
    bench-report query \"SELECT model, tool, metric, AVG(score) FROM results GROUP BY ALL\" --format csv")]
pub struct Args {
    /// SQL, a saved query's name, or a .sql file. With none, lists the saved queries and the tables
    #[arg(value_name = "SQL|NAME")]
    query: Option<String>,
    /// The output folder of `build` or `ingest` [default: the config's `output`, or ./reports]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// List the fields of your records and prompt list that a query can name
    #[arg(long, conflicts_with = "query")]
    fields: bool,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
    Markdown,
    Latex,
}

impl Format {
    /// `caveats` go inside a table for a paper, which is read far from any warning.
    fn print(self, columns: &[String], rows: QueryRows<'_>, caveats: &[&str], console: &Console) -> Result<()> {
        console.stream(|out| match self {
            Self::Table => rows::table(columns, rows, out),
            Self::Csv => rows::csv(columns, rows, out),
            Self::Json => rows::json(columns, rows, out),
            Self::Markdown => rows::markdown(columns, rows, out),
            Self::Latex => rows::latex(columns, rows, caveats, out),
        })
    }
}

const SIMULATED: &str = "These results are simulated.";
const DRAFT: &str = "Draft: this build is not publishable.";

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let open = || -> Result<_> {
        let folder = build::built_folder(args.from.as_deref())?;
        let (tables, benchmark) = build::open_tables(&folder)?;
        console.warn_if_stale(&folder, &benchmark, &tables);
        Ok((tables.with_null_for_text(), benchmark))
    };
    if args.fields {
        let (tables, benchmark) = open()?;
        let mut fields = query::fields(&tables, &benchmark)?.into_iter();
        args.format.print(&query::FIELD_COLUMNS.map(String::from), &mut fields, &[], console)?;
        if tables.is_slim() {
            console.warn("slim tables hold only those of the records' fields that the config declares");
        }
        return Ok(Exit::Yes);
    }
    let Some(given) = args.query.as_deref().map(str::trim) else {
        // With no build at hand, it lists the columns that every build has.
        let tables = open().map(|(tables, _)| tables).unwrap_or_default();
        console.print(&terminal::document(&catalogue(&tables), console.out))?;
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
    let (tables, benchmark) = open()?;
    let result = query::run(&sql, &tables, &benchmark)?;
    // These are for the reader too.
    let mut told = query::doubts_of_amounts(&sql, &tables, &benchmark)?;
    if let Some(Averaging::WeighBy(tag)) = &benchmark.plan.averaging
        && saved.map_or(result.averages_scores && !sql.contains(tag.as_str()), |saved| saved.name == "leaderboard")
    {
        told.push(format!("every run weighs the same here; `figures` has the published means, weighted by {tag}"));
    }
    if saved.is_some_and(|saved| ["leaderboard", "failures"].contains(&saved.name)) && lacks_a_rate(&tables)? {
        told.push("some cells do not record their errors or timeouts, so they may have more than are shown".into());
    }
    let flags = result.is_draft.then_some(DRAFT).into_iter().chain(benchmark.simulated.then_some(SIMULATED));
    let caveats = Vec::from_iter(flags.chain(told.iter().map(String::as_str)));
    args.format.print(&result.columns(), &mut result.rows(), &caveats, console)?;
    result.doubts.iter().chain(&told).for_each(|doubt| console.warn(doubt));
    if result.is_draft {
        console.warn("this build is not publishable, so its figures are a draft; `bench-report report` says why");
    }
    if result.repeats_runs && saved.is_none() {
        console.warn(
            "a run or pair has a row for each metric, so this SUM or COUNT takes it several times, or this average mixes \
             metrics; keep to one `metric`, or read `total` or `mean` in `figures`",
        );
    }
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
        console.note(SIMULATED);
    }
    Ok(Exit::Yes)
}

fn lacks_a_rate(tables: &Tables) -> Result<bool> {
    let mut lacks = false;
    tables.scan(Table::Figures, ["mean", "error_rate", "timeout_rate"], |[mean, errors, timeouts]| {
        lacks |= mean.float().is_some() && errors.float().and(timeouts.float()).is_none();
    })?;
    Ok(lacks)
}

fn catalogue(tables: &Tables) -> Vec<Block> {
    let mut saved = Sheet::of(SAVED.iter());
    saved.column(Heading::name("Name"), |query| query.name);
    saved.column(Heading::words("Question"), |query| query.question());
    let describe = |table: &Table| {
        let layout = tables.layout(*table).unwrap_or_else(|_| (*table).into());
        let columns: Vec<&str> = layout.columns().map(|(name, _)| name).collect();
        Text::from(format!("{} (a row is {}): {}", table.name(), table.about(), columns.join(", ")))
    };
    vec![
        Block::Heading(2, "Saved queries".to_owned()),
        Block::Table(saved.finish()),
        Block::Heading(2, "Tables".to_owned()),
        Block::List(Table::ALL.iter().map(describe).collect()),
        Block::Paragraph("A query can also name your own fields, which `bench-report query --fields` lists.".into()),
    ]
}
