use super::console::Console;
use super::exit::Exit;
use crate::error::{Fatal, Result};
use crate::json::schema::BUILT_IN;
use crate::text::suggest;

/// Print one of the built-in JSON Schemas, or list them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench-report schema run > run.schema.json")]
pub struct Args {
    /// run, judgment, pairwise, plan, rubric or summary
    name: Option<String>,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let names = BUILT_IN.map(|(name, _)| name);
    match &args.name {
        None => console.print(&(names.join("\n") + "\n"))?,
        Some(name) => {
            let found = BUILT_IN.iter().find(|(known, _)| known == name);
            console.print(
                found.ok_or_else(|| Fatal::new(format!("there is no schema `{name}`"), suggest(name, names)))?.1,
            )?;
        }
    }
    Ok(Exit::Yes)
}
