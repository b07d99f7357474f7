//! Marked blocks in published files.
