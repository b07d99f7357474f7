//! A benchmark as it was at a Git commit. The work tree and the index are left alone.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::discover::{built_folder, named_config};
use super::folder::TABLES;
use super::history::stored;
use super::ingest::{Progress, without_answers};
use super::job::Job;
use crate::config::{Config, Source};
use crate::error::{Fatal, IoContext, Result};
use crate::gate::Report;
use crate::input;
use crate::store::Destination;
use crate::text::paths;

/// The config or output folder that `path` means now, read from `commit`.
pub fn at_commit(commit: &str, path: &Path, progress: &dyn Progress) -> Result<Report> {
    let config = named_config(path)?;
    let folder = paths::resolve(&config.as_ref().map_or_else(|| built_folder(Some(path)), |it| Ok(it.dir.clone()))?);
    let repository = Repository::around(&folder)?;
    let scratch = tempfile::tempdir().doing("create a folder in", &std::env::temp_dir())?;
    let tree = repository.check_out(commit, &paths::resolve(scratch.path()))?;
    let then = |now: &Path| tree.join(paths::relative(now, &repository.root));
    let report = match &config {
        Some(Config { file: Some(file), output, .. }) => {
            from_config(&then(&folder).join(paths::name_of(file)), &then(output), &tree, progress)
        }
        _ => from_tables(&then(&folder), &tree, "no tables are committed here"),
    };
    // The scratch folder is gone by the time that anyone reads a message.
    let shown = |text: String| text.replace(&tree.join("").display().to_string(), &format!("{commit}:"));
    report.map_err(|Fatal { cause, remedy }| Fatal::new(shown(cause), shown(remedy)))
}

/// `output` is where today's config would have its tables in that commit.
fn from_config(file: &Path, output: &Path, tree: &Path, progress: &dyn Progress) -> Result<Report> {
    if !file.is_file() {
        let remedy = "Name a commit that has this benchmark, at this path.";
        return Err(Fatal::new("this commit has no such config", remedy).at(file.display(), None));
    }
    let config = match Config::load(file) {
        // Its plan may be read from raw files that are not committed.
        Err(_) if has_tables(output, tree) => return stored(output),
        loaded => loaded?,
    };
    // A path or a link that leads out of the commit would give today's results as the earlier ones.
    let is_committed = |source: &Source| {
        let files = input::find(&config, source).unwrap_or_default().into_iter().map(|file| file.path);
        let folders = input::find_folders(&config, source, &input::harness::wrote_folder).map(|found| found.read);
        let found = Vec::from_iter(files.chain(folders.unwrap_or_default().into_iter().map(|folder| folder.path)));
        !found.is_empty() && found.iter().all(|path| paths::resolve(path).starts_with(tree))
    };
    if config.sources.iter().all(is_committed) {
        return Ok(without_answers(&Job::new(config)?, &Destination::Scratch, progress)?.report);
    }
    from_tables(&config.output, tree, "neither all the raw files nor the tables are committed")
}

fn has_tables(folder: &Path, tree: &Path) -> bool {
    let tables = paths::resolve(&folder.join(TABLES));
    tables.is_dir() && tables.starts_with(tree)
}

fn from_tables(folder: &Path, tree: &Path, lack: &str) -> Result<Report> {
    if has_tables(folder, tree) {
        return stored(folder);
    }
    let remedy = "Commit the raw files, or the tables that `bench-report build --slim` writes.";
    Err(Fatal::new(lack, remedy).at(folder.display(), None))
}

struct Repository {
    root: PathBuf,
}

impl Repository {
    fn around(folder: &Path) -> Result<Self> {
        let root = output(git(folder).args(["rev-parse", "--show-toplevel"]))?.map_err(|why| {
            Fatal::new(format!("Git finds no repository here: {why}"), "Name the builds' folders instead of a commit.")
                .at(folder.display(), None)
        })?;
        Ok(Self { root: paths::resolve(Path::new(&root)) })
    }

    fn resolve(&self, commit: &str) -> Result<String> {
        let ask = |args: &[&str]| output(git(&self.root).arg("rev-parse").args(args));
        if let Ok(hash) = ask(&["--verify", "--quiet", "--end-of-options", &format!("{commit}^{{commit}}")])? {
            return Ok(hash);
        }
        Err(match ask(&["--is-shallow-repository"])?.as_deref() {
            Ok("true") => Fatal::new(
                format!("`{commit}` is not a commit of this shallow clone"),
                "Fetch it, with `git fetch --unshallow` for earlier commits or `git fetch origin BRANCH:BRANCH` for \
                 another branch. On GitHub, give actions/checkout `fetch-depth: 0`.",
            ),
            _ => Fatal::new(
                format!("`{commit}` is not a commit of this repository"),
                "Check its spelling, or fetch it. A branch that was never checked out is `origin/BRANCH`.",
            ),
        })
    }

    /// Writes the whole commit below `scratch`, since a config may name any of its files, and says where.
    fn check_out(&self, commit: &str, scratch: &Path) -> Result<PathBuf> {
        let (hash, tree) = (self.resolve(commit)?, scratch.join("tree"));
        std::fs::create_dir(&tree).doing("create", &tree)?;
        for args in [&["read-tree", &hash][..], &["checkout-index", "--all"]] {
            let mut command = git(&self.root);
            command.env("GIT_INDEX_FILE", scratch.join("index")).arg("--work-tree").arg(&tree);
            // These would leave files out, or write into the repository.
            for setting in ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false"] {
                command.args(["-c", setting]);
            }
            output(command.args(args))?.map_err(|why| {
                Fatal::new(format!("Git cannot read `{commit}`: {why}"), "Mend that and run the command again.")
            })?;
        }
        Ok(tree)
    }
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).stdin(Stdio::null());
    command
}

/// What Git printed, or what it complained of.
fn output(command: &mut Command) -> Result<std::result::Result<String, String>> {
    let ran = command.output().map_err(|error| {
        Fatal::new(format!("cannot run git: {error}"), "Install Git, or name the builds' folders instead of a commit.")
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned();
    Ok(if ran.status.success() { Ok(text(&ran.stdout)) } else { Err(text(&ran.stderr)) })
}
