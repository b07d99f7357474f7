//! A table as a value. It is built a column at a time, and each column says what it holds.

use super::number::NONE;
use super::text::Text;
use super::view::View;
use crate::text::count;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Names the model that a row is under.
    Model,
    /// Names something else that the row is about.
    Name,
    Figure,
}

#[derive(Debug, Clone)]
pub struct Heading {
    pub title: String,
    pub align: Align,
    pub role: Role,
    /// Which part of its row's runs a figure comes from.
    narrowing: View,
}

impl Heading {
    pub fn model() -> Self {
        Self { role: Role::Model, ..Self::words("Model") }
    }

    pub fn name(title: &str) -> Self {
        Self { role: Role::Name, ..Self::words(title) }
    }

    /// For figures that are read as a phrase.
    pub fn words(title: impl Into<String>) -> Self {
        Self { title: title.into(), align: Align::Left, role: Role::Figure, narrowing: View::default() }
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self::words(title).aligned(Align::Right)
    }

    pub fn aligned(self, align: Align) -> Self {
        Self { align, ..self }
    }

    pub fn leading_to(self, narrowing: View) -> Self {
        Self { narrowing, ..self }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Sheet {
    pub headings: Vec<Heading>,
    pub rows: Vec<Vec<Text>>,
    /// Caveats, printed under the table.
    pub notes: Vec<Text>,
    /// The runs behind each row. Empty for a table that is not about runs.
    views: Vec<View>,
}

impl Sheet {
    /// Starts a sheet with one row for each item.
    pub fn of<R>(items: impl IntoIterator<Item = R>) -> SheetBuilder<R> {
        let items: Vec<R> = items.into_iter().collect();
        SheetBuilder { sheet: Self { rows: vec![Vec::new(); items.len()], ..Self::default() }, items }
    }

    /// The runs behind one figure.
    pub fn view(&self, row: usize, heading: &Heading) -> Option<View> {
        Some(self.views.get(row)?.clone().and(&heading.narrowing))
    }

    pub fn note(&mut self, note: impl Into<Text>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Removes the column of models, and returns it.
    pub fn take_models(&mut self) -> Vec<Text> {
        let Some(index) = self.headings.iter().position(|heading| heading.role == Role::Model) else {
            return Vec::new();
        };
        self.headings.remove(index);
        self.rows.iter_mut().map(|row| row.remove(index)).collect()
    }

    /// Keeps a report readable when there are hundreds of cells.
    pub fn at_most(self, rows: usize) -> Self {
        self.cut(rows, "summary.json")
    }

    /// The same, where `place` has all the rows.
    pub fn cut(mut self, rows: usize, place: &str) -> Self {
        let rest = self.rows.len().saturating_sub(rows);
        self.rows.truncate(rows);
        self.views.truncate(rows);
        self.lacking(rest, place)
    }

    /// Says that `place` has `rest` more rows.
    pub fn lacking(mut self, rest: usize, place: &str) -> Self {
        if rest > 0 {
            self.note(format!("{} left out here; {place} has them all.", count(rest, "more row")));
        }
        self
    }
}

pub struct SheetBuilder<R> {
    pub items: Vec<R>,
    sheet: Sheet,
}

impl<R> SheetBuilder<R> {
    pub fn column<T: Into<Text>>(&mut self, heading: Heading, text: impl Fn(&R) -> T) {
        self.sheet.headings.push(heading);
        self.sheet.rows.iter_mut().zip(&self.items).for_each(|(row, item)| row.push(text(item).into()));
    }

    /// A column that is left out if no row has anything for it.
    pub fn sparse<T: Into<Text>>(&mut self, heading: Heading, text: impl Fn(&R) -> Option<T>) {
        if self.items.iter().any(|item| text(item).is_some()) {
            self.column(heading, |item| text(item).map_or(NONE.into(), Into::into));
        }
    }

    /// Says which runs stand behind each row.
    pub fn views(&mut self, view: impl Fn(&R) -> View) {
        self.sheet.views = self.items.iter().map(view).collect();
    }

    pub fn note(&mut self, note: impl Into<Text>) {
        self.sheet.note(note);
    }

    pub fn finish(self) -> Sheet {
        self.sheet
    }
}
