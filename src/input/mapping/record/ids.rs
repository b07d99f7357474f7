//! Records whose own ids or versions are not those of their path or their packet.

use super::builder::Builder;
use super::values::{self, ambiguous, deleting};
use crate::domain::{Field, PacketTarget, Status};
use crate::finding::{Notice, Severity};
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::loose;

/// A record whose path names another tool, model, judge, version or status than it does itself.
pub fn against_its_path(builder: &Builder<'_, '_>) -> Vec<Notice<'static>> {
    let contradicts = |&(field, captured): &(Field, &Json<'_>)| {
        let (key, own) = builder.entry(field)?;
        let (own, captured) = (values::text(own), values::text(captured));
        let is_alike = match field {
            Field::Status => Status::parse(&own) == Status::parse(&captured),
            Field::Tool | Field::Model | Field::Judge => is_same_id(&own, &captured),
            Field::ToolVersion | Field::ModelVersion => is_same_version(&own, &captured),
            _ => true,
        };
        (!is_alike).then(|| {
            let name = field.name();
            let remedy = format!(
                "Say in the source which it is. The record's: fields = {{ {name} = {key:?} }} The path's: {}",
                deleting(key)
            );
            let detail = format!("{} in the path, and {} in the record", excerpt(&captured, 50), excerpt(&own, 50));
            let cause = format!("a record's path gives another `{name}` than its own, which counts");
            ambiguous(cause).detail(detail).remedy(remedy).severity(Severity::Warning)
        })
    };
    builder.slots.overruled.iter().filter_map(contradicts).collect()
}

/// A folder's name cannot hold the slash after a provider.
pub fn is_same_id(own: &str, given: &str) -> bool {
    [own, own.rsplit('/').next().unwrap_or(own)].iter().any(|own| loose(own) == loose(given))
}

/// One may leave out the name before it or the numbers after it, as `v1.2` does of `wren-1.2.3`.
pub fn is_same_version(one: &str, other: &str) -> bool {
    let parts = |version: &str| {
        let version = version.to_lowercase();
        let parts = version.as_bytes().chunk_by(|a, b| {
            a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() == b.is_ascii_digit()
        });
        Vec::from_iter(parts.filter(|part| part[0].is_ascii_alphanumeric() && *part != b"v").map(<[u8]>::to_vec))
    };
    let holds = |long: &[Vec<u8>], short: &[Vec<u8>]| {
        // A date follows a model's name, which may end in a number. Any shorter number continues the one before it.
        let may_start = |at: usize| at == 0 || !long[at - 1][0].is_ascii_digit() || long[at].len() >= 4;
        (0..long.len()).any(|at| may_start(at) && long[at..].starts_with(short))
    };
    let (ours, theirs) = (parts(one), parts(other));
    // A date or a hash is long enough to be known in any spelling.
    let has = |long: &str, short: &str| {
        let bare = short.replace('-', "");
        bare.len() >= 7 && bare.bytes().all(|it| it.is_ascii_hexdigit()) && loose(long).contains(&loose(short))
    };
    one == other || has(one, other) || has(other, one) || holds(&ours, &theirs) || holds(&theirs, &ours)
}

/// A reply to a packet that says of itself what the key does not.
pub fn against_its_key(builder: &Builder<'_, '_>, packet: &PacketTarget) -> Option<Notice<'static>> {
    let side = |field| builder.entry(field).and_then(|(key, tool)| Some((key, tool.as_str()?)));
    if let ([first, second], Some((key, a)), Some((_, b))) = (&packet.tools[..], side(Field::A), side(Field::B))
        && (a, b) == (second, first)
    {
        let remedy =
            format!("Judge the packet as it was written. If the key is right, add to the source: {}", deleting(key));
        return Some(ambiguous("the reply has A and B the other way round than the key".to_owned()).remedy(remedy));
    }
    let own = values::text(builder.entry(Field::PacketId)?.1);
    let is_anothers =
        |id: &str| id != own.trim() && builder.conventions.key.is_some_and(|key| key.packets.contains_key(id));
    if builder.slots.extra.iter().any(|(key, id)| *key == "custom_id" && id.as_str().is_some_and(is_anothers)) {
        let remedy = format!(
            "A batch keeps no order, so add to the source: fields = {{ packet_id = \"custom_id\" }} If `packet_id` is right: {}",
            deleting("custom_id")
        );
        return Some(
            ambiguous("a reply's `custom_id` is another packet than its `packet_id`".to_owned()).remedy(remedy),
        );
    }
    let reply = values::text(builder.entry(Field::Reply)?.1);
    let echoed =
        reply.split_once("\"packet_id\"")?.1.split(|c: char| !c.is_alphanumeric()).find(|it| !it.is_empty())?;
    is_anothers(echoed).then(|| {
        let remedy = "Give each reply the id of its own packet. If the judge miscopied it, add to the source: \
            jq = '.reply |= gsub(\"packet_id\"; \"echo\")'";
        ambiguous("the judge's reply names another packet than its record does".to_owned()).remedy(remedy)
    })
}
