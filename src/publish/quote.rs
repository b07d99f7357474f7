//! The lines of a file that a finding shows.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Replace, myers};

use crate::render::ci::{QuotedLine, Sign};
use crate::secret::{self, excerpt};

/// Differing lines that are shown for one block or file.
const LINES: usize = 12;
const WIDTH: usize = 200;

/// The lines of `found`, which starts on line `first`, that differ from `due`, and what they should be.
pub fn differences(found: &str, due: &str, first: u64) -> Vec<QuotedLine> {
    let (found, due): (Vec<&str>, Vec<&str>) = (found.lines().collect(), due.lines().collect());
    // Two long files with little in common would take minutes to align exactly.
    let deadline = Some(Instant::now() + Duration::from_secs(2));
    let mut diff = Replace::new(Capture::new());
    let Ok(()) = myers::diff_deadline(&mut diff, &found, 0..found.len(), &due, 0..due.len(), deadline);
    let mut lines = Vec::new();
    for change in diff.into_inner().ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal) {
        let (old, new) = (&found[change.old_range()], &due[change.new_range()]);
        let number = first + change.old_range().start as u64;
        for (sign, these, those) in [(Sign::Found, old, new), (Sign::Due, new, old)] {
            lines.extend(these.iter().enumerate().take(LINES / 2).map(|(index, text)| QuotedLine {
                sign,
                number: number + index as u64,
                text: window(text, those.get(index).unwrap_or(&"")),
            }));
        }
        if lines.len() >= LINES {
            break;
        }
    }
    lines
}

/// Of a long line, the part where it starts to differ from `other`.
fn window(line: &str, other: &str) -> String {
    let (line, other) = (secret::mask(line), secret::mask(other));
    match line.chars().zip(other.chars()).take_while(|(a, b)| a == b).count() {
        same if same < WIDTH - 20 => excerpt(&line, WIDTH),
        same => format!("…{}", excerpt(&line.chars().skip(same - 40).take(2 * WIDTH).collect::<String>(), WIDTH)),
    }
}

/// `None` for a file that is not plain text.
pub fn source(path: &Path, number: u64) -> Option<QuotedLine> {
    let mut file = BufReader::new(File::open(path).ok()?);
    for _ in 1..number {
        file.skip_until(b'\n').ok().filter(|&read| read > 0)?;
    }
    let mut bytes = Vec::new();
    file.take(1 << 16).read_until(b'\n', &mut bytes).ok()?;
    let text = bytes.utf8_chunks().next()?.valid();
    (text.len() + 3 >= bytes.len() && !text.contains('\0') && !text.trim().is_empty()).then(|| QuotedLine {
        sign: Sign::Source,
        number,
        text: excerpt(text, WIDTH),
    })
}
