//! The source keeps to its layers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

use regex::Regex;

use crate::support::repository;

/// Each file of `src/`, by its path there.
fn sources() -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(repository("src")).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(repository("src")).unwrap().to_string_lossy().replace('\\', "/");
        (name, read_to_string(path).unwrap())
    };
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

#[test]
fn a_folder_uses_only_those_above_it() {
    let library = read_to_string(repository("src/lib.rs")).unwrap();
    let order: Vec<&str> = library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let place = |name: &str| order.iter().position(|known| *known == name);
    let (used, mut uses) = (Regex::new(r"crate::(\w+)").unwrap(), 0);
    for (name, text) in sources() {
        for other in used.captures_iter(&text) {
            assert!(place(&other[1]) <= place(name.split(['/', '.']).next().unwrap()), "{name} uses {}", &other[1]);
            uses += 1;
        }
    }
    assert!(uses > 100);
}

#[test]
fn each_large_library_has_one_user() {
    let owners =
        [("statrs", "stats/"), ("arrow|parquet", "store/"), ("polars", "query/"), ("plotters\\w*", "render/chart/")];
    for (library, owner) in owners {
        let used = Regex::new(&format!(r"\b({library})::")).unwrap();
        let users: Vec<String> =
            sources().into_iter().filter(|(_, text)| used.is_match(text)).map(|(name, _)| name).collect();
        let may_use = |name: &str| name.starts_with(owner) || (owner == "store/" && name == "container/columnar.rs");
        assert!(!users.is_empty() && users.iter().all(|name| may_use(name)), "{library}: {users:?}");
    }
}

/// For each module, the others that it names. A re-export counts as a use of the module that defines the name.
fn imports(sources: &[(String, String)]) -> BTreeMap<String, BTreeSet<String>> {
    let comment = Regex::new("//.*").unwrap();
    let path = Regex::new(r"(pub use )?\b((?:\w+::)+)(\w+|\{[^}]*\})").unwrap();
    let module = |file: &str| format!("crate/{file}").replace("/mod.rs", "").replace("/lib.rs", "").replace(".rs", "");
    let modules = BTreeSet::from_iter(sources.iter().map(|(file, _)| module(file)));
    let parent = |name: &str| name.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned();
    let (mut exported, mut named) = (BTreeMap::new(), Vec::new());
    for (file, text) in sources {
        let (ours, code) =
            (module(file), comment.replace_all(text.split("#[cfg(test)]\nmod tests").next().unwrap(), ""));
        for found in path.captures_iter(&code) {
            let within = found[2].split_terminator("::").fold(ours.clone(), |at, step| match step {
                "crate" => step.to_owned(),
                "super" => parent(&at),
                _ => format!("{at}/{step}"),
            });
            for name in found[3].trim_matches(['{', '}']).split(',').filter_map(|name| name.split_whitespace().next()) {
                match found.get(1) {
                    Some(_) => drop(exported.insert(format!("{ours}/{name}"), format!("{within}/{name}"))),
                    None => named.push((ours.clone(), format!("{within}/{name}"))),
                }
            }
        }
    }
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (ours, mut item) in named {
        while !item.is_empty() && !modules.contains(&item) {
            item = exported.get(&item).cloned().unwrap_or_else(|| parent(&item));
        }
        imports.entry(ours.clone()).or_default().extend((item != ours).then_some(item));
    }
    imports
}

/// The modules that are on a circle, or between two.
fn circles(sources: &[(String, String)]) -> Vec<String> {
    let mut left = imports(sources);
    loop {
        let is_inner = |name: &String| {
            left[name].iter().any(|used| left.contains_key(used)) && left.values().any(|used| used.contains(name))
        };
        let ends = Vec::from_iter(left.keys().filter(|name| !is_inner(name)).cloned());
        if ends.is_empty() {
            return left.into_keys().collect();
        }
        left.retain(|name, _| !ends.contains(name));
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let made_up = [
        ("a/mod.rs", "pub use one::One;"),
        ("a/one.rs", "use super::two::{Other, Two};"),
        ("a/two.rs", "fn f(_: crate::a::One) {}"),
        ("b.rs", "use crate::a::One;"),
    ];
    assert_eq!(circles(&made_up.map(|(file, text)| (file.into(), text.into()))), ["crate/a/one", "crate/a/two"]);
    assert_eq!(circles(&sources()), [""; 0]);
}
