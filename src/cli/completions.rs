use super::console::Console;
use super::exit::Exit;
use crate::error::Result;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bench-report completions bash > ~/.local/share/bash-completion/completions/bench-report"
)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut command: clap::Command, console: &Console) -> Result<Exit> {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "bench-report", &mut script);
    console.stream(|out| out.write_all(&script))?;
    Ok(Exit::Yes)
}
