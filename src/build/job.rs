//! One benchmark, as a command was asked to work on it.

use std::sync::Arc;

use crate::config::Config;
use crate::container::Stdin;
use crate::error::Result;
use crate::input::{Reader, Survey};

#[derive(Clone)]
pub struct Job {
    pub config: Config,
    /// Whether the command named results, and the config was taken because it reads them.
    pub adopted: bool,
    /// Whether `--out` replaced the config's own output folder.
    pub redirected: bool,
    /// Which of the harness tasks in its sources this is, once they have been split.
    pub task: Option<usize>,
    /// The tasks of one config share it, so that the files are looked at once.
    survey: Arc<Survey>,
    /// Keeps the copy of standard input that a source reads.
    _piped: Option<Arc<Stdin>>,
}

impl Job {
    pub fn new(mut config: Config) -> Result<Self> {
        let is_piped = |path: &str| path == Stdin::PATH && !config.dir.join(path).exists();
        let piped = config.sources.iter().any(|source| is_piped(&source.path)).then(Stdin::read).transpose()?;
        if let Some(copy) = &piped {
            let sources = config.sources.iter_mut().filter(|source| source.path == Stdin::PATH);
            sources.for_each(|source| source.path = copy.path().display().to_string());
        }
        let survey = Arc::new(Survey::of(&config)?);
        Ok(Self { config, adopted: false, redirected: false, task: None, survey, _piped: piped.map(Arc::new) })
    }

    pub fn task_names(&self) -> Vec<&str> {
        self.survey.task_names()
    }

    pub fn readers(&self, hashed: bool) -> Result<Vec<Box<dyn Reader + '_>>> {
        self.survey.readers(&self.config, self.task, hashed)
    }
}
