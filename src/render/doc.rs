//! A document as a value, before it is Markdown, HTML or terminal text. All text in it is plain:
//! each renderer escapes it, so none can forget to.

use super::view::View;

#[derive(Debug, Clone, PartialEq)]
pub enum Span {
    Plain(String),
    Strong(String),
    Code(String),
    /// The target is an http(s) URL or a relative path, not yet percent-encoded.
    Link {
        text: String,
        target: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Text(pub Vec<Span>);

impl Text {
    pub fn strong(text: impl Into<String>) -> Self {
        Self(vec![Span::Strong(text.into())])
    }

    pub fn code(text: impl Into<String>) -> Self {
        Self(vec![Span::Code(text.into())])
    }

    pub fn link(text: impl Into<String>, target: impl Into<String>) -> Self {
        Self(vec![Span::Link { text: text.into(), target: target.into() }])
    }

    pub fn then(mut self, more: impl Into<Text>) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(vec![Span::Plain(text)])
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

#[derive(Debug, Clone, Default)]
pub struct Sheet {
    pub columns: Vec<(String, Align)>,
    pub rows: Vec<Vec<Text>>,
    /// Caveats, printed under the table.
    pub notes: Vec<Text>,
    /// The runs behind each row. Empty for a table that is not about runs.
    pub views: Vec<View>,
    /// By header: how a column narrows its rows' views.
    pub narrowing: Vec<(String, View)>,
}

impl Sheet {
    /// The first `labels` columns hold names, and the rest numbers.
    pub fn new<S: Into<String>>(labels: usize, headers: impl IntoIterator<Item = S>) -> Self {
        let column =
            |(index, header): (usize, S)| (header.into(), if index < labels { Align::Left } else { Align::Right });
        Self { columns: headers.into_iter().enumerate().map(column).collect(), ..Self::default() }
    }

    pub fn row<T: Into<Text>>(&mut self, cells: impl IntoIterator<Item = T>) {
        self.rows.push(cells.into_iter().map(Into::into).collect());
    }

    /// Adds a column whose figures come from a part of their row's runs.
    pub fn column(&mut self, header: impl Into<String>, align: Align, narrowing: View) {
        let header = header.into();
        self.narrowing.push((header.clone(), narrowing));
        self.columns.push((header, align));
    }

    /// The runs behind one figure.
    pub fn view(&self, row: usize, header: &str) -> Option<View> {
        let narrowing = self.narrowing.iter().filter(|(known, _)| known == header);
        Some(narrowing.fold(self.views.get(row)?.clone(), |view, (_, more)| view.and(more)))
    }

    pub fn note(&mut self, note: impl Into<Text>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn remove_column(&mut self, index: usize) {
        self.columns.remove(index);
        self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
    }

    /// Drops the columns in which every row says `filler`.
    pub fn without_empty(mut self, filler: &str) -> Self {
        let filler = Text::from(filler);
        for index in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[index] == filler) {
                self.remove_column(index);
            }
        }
        self
    }

    /// Keeps a report readable when there are hundreds of cells.
    pub fn at_most(mut self, rows: usize) -> Self {
        if self.rows.len() > rows {
            let rest = self.rows.split_off(rows).len();
            self.note(format!("{} left out here; summary.json has them all.", crate::text::count(rest, "more row")));
        }
        self
    }
}

#[derive(Debug, Clone)]
pub enum Block {
    Heading(u8, String),
    Paragraph(Text),
    /// Something that must not be missed.
    Banner(Text),
    List(Vec<Text>),
    Table(Sheet),
    Image {
        alt: String,
        path: String,
    },
}
