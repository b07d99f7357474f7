//! Finds the places where a figure could stay wrong unseen, since a check does not reach them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

use super::file::Document;
use super::owners::{self, Owners};
use crate::config::Config;
use crate::container::read_text;
use crate::finding::{Code, Collector, Finding, Notice, PlanSize};
use crate::render::SIGNATURE;
use crate::text::paths;

/// Looks at the Markdown files beside the config and in `root`.
pub fn all(config: &Config, name: &str, peers: &[&Config], root: &Path) -> Vec<Finding> {
    let mut found = Collector::new(&config.benchmark.waivers);
    let within = |folder: &Path| owners::walk(&paths::resolve(folder)).max_depth(Some(1)).build().flatten();
    let mut files: Vec<PathBuf> = within(&config.dir).chain(within(root)).map(ignore::DirEntry::into_path).collect();
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "md")
            && !config.publish.files.iter().any(|listed| paths::same_file(listed, file))
    });
    files.sort();
    files.dedup();
    for document in files.iter().filter_map(|file| Document::read(file).ok()) {
        let owners = Owners::new(config, name, peers, &document);
        if let Some(block) = document.parsed.blocks.iter().find(|block| !owners.keep(block)) {
            let notice = Notice::new(Code::UnrefreshedMarker, "nothing refreshes or checks this block");
            found.add(notice.at(paths::relative(&document.path, &config.dir), Some(block.line)));
        }
    }
    for document in config.publish.files.iter().filter_map(|file| Document::read(file).ok()) {
        if let Some((line, folder)) = link_to_an_old_output(config, name, &document, root) {
            let cause = format!(
                "this links into {}, an output folder that nothing refreshes or checks",
                paths::relative(&folder, root)
            );
            let remedy = format!(
                "Link to {} instead. If it is an archive, allow it: `[[waivers]]` with `code = \"unrefreshed-marker\"` and a `reason`.",
                paths::relative(&config.output, root)
            );
            let notice = Notice::new(Code::UnrefreshedMarker, cause).remedy(remedy);
            found.add(notice.at(paths::relative(&document.path, &config.dir), Some(line)));
        }
    }
    found.findings(PlanSize::default())
}

/// The blocks of other benchmarks that lie in the folder `asked` about, but that a check of it does not reach.
pub fn passed_over(config: &Config, peers: &[&Config], asked: &Path) -> Vec<Finding> {
    let mut found = Collector::new(&config.benchmark.waivers);
    let is_checked = |name: &String| peers.iter().any(|peer| peer.benchmark.name == *name);
    for document in config.publish.files.iter().filter_map(|file| Document::read(file).ok()) {
        let blocks = || document.parsed.blocks.iter().filter(|it| it.name.as_ref().is_some_and(|it| !is_checked(it)));
        for other in blocks().next().into_iter().flat_map(|_| owners::neighbours(config, &document)) {
            let file = other.file.filter(|file| paths::resolve(file).starts_with(paths::resolve(asked)));
            if let Some((block, file)) = blocks().find(|it| it.name.as_ref() == Some(&other.benchmark.name)).zip(file) {
                let cause = format!("the blocks of \"{}\" were not checked", other.benchmark.name);
                let remedy = format!("Check {} as well.", paths::relative(&file, Path::new(".")));
                let notice = Notice::new(Code::UnrefreshedMarker, cause).remedy(remedy);
                found.add(notice.at(paths::relative(&document.path, &config.dir), Some(block.line)));
            }
        }
    }
    found.findings(PlanSize::default())
}

/// The first one's line and folder. It is what stays behind when `output` moves.
fn link_to_an_old_output(config: &Config, name: &str, document: &Document, root: &Path) -> Option<(u64, PathBuf)> {
    let is_kept =
        |folder: &Path| config.trend.builds.iter().chain([&config.output]).any(|it| paths::same_file(it, folder));
    let is_ours = |folder: &Path| {
        let summary =
            read_text(&folder.join("summary.json")).ok().and_then(|text| serde_json::from_str::<Value>(&text).ok());
        summary.is_some_and(|it| it["generator"] == SIGNATURE && it["name"] == name)
    };
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:\]\(<?|\]: +|(?:src|href)=")([^ \r\n)>"?#]+)"#).expect("a fixed pattern"));
    LINK.captures_iter(&document.text).find_map(|link| {
        let (at, way) = (link.get(1)?.range(), percent_decode_str(&link[1]).decode_utf8_lossy());
        let target = way.strip_prefix('/').map_or(document.path.parent()?.join(&*way), |way| root.join(way));
        let is_in_a_block = document.parsed.blocks.iter().any(|block| block.body.contains(&at.start));
        // The link is to the folder, a file in it, or a chart one folder down.
        let mut folders = target.ancestors().take(3).filter(|_| !is_in_a_block && target.exists());
        let folder = folders.find(|it| !is_kept(it) && is_ours(it))?;
        Some((document.text[..at.start].matches('\n').count() as u64 + 1, folder.to_owned()))
    })
}
