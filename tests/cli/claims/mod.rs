//! Claims, publishing, `check` and `diff`.
