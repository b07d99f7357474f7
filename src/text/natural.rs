//! The order in which people sort names: `q2` before `q10`.

use std::cmp::Ordering;

pub fn natural_cmp(a: &str, b: &str) -> Ordering {
    let (mut x, mut y) = (a.as_bytes(), b.as_bytes());
    while let (Some(p), Some(q)) = (x.first(), y.first()) {
        let order = if p.is_ascii_digit() && q.is_ascii_digit() {
            let (m, n) = (take_number(&mut x), take_number(&mut y));
            m.len().cmp(&n.len()).then_with(|| m.cmp(n))
        } else {
            (x, y) = (&x[1..], &y[1..]);
            p.cmp(q)
        };
        if order.is_ne() {
            return order;
        }
    }
    // `01` and `1` are different names, so the order must stay total.
    x.len().cmp(&y.len()).then_with(|| a.cmp(b))
}

/// Removes the leading digits, and returns them without leading zeros.
fn take_number<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (digits, rest) = text.split_at(text.iter().take_while(|b| b.is_ascii_digit()).count());
    *text = rest;
    &digits[digits.iter().take_while(|&&b| b == b'0').count()..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_sort_by_value() {
        let mut names = ["q10", "q2", "q02", "q", "q1b", "100000000000000000000001", "9"];
        names.sort_by(|a, b| super::natural_cmp(a, b));
        assert_eq!(names, ["9", "100000000000000000000001", "q", "q1b", "q02", "q2", "q10"]);
    }
}
