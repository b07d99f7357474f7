//! Dates and times in the spellings that harnesses and spreadsheets use.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::Offset;

use super::Json;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Time {
    /// Since 1970, UTC.
    pub micros: i64,
    /// False when no zone was written, and UTC was assumed.
    pub zoned: bool,
}

/// `None` for anything else, and for a date such as 01/02/2026 that reads two ways.
pub fn parse(value: &Json<'_>) -> Option<Time> {
    let Some(text) = value.as_str().map(str::trim) else { return since_epoch(value.as_f64()?) };
    let zoned = |at: Timestamp| Time { micros: at.as_microsecond(), zoned: true };
    if let Ok(at) = text.parse() {
        return Some(zoned(at));
    }
    let named_utc = [" UTC", " GMT"].iter().find_map(|zone| text.strip_suffix(zone));
    if let Some(civil) = civil(named_utc.unwrap_or(text)) {
        return Some(Time {
            micros: Offset::UTC.to_timestamp(civil).ok()?.as_microsecond(),
            zoned: named_utc.is_some(),
        });
    }
    let with_offset = |format| Timestamp::strptime(format, text).ok();
    rfc2822::DateTimeParser::new()
        .parse_timestamp(text)
        .ok()
        .or_else(|| ["%Y-%m-%d %H:%M:%S%.f %z", "%Y-%m-%d %H:%M:%S%.f %:z"].into_iter().find_map(with_offset))
        .map(zoned)
        .or_else(|| since_epoch(text.parse().ok()?))
}

/// In microseconds, if both have the same date, even one that reads two ways.
pub fn span_within_a_day(start: &Json<'_>, end: &Json<'_>) -> Option<i64> {
    let ((day, from), (other, to)) = (start.as_str()?.split_once(' ')?, end.as_str()?.split_once(' ')?);
    let micros = |time: &str| Some(parse(&format!("2000-01-01 {time}").into())?.micros);
    Some(micros(to)? - micros(from)?).filter(|_| day == other)
}

/// Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a date from 1973 on.
/// Digits such as 20260325143000 are the date that they spell. Without the seconds they are also one in 1976.
fn since_epoch(number: f64) -> Option<Time> {
    let spelt = |digits: f64| DateTime::strptime("%Y%m%d%H%M%S", digits.to_string()).ok();
    if (2e13..2.1e13).contains(&number) {
        return Some(Time { micros: Offset::UTC.to_timestamp(spelt(number)?).ok()?.as_microsecond(), zoned: false });
    } else if (2e11..2.1e11).contains(&number) && spelt(number * 100.0).is_some() {
        return None;
    }
    let scale = [1e6, 1e3, 1.0, 1e-3].into_iter().find(|scale| (1e14..1e17).contains(&(number * scale)))?;
    Some(Time { micros: (number * scale).round() as i64, zoned: true })
}

fn civil(text: &str) -> Option<DateTime> {
    const DATES: [&str; 9] =
        ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"];
    const TIMES: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""];
    if let Ok(at) = text.parse() {
        return Some(at);
    }
    let read = |date: &str, time: &str| {
        let parts = strtime::parse([date, time].concat(), text).ok()?;
        // A two-digit year could be the day.
        Some(parts.to_date().ok().filter(|date| date.year() >= 1000)?.to_datetime(parts.to_time().unwrap_or_default()))
    };
    let mut readings = DATES.iter().filter_map(|date| TIMES.iter().find_map(|time| read(date, time)));
    let first = readings.next()?;
    readings.all(|other| other == first).then_some(first)
}

/// RFC 3339, in UTC.
pub fn format(micros: i64) -> String {
    Timestamp::from_microsecond(micros).map_or_else(|_| micros.to_string(), |at| at.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moment_in_many_spellings() {
        // `date -u -d 2026-03-25T14:30:00Z +%s`
        let micros = 1_774_449_000_000_000;
        for (text, zoned) in [
            ("2026-03-25T14:30:00Z", true),
            ("2026-03-25 16:30:00+02:00", true),
            ("2026-03-25 14:30:00 UTC", true),
            ("Wed, 25 Mar 2026 14:30:00 GMT", true),
            ("1774449000000", true),
            ("2026-03-25T14:30:00", false),
            ("20260325143000", false),
            ("25.03.2026 14:30", false),
            ("3/25/2026 2:30 PM", false),
            ("Mar 25, 2026 14:30:00", false),
        ] {
            assert_eq!(parse(&text.into()), Some(Time { micros, zoned }), "{text}");
        }
        assert_eq!(parse(&"01/02/2026".into()), None);
        assert_eq!(parse(&Json::Int(202_603_251_430)), None);
        assert_eq!(parse(&Json::Int(12)), None);
    }
}
