//! Other harnesses, `init`, and files as people save them.
