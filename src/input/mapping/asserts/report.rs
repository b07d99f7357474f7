//! Where a check sends what it finds.

use crate::finding::Notice;

pub type Report<'r> = &'r mut dyn FnMut(Notice<'static>);
