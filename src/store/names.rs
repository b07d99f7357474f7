//! Gives each distinct text a number.

#[derive(Debug, Clone, Default)]
pub struct Names {
    all: Vec<String>,
    codes: foldhash::HashMap<String, u32>,
    last: u32,
}

impl Names {
    /// In order of appearance, so that a code is an index.
    pub fn all(&self) -> &[String] {
        &self.all
    }

    pub fn into_all(self) -> Vec<String> {
        self.all
    }

    /// Records mostly repeat the last value, or go through the same values in the same order.
    #[inline]
    pub fn code(&mut self, text: &str) -> u32 {
        let is = |code: u32| self.all.get(code as usize).is_some_and(|name| same(name.as_bytes(), text.as_bytes()));
        if !is(self.last) {
            self.last = if is(self.last + 1) { self.last + 1 } else { self.look_up(text) };
        }
        self.last
    }

    #[inline(never)]
    fn look_up(&mut self, text: &str) -> u32 {
        self.codes.get(text).copied().unwrap_or_else(|| {
            let code = self.all.len() as u32;
            self.codes.insert(text.to_owned(), code);
            self.all.push(text.to_owned());
            code
        })
    }
}

/// Names are short, and a call to compare them would take longer than comparing.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends_match<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk::<N>() && a.last_chunk::<N>() == b.last_chunk::<N>()
    }
    a.len() == b.len()
        && match a.len() {
            2..4 => ends_match::<2>(a, b),
            4..8 => ends_match::<4>(a, b),
            8..16 => ends_match::<8>(a, b),
            16..32 => ends_match::<16>(a, b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_keeps_the_code_of_its_first_appearance() {
        let mut names = Names::default();
        assert_eq!(
            ["b", "b", "", "a", "b", "", "b", "a", "a"].map(|text| names.code(text)),
            [0, 0, 1, 2, 0, 1, 0, 2, 2]
        );
        assert_eq!(names.all(), ["b", "", "a"]);
    }

    #[test]
    fn one_byte_anywhere_tells_two_names_apart() {
        for (length, at) in (1..40).flat_map(|length| (0..length).map(move |at| (length, at))) {
            let (name, mut names) = ("x".repeat(length), Names::default());
            let other = format!("{}y{}", &name[..at], &name[at + 1..]);
            assert_eq!([&name, &other, &name].map(|text| names.code(text)), [0, 1, 0], "{other}");
        }
    }
}
