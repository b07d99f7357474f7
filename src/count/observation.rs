//! What one run, or one pair of runs, gives for one measure. [`resolve`] is the only place that decides it.

use crate::domain::Outcome;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Observation<T> {
    Value(T, Origin),
    /// The tool failed. The measure says what that counts as.
    Failure,
    /// With the record that should have filled it, if there is one.
    Gap(Gap, Option<Origin>),
}

/// Why there is no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// The run is missing, or its tool was unavailable.
    NotRun,
    /// A record is wrong, or two disagree.
    Invalid,
    /// No record gives a value.
    Unrecorded,
    Approximate,
}

/// The record that a value comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Origin {
    pub scorer: Scorer,
    /// Among the runs, or for [`Scorer::Judge`], among the judgments or the verdicts.
    row: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scorer {
    /// The run's own record, which names no judge.
    Unnamed,
    /// The run's own record, in a judge's name.
    NamedInRun,
    /// A judge's own record.
    Judge,
}

impl Origin {
    pub fn new(scorer: Scorer, row: usize) -> Self {
        Self { scorer, row: row as u32 }
    }

    pub fn row(self) -> usize {
        self.row as usize
    }
}

impl<T: Copy> Observation<T> {
    pub fn value(self) -> Option<T> {
        if let Self::Value(value, _) = self { Some(value) } else { None }
    }

    /// Whether it is a value from the run's own record, in no judge's name.
    pub fn is_runs_own(self) -> bool {
        matches!(self, Self::Value(_, by) if by.scorer == Scorer::Unnamed)
    }

    pub fn gap(self) -> Option<Gap> {
        if let Self::Gap(gap, _) = self { Some(gap) } else { None }
    }

    pub fn origin(self) -> Option<Origin> {
        match self {
            Self::Value(_, origin) => Some(origin),
            Self::Failure => None,
            Self::Gap(_, origin) => origin,
        }
    }
}

/// What one record says about one measure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Offer<T> {
    pub said: Said<T>,
    pub by: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Said<T> {
    Value(T, Delivery),
    /// The judge was to give this value, and failed to.
    Failed,
    /// The judge gave nothing that we count, but this value is not one of those that it gives.
    Nothing,
    /// The record is invalid, or its value is off the scale.
    Unsound,
}

/// How a value was given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Field,
    /// In a reply that has every value that the judge gives.
    WholeReply,
    PartialReply,
}

/// Two records that both count, with different values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Conflict<T> {
    pub first: (T, Origin),
    pub second: (T, Origin),
}

/// Resolves all that the records of one run say about one measure. The order of the `offers` decides only which
/// records are named.
pub fn resolve<T: Copy + PartialEq>(run: Outcome, offers: &[Offer<T>]) -> Result<Observation<T>, Conflict<T>> {
    match run {
        Outcome::Ok | Outcome::Unjudged => {}
        Outcome::Error | Outcome::Crash | Outcome::Timeout => return Ok(Observation::Failure),
        Outcome::Missing | Outcome::Unavailable => return Ok(Observation::Gap(Gap::NotRun, None)),
        Outcome::Invalid => return Ok(Observation::Gap(Gap::Invalid, None)),
    }
    if offers.iter().any(|offer| offer.said == Said::Unsound) {
        let spoke = offers.iter().find(|offer| matches!(offer.said, Said::Value(..) | Said::Unsound));
        return Ok(Observation::Gap(Gap::Invalid, spoke.map(|offer| offer.by)));
    }
    let values = values(offers);
    let Some(first) = values.clone().next() else {
        let silent = offers.iter().find(|offer| matches!(offer.said, Said::Failed | Said::Nothing));
        return Ok(Observation::Gap(Gap::Unrecorded, silent.map(|offer| offer.by)));
    };
    if let Some(second) = values.clone().find(|(value, _)| *value != first.0) {
        return Err(Conflict { first, second });
    }
    // Where the run's own score and the judge's agree, it is the judge's.
    let (value, origin) = values.clone().find(|(_, by)| by.scorer != Scorer::Unnamed).unwrap_or(first);
    Ok(Observation::Value(value, origin))
}

/// A partial reply that is dated after every whole one is a second opinion, which none of them replaces.
pub fn keep_later<T>(offers: &mut [Offer<T>], date: impl Fn(usize) -> Option<i64>) {
    let wholes = offers.iter().filter(|offer| matches!(offer.said, Said::Value(_, Delivery::WholeReply)));
    let Some(last) = wholes.map(|offer| date(offer.by.row()).unwrap_or(i64::MAX)).max() else { return };
    for offer in offers {
        if let Said::Value(_, delivery @ Delivery::PartialReply) = &mut offer.said
            && date(offer.by.row()) > Some(last)
        {
            *delivery = Delivery::Field;
        }
    }
}

/// Each of a judge's records that only repeats the first one, with that first one.
pub fn copies<T: Copy + PartialEq>(offers: &[Offer<T>]) -> impl Iterator<Item = (Origin, Origin)> + '_ {
    let mut judged = values(offers).filter(|(_, by)| by.scorer == Scorer::Judge);
    let first = judged.next();
    judged.map_while(move |(value, by)| first.filter(|first| first.0 == value).map(|first| (by, first.1)))
}

