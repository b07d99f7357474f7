//! Findings for CI systems.
