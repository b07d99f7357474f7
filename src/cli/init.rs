use super::{Console, Exit};
use crate::error::{Fatal, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &Console) -> Result<Exit> {
    Err(Fatal::new("`init` is not built yet", "Use `build`."))
}
