//! Guesses a config from results.
