//! Runs a jq filter on a record, within limits and with no access to anything but that record.
//!
//! jaq evaluates it. Where jaq and jq 1.8 differ, the other files here give jq's result.

mod builtins;
mod convert;
mod meter;
mod order;
mod paths;
mod pattern;
mod rewrite;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jaq_core::load::parse::Def;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars};
use jaq_json::{Num, Val};

use convert::{DEPTH, from_val, to_val};
pub use meter::Failure;
use meter::{Meter, Metered};
pub use order::{Odd, Order, Placeholders, Unset};

use super::Json;
use crate::limits::{JQ_BYTES, JQ_RECORDS, JQ_STEPS, JQ_STEPS_PER_BYTE};
use crate::secret::excerpt;

/// These read the environment, the clock or the local zone, or act on the process.
const BARRED: [&str; 12] = [
    "env",
    "now",
    "localtime",
    "strflocaltime",
    "halt",
    "halt_error",
    "stderr",
    "stderr_empty",
    "debug",
    "debug_empty",
    "input",
    "inputs",
];

/// What the thread that runs a filter needs. A filter can nest a value once for each of its steps, and freeing that
/// value recurses. Only what is touched becomes memory.
pub const THREAD_STACK_BYTES: usize = 256 << 20;

/// The value that a filter is to see for the entry at this place in a row.
pub type Reading = (usize, Json<'static>);

/// A filter, and its text.
pub struct Jq(jaq_core::Filter<Metered>, String);

impl Jq {
    pub fn compile(filter: &str) -> Result<Self, String> {
        let arena = Arena::default();
        let load = |defs: Vec<_>, code| {
            let loaded = Loader::new(defs).load(&arena, File { code, path: () });
            loaded.map_err(|errors| errors.first().map(|(_, error)| syntax_error(error)).unwrap_or_default())
        };
        // The loader says what is wrong with a filter, but only the parser gives one that can be rewritten.
        load(Vec::new(), filter)?;
        let mut body = load::parse(filter, |parser| parser.term()).ok_or("it cannot import modules")?;
        rewrite::rewrite(&mut body);
        let prelude = load::parse(include_str!("prelude.jq"), |parser| parser.defs()).unwrap_or_default();
        let defs = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()).chain(prelude);
        let mut defs: Vec<Def<&str>> = defs.filter(|def| !BARRED.contains(&def.name)).collect();
        defs.push(Def { name: "_filter", args: vec!["$path", "$index"], body });
        let modules = load(defs, "_filter($path; $index)")?;
        let funs = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()).chain(builtins::all());
        Compiler::default()
            .with_funs(funs.filter(|fun| !BARRED.contains(&fun.0)))
            .with_global_vars(["$path", "$index"])
            .compile(modules)
            .map(|compiled| Self(compiled, filter.to_owned()))
            .map_err(|errors| match errors.iter().flat_map(|(_, names)| names).next() {
                Some((name, kind)) => format!("the {} `{name}` is not available{}", kind.as_str(), instead(name)),
                None => "it does not compile".to_owned(),
            })
    }

    /// Whether the filter has this very text as a string.
    pub fn quotes(&self, text: &str) -> bool {
        self.1.contains(&format!("\"{text}\""))
    }

    /// Whether it has this name, and not only as part of a longer one.
    pub fn has_name(&self, name: &str) -> bool {
        let is_part = |c: char| c.is_alphanumeric() || c == '_';
        self.1
            .match_indices(name)
            .any(|(at, _)| !self.1[..at].ends_with(is_part) && !self.1[at + name.len()..].starts_with(is_part))
    }

    pub fn text(&self) -> &str {
        &self.1
    }

    /// All the results, from a thread of its own.
    pub fn results(
        &self,
        record: &Json<'_>,
        all_text: bool,
        place: (&str, u64),
    ) -> Result<Vec<Json<'static>>, Failure> {
        let gather = || {
            let mut results = Vec::new();
            self.run(record, all_text, place, &mut |json| results.push(json.into_owned())).map(|()| results)
        };
        let gathered = std::thread::scope(|scope| {
            std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, gather).ok()?.join().ok()
        });
        gathered.unwrap_or_else(|| Err(Failure::Limit("`jq` cannot start within the limit on memory".to_owned())))
    }

    /// Passes each result to `emit`. `all_text` says that the record is a CSV row, whose text is given types.
    /// The calling thread needs a stack of [`THREAD_STACK_BYTES`].
    pub fn run(
        &self,
        record: &Json<'_>,
        all_text: bool,
        place: (&str, u64),
        emit: &mut dyn FnMut(Json<'_>),
    ) -> Result<(), Failure> {
        self.run_reading(record, all_text, &[], place, &Order::default(), emit)
    }

    /// Like [`Self::run`], with other values for some of the row's cells, and an `order` that watches it.
    pub fn run_reading(
        &self,
        record: &Json<'_>,
        all_text: bool,
        readings: &[Reading],
        (path, index): (&str, u64),
        order: &Order,
        emit: &mut dyn FnMut(Json<'_>),
    ) -> Result<(), Failure> {
        let (mut size, mut cells) = (0, Vec::new());
        let input = if readings.is_empty() {
            to_val(record, all_text, &mut size)
        } else {
            let entries = record.entries().iter();
            let mut row =
                Vec::from_iter(entries.map(|(key, it)| (Val::from(key.to_string()), to_val(it, all_text, &mut size))));
            for (at, value) in readings {
                let text = record.entries()[*at].1.as_str().unwrap_or_default();
                row[*at].1 = convert::cell(value, text);
                cells.push((row[*at].1.clone(), text));
            }
            Val::obj(row.into_iter().collect())
        };
        let meter = Meter {
            lut: &self.0.lut,
            order,
            steps: Cell::new(JQ_STEPS + JQ_STEPS_PER_BYTE * size as u64),
            stack: std::ptr::from_ref(&size).addr(),
        };
        let vars = Vars::new([Val::from(path.to_owned()), Val::Num(Num::from_integral(index))]);
        let evaluate = AssertUnwindSafe(|| {
            let mut room = JQ_BYTES;
            for (emitted, result) in self.0.id.run((Ctx::<Metered>::new(&meter, vars), input)).enumerate() {
                let value = result.map_err(|stop| {
                    let message = stop.get_err().map(|error| error.to_string()).unwrap_or_default();
                    Failure::Raised(format!("`jq` failed: {}", excerpt(&message, 120)))
                })?;
                let json =
                    from_val(&value, &cells, 0, &mut room).filter(|_| emitted < JQ_RECORDS).ok_or_else(|| {
                        let limit = format!("{JQ_RECORDS} records, {} MiB or {DEPTH} levels", JQ_BYTES >> 20);
                        Failure::Limit(format!("`jq` emits more than the limit of {limit} for one record"))
                    })?;
                emit(json);
            }
            Ok(())
        });
        catch_unwind(evaluate).unwrap_or_else(|cause| match cause.downcast() {
            Ok(failure) => Err(*failure),
            Err(_) => Err(Failure::Limit("`jq` loops or recurses past the limit for one record".to_owned())),
        })
    }
}

/// What to write for a builtin of jq's that is not here.
fn instead(name: &str) -> &'static str {
    match name {
        "input_filename" | "input_line_number" => "; use `$path` or `$index`",
        "halt" | "halt_error" | "debug" | "stderr" => "; use `error`",
        "tostream" | "fromstream" | "truncate_stream" => "; use `paths`, `getpath` and `setpath`",
        "JOIN" => "; look each key up in an `INDEX`",
        "format" => "; use `@csv`, `@json` or the like",
        _ => "",
    }
}