/// The values that count. A whole reply replaces a partial one, and a run's unnamed score does not stand in for a
/// judge that failed.
fn values<T: Copy + PartialEq>(offers: &[Offer<T>]) -> impl Iterator<Item = (T, Origin)> + Clone + '_ {
    let has_whole = offers.iter().any(|offer| matches!(offer.said, Said::Value(_, Delivery::WholeReply)));
    let judged = |offer: &Offer<T>| offer.by.scorer == Scorer::Judge && matches!(offer.said, Said::Value(..));
    let judge_failed = offers.iter().any(|offer| offer.said == Said::Failed) && !offers.iter().any(judged);
    offers.iter().filter_map(move |offer| match offer.said {
        Said::Value(_, Delivery::PartialReply) if has_whole => None,
        Said::Value(..) if judge_failed && offer.by.scorer == Scorer::Unnamed => None,
        Said::Value(value, _) => Some((value, offer.by)),
        Said::Failed | Said::Nothing | Said::Unsound => None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Delivery::{Field, PartialReply, WholeReply};
    use super::Scorer::{Judge, NamedInRun, Unnamed};
    use super::*;

    fn offers(said: &[(Scorer, Said<u8>)]) -> Vec<Offer<u8>> {
        said.iter().enumerate().map(|(row, &(scorer, said))| Offer { said, by: Origin::new(scorer, row) }).collect()
    }

    /// The value, or the gap, or `Err` for a conflict.
    fn gist(run: Outcome, offers: &[Offer<u8>]) -> Result<(Option<u8>, Option<Gap>), ()> {
        resolve(run, offers).map(|seen| (seen.value(), seen.gap())).map_err(drop)
    }

    #[test]
    fn each_rule_has_its_case() {
        let value = |value| Ok((Some(value), None));
        let gap = |gap| Ok((None, Some(gap)));
        let own = (Unnamed, Said::Value(4, Field));
        for (said, expected) in [
            (vec![], gap(Gap::Unrecorded)),
            (vec![own], value(4)),
            (vec![own, (Judge, Said::Value(4, Field))], value(4)),
            (vec![own, (Judge, Said::Value(1, Field))], Err(())),
            (vec![own, (Judge, Said::Failed)], gap(Gap::Unrecorded)),
            (vec![own, (Judge, Said::Nothing)], value(4)),
            (vec![own, (Judge, Said::Unsound)], gap(Gap::Invalid)),
            (vec![(NamedInRun, Said::Value(4, Field)), (Judge, Said::Failed)], value(4)),
            (vec![(Judge, Said::Failed), (Judge, Said::Value(2, WholeReply))], value(2)),
            (vec![(Judge, Said::Value(3, PartialReply))], value(3)),
            (vec![(Judge, Said::Value(3, PartialReply)), (Judge, Said::Value(2, WholeReply))], value(2)),
            (vec![(Judge, Said::Value(3, PartialReply)), (Judge, Said::Value(2, Field))], Err(())),
            (vec![(Judge, Said::Value(3, WholeReply)), (Judge, Said::Value(2, WholeReply))], Err(())),
        ] {
            assert_eq!(gist(Outcome::Ok, &offers(&said)), expected, "{said:?}");
        }
    }

    #[test]
    fn a_value_that_the_judge_confirms_is_the_judges_and_a_second_one_is_a_copy() {
        let all = offers(&[Unnamed, Judge, Judge].map(|scorer| (scorer, Said::Value(4, Field))));
        assert_eq!(resolve(Outcome::Ok, &all), Ok(Observation::Value(4, all[1].by)));
        assert_eq!(Vec::from_iter(copies(&all)), [(all[2].by, all[1].by)]);
    }

    fn any_offers() -> impl Strategy<Value = Vec<Offer<u8>>> {
        let mut said = vec![(Judge, Said::Failed), (Judge, Said::Nothing), (Judge, Said::Unsound)];
        for value in 0..2 {
            said.extend([Unnamed, NamedInRun].map(|scorer| (scorer, Said::Value(value, Field))));
            said.extend([Field, WholeReply, PartialReply].map(|delivery| (Judge, Said::Value(value, delivery))));
        }
        prop::collection::vec(prop::sample::select(said), 0..5).prop_map(|said| offers(&said))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_order_of_the_records_changes_nothing(
            (all, shuffled) in any_offers().prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle()))
        ) {
            prop_assert_eq!(gist(Outcome::Ok, &all), gist(Outcome::Ok, &shuffled));
        }

        #[test]
        fn a_copy_of_every_record_changes_nothing(all in any_offers()) {
            prop_assert_eq!(gist(Outcome::Ok, &all), gist(Outcome::Ok, &all.repeat(2)));
        }

        #[test]
        fn a_run_that_gave_no_answer_never_gets_a_value(all in any_offers()) {
            for run in Outcome::ALL.into_iter().filter(|run| !run.is_answer()) {
                let seen = resolve(run, &all).unwrap();
                prop_assert_eq!((seen == Observation::Failure, seen.gap().is_some()), (run.is_failure(), run.is_gap()));
            }
        }

        #[test]
        fn a_value_is_what_its_record_says_and_no_record_is_unsound(all in any_offers()) {
            if let Ok(Observation::Value(value, origin)) = resolve(Outcome::Ok, &all) {
                prop_assert!(matches!(all[origin.row()].said, Said::Value(said, _) if said == value));
                prop_assert!(all.iter().all(|offer| offer.said != Said::Unsound));
            }
        }

        #[test]
        fn a_judges_failure_never_yields_a_failure_of_the_tool_or_an_unnamed_score(mut all in any_offers()) {
            all.push(Offer { said: Said::Failed, by: Origin::new(Judge, all.len()) });
            match resolve(Outcome::Ok, &all) {
                Ok(Observation::Value(_, origin)) => prop_assert_ne!(origin.scorer, Unnamed),
                other => prop_assert_ne!(other, Ok(Observation::Failure)),
            }
        }
    }
}
