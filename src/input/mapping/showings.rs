//! Replies to packets that showed different fields of the evidence, as after a lane that records fewer was added.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::record::Slots;
use crate::domain::{Field, PacketKey};
use crate::finding::{Code, Notice};
use crate::json::scalar;
use crate::text::list;

#[derive(Default)]
pub struct Showings(Mutex<BTreeSet<Vec<String>>>);

impl Showings {
    pub fn note(&self, key: &PacketKey, slots: &Slots<'_>) {
        let packet = slots.get(Field::PacketId).and_then(scalar::id).and_then(|id| key.packets.get(id.trim()));
        if let Some(packet) = packet.filter(|packet| !packet.evidence.is_empty()) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(packet.evidence.clone());
        }
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let uneven = BTreeSet::from_iter(all.iter().flatten().filter(|name| all.iter().any(|it| !it.contains(name))));
        (!uneven.is_empty()).then(|| {
            let cause = format!("the judge may have been shown the evidence's {} in only some packets", list(uneven, 4));
            Notice::new(Code::JudgeChanged, cause)
                .remedy("Remove the replies and the key, run `bench-report blind` for all the tools at once, and judge them again.")
        })
    }
}
