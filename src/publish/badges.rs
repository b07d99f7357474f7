//! The pictures that `badge` blocks show.
//!
//! Markers ask for them, and stored tables know of no marker. So they change with the published files, and not with
//! the reports: `report`, `ingest` and a blocked build leave them as they leave a README.

use std::fs;
use std::path::{Path, PathBuf};

use crate::build::is_signed;
use crate::error::{Fatal, IoContext, Result};
use crate::render::value::Wanted;
use crate::text::sha256;

const FOLDER: &str = "badges";

#[derive(Clone)]
pub struct Badge {
    /// From the output folder.
    pub name: String,
    pub svg: String,
}

/// The same for as long as the marker is, so that other pages can link to it.
pub fn name(Wanted { column, tool, model, slice }: &Wanted, figure: &str) -> String {
    let (tag, value) = slice.tagged().unzip();
    let words = [Some(figure), tool.as_deref(), model.as_deref(), value];
    let all = serde_json::json!([words, tag, column.label, column.digits, column.percent]);
    let words = words.into_iter().flatten().flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric()));
    let mut slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").to_lowercase();
    slug.truncate(60);
    format!("{FOLDER}/{slug}-{}.svg", &sha256(all.to_string().as_bytes())[..8])
}

/// Those of ours in the output folder that no block shows.
pub fn unused(output: &Path, badges: &[&Badge]) -> Vec<PathBuf> {
    let present = fs::read_dir(output.join(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path());
    let shown = foldhash::HashSet::from_iter(badges.iter().map(|badge| output.join(&badge.name)));
    let mut unused = Vec::from_iter(present.filter(|path| !shown.contains(path) && is_signed(path)));
    unused.sort();
    unused
}

/// Git may change line ends, so they are not compared.
pub fn is_current(output: &Path, badge: &Badge) -> bool {
    fs::read_to_string(output.join(&badge.name)).is_ok_and(|found| found.lines().eq(badge.svg.lines()))
}

pub fn write(output: &Path, badges: &[&Badge]) -> Result<()> {
    let folder = output.join(FOLDER);
    for badge in badges.iter().filter(|badge| !is_current(output, badge)) {
        let (path, staged) = (output.join(&badge.name), folder.join(".bench-report-new"));
        if path.symlink_metadata().is_ok() && !is_signed(&path) {
            let cause = "this file was not written by bench-report, so it is not replaced";
            return Err(Fatal::new(cause, "Move or remove it.").at(path.display(), None));
        }
        fs::create_dir_all(&folder).doing("create", &folder)?;
        fs::write(&staged, &badge.svg).and_then(|()| fs::rename(&staged, &path)).doing("write", &path)?;
    }
    let unused = unused(output, badges);
    unused.iter().try_for_each(|path| fs::remove_file(path).doing("remove", path))?;
    if !unused.is_empty() {
        // Fails, as it should, while anything is in it.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}
