//! Numbers in as little memory as holds them exactly. NaN stands for null.

const FEW: usize = 256;

#[derive(Debug, Clone)]
pub enum Packed {
    Same(f64),
    /// The distinct numbers, and an index for each row.
    Few(Vec<f64>, Vec<u8>),
    Narrow(Vec<f32>),
    Wide(Vec<f64>),
}

impl Default for Packed {
    fn default() -> Self {
        Self::Same(f64::NAN)
    }
}

impl Packed {
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match self {
            Self::Same(number) => *number,
            Self::Few(distinct, indices) => indices.get(row).map_or(f64::NAN, |&index| distinct[usize::from(index)]),
            Self::Narrow(numbers) => numbers.get(row).map_or(f64::NAN, |&number| f64::from(number)),
            Self::Wide(numbers) => numbers.get(row).copied().unwrap_or(f64::NAN),
        }
    }

    /// Adds the numbers that follow the first `done` of all `rows`.
    pub fn extend(&mut self, done: usize, rows: usize, numbers: &[f64]) {
        if let (0, Some(&first)) = (done, numbers.first()) {
            *self = Self::Same(first);
        }
        while !self.takes(numbers) {
            let held = (0..done).map(|row| self.get(row));
            *self = match &*self {
                Self::Same(number) => Self::Few(vec![*number], filled(rows, held.map(|_| 0))),
                Self::Few(distinct, _) if distinct.iter().all(|&number| is_narrow(number)) => {
                    Self::Narrow(filled(rows, held.map(|number| number as f32)))
                }
                _ => Self::Wide(filled(rows, held)),
            };
        }
    }

    /// After a refusal, only the rows from before it are to be relied on.
    fn takes(&mut self, numbers: &[f64]) -> bool {
        match self {
            Self::Same(only) => return numbers.iter().all(|number| number.to_bits() == only.to_bits()),
            Self::Few(distinct, indices) => {
                // A guess at each number's index, by a hash of it.
                let mut guesses = [0_u8; 1024];
                for &number in numbers {
                    let is_it = |known: &f64| known.to_bits() == number.to_bits();
                    let guess =
                        &mut guesses[((number.to_bits() >> 32 ^ number.to_bits()).wrapping_mul(MIX) >> 54) as usize];
                    if !is_it(&distinct[usize::from(*guess)]) {
                        *guess = match distinct.iter().position(is_it) {
                            Some(index) => index as u8,
                            None if distinct.len() == FEW => return false,
                            None => {
                                distinct.push(number);
                                (distinct.len() - 1) as u8
                            }
                        };
                    }
                    indices.push(*guess);
                }
            }
            Self::Narrow(_) if !numbers.iter().all(|&number| is_narrow(number)) => return false,
            Self::Narrow(held) => held.extend(numbers.iter().map(|&number| number as f32)),
            Self::Wide(held) => held.extend_from_slice(numbers),
        }
        true
    }
}

/// 2^64 over the golden ratio, which spreads similar numbers apart.
const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

fn is_narrow(number: f64) -> bool {
    number.is_nan() || f64::from(number as f32) == number
}

fn filled<T>(room: usize, values: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::with_capacity(room);
    all.extend(values);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_comes_back_exactly_through_each_widening() {
        let same = [0.1; 50];
        let few = (0..300).map(|n| if n % 7 == 0 { f64::NAN } else { f64::from(n % 200) });
        let (whole, odd) = ((0..900).map(f64::from), [16_777_217.0, 0.1, 1e300]);
        let orders: [Vec<f64>; 3] = [
            [2.0; 50].into_iter().chain(few.clone()).chain(whole.clone()).chain(odd).collect(),
            same.into_iter().chain(few).chain(whole.clone()).collect(),
            whole.collect(),
        ];
        for (numbers, step) in orders.iter().flat_map(|numbers| [1, 37, 5000].map(|step| (numbers, step))) {
            let mut packed = Packed::default();
            for (index, some) in numbers.chunks(step).enumerate() {
                packed.extend(index * step, numbers.len(), some);
            }
            for (row, number) in numbers.iter().enumerate() {
                assert!(packed.get(row) == *number || (packed.get(row).is_nan() && number.is_nan()), "row {row}");
            }
        }
    }
}