fn syntax_error(error: &load::Error<&str>) -> String {
    let (expected, found) = match error {
        load::Error::Lex(errors) => errors.first().map(|(expected, found)| (expected.as_str(), *found)),
        load::Error::Parse(errors) => errors.first().map(|(expected, found)| (expected.as_str(), *found)),
        load::Error::Io(_) => return "it cannot import modules".to_owned(),
    }
    .unwrap_or_default();
    match found {
        "" => format!("expected {expected} at the end"),
        "?" if expected == "|" => "`?//` is not available; test the `type` with `if`".to_owned(),
        _ => format!("expected {expected} at `{}`", excerpt(found, 30)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(filter: &str, record: &str, all_text: bool) -> Result<Vec<String>, Failure> {
        let mut out = Vec::new();
        let record = Json::parse(record).unwrap();
        Jq::compile(filter).unwrap().run(&record, all_text, ("a.json", 3), &mut |json| out.push(json.to_text()))?;
        Ok(out)
    }

    #[test]
    fn a_filter_sees_the_path_and_index() {
        assert_eq!(run("$path, $index, (.n | range(.))", r#"{"n": 2}"#, false).unwrap(), ["\"a.json\"", "3", "0", "1"]);
    }

    #[test]
    fn cells_compare_as_what_they_look_like() {
        let row = r#"{"s": "99.5", "t": "FALSE", "id": "1.10", "z": "007"}"#;
        assert_eq!(run(".s >= 300, .t, .id, .z", row, true).unwrap(), ["false", "false", "\"1.10\"", "\"007\""]);
    }

    #[test]
    fn the_outside_world_is_not_available() {
        for filter in ["env", "now", "input", "$ENV", "halt", "include \"x\"; ."] {
            assert!(Jq::compile(filter).is_err(), "{filter}");
        }
    }

    #[test]
    fn endless_recursion_is_stopped() {
        assert!(matches!(run("def f: 1 + f; f", "{}", false), Err(Failure::Limit(_))));
    }
}
