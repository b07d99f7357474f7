//! A mark whose parts a table has spread over columns, as `scores.tone.score` and `tone_rationale`.

use foldhash::HashSet;

use super::mark::{RATIONALE_KEYS, VALUE_KEYS};
use super::values::Entry;
use crate::domain::Field;
use crate::json::{Json, scalar};

/// Each such `scores.tone` that has a value and a rationale. Elsewhere a dot is part of a metric's name.
pub fn spread<'a>(raw: &'a Json<'a>) -> HashSet<&'a str> {
    let (mut valued, mut explained) = (HashSet::default(), HashSet::default());
    for (key, value) in raw.entries() {
        let Some((mark, part)) = key.rsplit_once('.') else { continue };
        valued.insert(if VALUE_KEYS.contains(&part) { mark } else { &**key });
        if RATIONALE_KEYS.contains(&part) && scalar::typed(value.clone()).as_f64().is_none() {
            explained.insert(mark);
        }
    }
    explained.retain(|mark| valued.contains(mark));
    explained
}

/// The entry under the name of its part, if its key is that of a part of this metric's mark.
pub fn part<'a>(metric: &str, (key, value): Entry<'a>) -> Option<Entry<'a>> {
    let (name, part) = below_marks(key).unwrap_or(key).rsplit_once(['.', '_', ' '])?;
    scalar::same_name(name, metric).then_some((part, value))
}

/// What follows `scores.` or `preferences.`.
pub fn below_marks(key: &str) -> Option<&str> {
    let (head, rest) = key.split_once('.')?;
    matches!(Field::named(head)?, Field::Scores | Field::Preferences).then_some(rest)
}
