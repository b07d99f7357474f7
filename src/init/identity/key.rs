//! The columns that tell runs apart so far.

use crate::init::sample::{SampledField, distinct};

pub struct Key<'t> {
    pub rows: &'t [usize],
    pub columns: Vec<&'t SampledField>,
}

impl Key<'_> {
    pub fn runs(&self) -> usize {
        distinct(&self.columns, self.rows)
    }

    pub fn runs_with(&self, column: &SampledField) -> usize {
        distinct(&[&self.columns[..], &[column]].concat(), self.rows)
    }

    pub fn is_split_by(&self, column: &SampledField) -> bool {
        self.runs_with(column) > self.runs()
    }

    /// Whether every run has the same number of records, and more than one.
    pub fn is_even(&self) -> bool {
        let mut times = foldhash::HashMap::<Vec<u32>, usize>::default();
        for row in self.rows {
            *times.entry(self.columns.iter().map(|column| column.code(*row)).collect()).or_default() += 1;
        }
        times.len() < self.rows.len() && times.values().all(|seen| seen * times.len() == self.rows.len())
    }

    /// The share of its prompts that a cell keeps, on average, when `column` divides the cells.
    pub fn coverage_with(&self, column: &SampledField, prompt: &[&SampledField]) -> f64 {
        let of_cell = |column: &&SampledField| !prompt.iter().any(|part| part.is(column));
        let cells = Key { rows: self.rows, columns: self.columns.iter().copied().filter(of_cell).collect() };
        (self.runs_with(column) * cells.runs()) as f64 / (self.runs() * cells.runs_with(column)) as f64
    }

    /// A stray duplicate is a fault to report, and no sign of a further field.
    pub fn is_enough(&self) -> bool {
        self.runs() * 100 >= self.rows.len() * 95
    }
}
