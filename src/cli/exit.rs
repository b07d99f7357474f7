//! The exit status.

/// In rising order of trouble, so that the worst of several is their maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Yes = 0,
    No = 1,
    CouldNotRun = 2,
}

impl Exit {
    pub fn from_answer(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}
