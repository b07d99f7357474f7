//! Gathers a column of labels.

use arrow::array::{ArrayBuilder, DictionaryArray, Int32Array, StringArray, StringDictionaryBuilder};
use arrow::datatypes::Int32Type;

/// A tool, model or path mostly repeats from row to row, so it is looked up once for each stretch.
pub(super) struct LabelBuilder {
    builder: StringDictionaryBuilder<Int32Type>,
    last: String,
    /// The rows of `last` that the builder does not have yet.
    waiting: usize,
}

impl LabelBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        Self { builder: StringDictionaryBuilder::with_capacity(rows, 0, 0), last: String::new(), waiting: 0 }
    }

    pub fn len(&self) -> usize {
        self.builder.len() + self.waiting
    }

    pub fn append_value(&mut self, text: &str) {
        self.append_values(text, 1);
    }

    #[inline]
    pub fn append_values(&mut self, text: &str, rows: usize) {
        if self.last != text {
            self.catch_up();
            text.clone_into(&mut self.last);
        }
        self.waiting += rows;
    }

    pub fn append_nulls(&mut self, rows: usize) {
        self.catch_up().append_nulls(rows);
    }

    pub fn extend(&mut self, codes: &Int32Array, texts: &StringArray) {
        let theirs = DictionaryArray::new(codes.clone(), std::sync::Arc::new(texts.clone()));
        let extended = theirs.downcast_dict::<StringArray>().map(|theirs| self.catch_up().extend_dictionary(&theirs));
        debug_assert!(matches!(extended, Some(Ok(()))), "a plan has fewer labels than codes");
    }

    /// For texts that change from row to row, as prompts' ids do.
    pub fn extend_varied(&mut self, texts: &StringArray) {
        self.catch_up().extend(texts);
    }

    pub fn finish(&mut self) -> DictionaryArray<Int32Type> {
        self.catch_up().finish()
    }

    fn catch_up(&mut self) -> &mut StringDictionaryBuilder<Int32Type> {
        if self.waiting > 0 {
            self.builder.append_values(&self.last, std::mem::take(&mut self.waiting));
        }
        &mut self.builder
    }
}
