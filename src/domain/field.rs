//! The fields that a record may have.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text::loose;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    Run,
    Judgment,
    Pairwise,
}

impl RecordKind {
    pub fn parse(text: &str) -> Option<Self> {
        match loose(text).as_str() {
            "run" | "" => Some(Self::Run),
            "judgment" | "judgement" => Some(Self::Judgment),
            "pairwise" | "verdict" => Some(Self::Pairwise),
            _ => None,
        }
    }
}

/// How a field's value is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    Id,
    Text,
    /// A number that cannot be negative.
    Amount,
    /// An amount that is normally whole.
    Count,
    Flag,
    Time,
    /// Read by code of its own.
    Special,
}

const RUN: u8 = 1;
const JUDGMENT: u8 = 2;
const PAIRWISE: u8 = 4;
const ANY: u8 = RUN | JUDGMENT | PAIRWISE;

macro_rules! fields {
    ($($variant:ident $name:literal $kind:ident $records:expr;)*) => {
        /// A field's position is its bit in stored tables, so new fields go at the end.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Field { $($variant,)* }

        impl Field {
            pub const ALL: &[Field] = &[$(Field::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Field::$variant => $name,)* }
            }

            pub const fn kind(self) -> ValueKind {
                match self { $(Field::$variant => ValueKind::$kind,)* }
            }

            #[inline]
            pub fn exact(name: &str) -> Option<Self> {
                match name { $($name => Some(Field::$variant),)* _ => None }
            }

            pub const fn belongs_to(self, record: RecordKind) -> bool {
                (match self { $(Field::$variant => $records,)* }) & (1 << record as u8) != 0
            }
        }
    };
}

fields! {
    Type "type" Special ANY;
    Tool "tool" Id RUN | JUDGMENT;
    Model "model" Id ANY;
    PromptId "prompt_id" Id ANY;
    Repeat "repeat" Special ANY;
    Status "status" Special RUN;
    Score "score" Special RUN | JUDGMENT;
    Scores "scores" Special RUN | JUDGMENT;
    Category "category" Id RUN;
    PromptText "prompt_text" Text RUN;
    Output "output" Text RUN;
    Error "error" Special RUN;
    Reason "reason" Text RUN;
    Evidence "evidence" Special RUN;
    ToolCalls "tool_calls" Special RUN;
    Grounded "grounded" Flag RUN;
    LatencyMs "latency_ms" Amount RUN;
    LatencyS "latency_s" Amount RUN;
    Cold "cold" Flag RUN;
    Tokens "tokens" Count RUN;
    TokensApproximate "tokens_approximate" Flag RUN;
    RawTokens "raw_tokens" Count RUN;
    SerializationMs "serialization_ms" Amount RUN;
    BilledTokens "billed_tokens" Count RUN;
    CostUsd "cost_usd" Amount RUN;
    StartedAt "started_at" Time RUN;
    CompletedAt "completed_at" Time RUN;
    Harness "harness" Text RUN;
    HarnessVersion "harness_version" Text RUN;
    ToolVersion "tool_version" Text RUN;
    ModelVersion "model_version" Text RUN;
    SystemInstructionVersion "system_instruction_version" Text RUN;
    Temperature "temperature" Amount RUN;
    MaxOutputTokens "max_output_tokens" Count RUN;
    SnapshotVersion "snapshot_version" Text RUN;
    AvailableTools "available_tools" Special RUN;
    Judge "judge" Id ANY;
    JudgeVersion "judge_version" Text ANY;
    A "a" Id PAIRWISE;
    B "b" Id PAIRWISE;
    Preferences "preferences" Special PAIRWISE;
    Rationale "rationale" Text ANY;
    Reply "reply" Special JUDGMENT | PAIRWISE;
    PacketId "packet_id" Id JUDGMENT | PAIRWISE;
    JudgeError "judge_error" Special ANY;
    Cached "cached" Special RUN;
}

impl Field {
    pub const COUNT: usize = Self::ALL.len();

    /// The conditions of a run, which should not vary between the runs that are compared.
    pub const SETTINGS: [Field; 9] = [
        Self::ModelVersion,
        Self::ToolVersion,
        Self::Harness,
        Self::HarnessVersion,
        Self::SystemInstructionVersion,
        Self::Temperature,
        Self::MaxOutputTokens,
        Self::SnapshotVersion,
        Self::AvailableTools,
    ];

    /// The field that `name` means in any letter case or spacing. `lane` means `tool`.
    pub fn named(name: &str) -> Option<Self> {
        let letters = name.bytes().filter(|b| !b" _-".contains(b)).map(|b| b.to_ascii_lowercase());
        let spelled = |known: &str| known.bytes().filter(|&b| b != b'_').eq(letters.clone());
        Self::ALL.iter().copied().find(|field| spelled(field.name())).or_else(|| spelled("lane").then_some(Self::Tool))
    }

    /// Whether it is something that a run used, such as time or tokens.
    pub fn is_amount(self) -> bool {
        matches!(self.kind(), ValueKind::Amount | ValueKind::Count)
            && self != Self::Repeat
            && !Self::SETTINGS.contains(&self)
    }

    /// The field whose column holds its value.
    pub fn stored_as(self) -> Self {
        if self == Self::LatencyS { Self::LatencyMs } else { self }
    }

    /// For these, null is a value: it says that the provider's default was used.
    pub fn null_is_a_value(self) -> bool {
        matches!(self, Self::Temperature | Self::MaxOutputTokens)
    }
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = String::deserialize(input)?;
        Self::named(&name).ok_or_else(|| {
            let hint = crate::text::suggest(&name, Self::ALL.iter().map(|field| field.name()));
            serde::de::Error::custom(format!("`{name}` is not a record field. {hint}"))
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FieldSet(u64);

const _: () = assert!(Field::COUNT <= u64::BITS as usize, "a `FieldSet` has one bit for each field");

impl FieldSet {
    /// As the tables hold it.
    pub fn stored(self) -> i64 {
        self.0.cast_signed()
    }

    pub fn from_stored(bits: Option<i64>) -> Self {
        Self(bits.unwrap_or(0).cast_unsigned())
    }

    pub fn insert(&mut self, field: Field) {
        self.0 |= 1 << field as u8;
    }

    pub fn contains(self, field: Field) -> bool {
        self.0 & (1 << field as u8) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Field> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let field = Field::ALL.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(*field)
        })
    }
}
