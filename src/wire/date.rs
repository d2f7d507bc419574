//! The dates of AWS and of HTTP, as milliseconds since 1970.

/// The calendar below starts its years in March, which puts the leap day last.
const DAYS_FROM_MARCH_OF_YEAR_0_TO_1970: u32 = 719_468;
const SECONDS_IN_A_DAY: u64 = 86_400;
const MONTHS: &[u8] = b"JanFebMarAprMayJunJulAugSepOctNovDec";

/// The time as AWS writes it, such as `20150830T123600Z`.
pub(super) fn timestamp(ms: u64) -> String {
    let (days, seconds) = ((ms / 1000 / SECONDS_IN_A_DAY) as u32, (ms / 1000 % SECONDS_IN_A_DAY) as u32);
    // No year has over 366 days, so the search starts at or before the answer.
    let year = (1970 + days / 366..).find(|year| days_since_1970(year + 1, 1) > days).unwrap_or_default();
    let month = (1..12).find(|month| days_since_1970(year, month + 1) > days).unwrap_or(12);
    let day = days - days_since_1970(year, month) + 1;
    format!("{year}{month:02}{day:02}T{:02}{:02}{:02}Z", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Reads a leading timestamp, giving milliseconds since 1970.
pub fn parse_timestamp(text: &str) -> Option<u64> {
    let number = |start: usize, end: usize| text.get(start..end)?.parse::<u32>().ok();
    let days = days_since_1970(number(0, 4)?.max(1970), number(4, 6)?) + number(6, 8)?.checked_sub(1)?;
    let seconds = number(9, 11)? * 3600 + number(11, 13)? * 60 + number(13, 15)?;
    let ms = (u64::from(days) * SECONDS_IN_A_DAY + u64::from(seconds)) * 1000;
    // Only a real date is written back the same.
    text.starts_with(&timestamp(ms)).then_some(ms)
}

/// Reads any of HTTP's three forms of date.
pub fn parse_http_date(text: &str) -> Option<u64> {
    let words: Vec<&str> = text.split([' ', ',', '-', ':']).filter(|word| !word.is_empty()).collect();
    let (&[_, day, month, year, hour, minute, second, "GMT"] | &[_, month, day, hour, minute, second, year]) = &*words
    else {
        return None;
    };
    let month = MONTHS.chunks(3).position(|name| name == month.as_bytes())? as u32 + 1;
    let year = match year.parse::<u32>().ok()? {
        short @ ..70 => short + 2000,
        short @ ..100 => short + 1900,
        year => year,
    };
    parse_timestamp(&format!("{year}{month:02}{:02}T{hour}{minute}{second}Z", day.parse::<u32>().ok()?))
}

/// To the first day of a month.
fn days_since_1970(year: u32, month: u32) -> u32 {
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (month * 153 + 2) / 5;
    days.saturating_sub(DAYS_FROM_MARCH_OF_YEAR_0_TO_1970)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn timestamps_agree_with_an_independent_calendar_and_read_back() {
        const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";
        let mut random = fastrand::Rng::with_seed(4);
        // Each day until after 2100, which is no leap year.
        for day in 0..48_000 {
            let seconds = day * SECONDS_IN_A_DAY + random.u64(..SECONDS_IN_A_DAY);
            let date = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds));
            let [_, day, month, year, time, _] = date.split(' ').collect::<Vec<_>>().try_into().unwrap();
            let expected = format!("{year}{:02}{day}T{}Z", MONTHS.find(month).unwrap() / 3 + 1, time.replace(':', ""));
            assert_eq!(timestamp(seconds * 1000 + 999), expected);
            assert_eq!(parse_timestamp(&expected), Some(seconds * 1000));
            assert_eq!(parse_http_date(&date), Some(seconds * 1000));
        }
    }

    #[test]
    fn what_is_not_a_timestamp_reads_as_none() {
        let texts =
            ["", "2015", "20150230T000000Z", "20150000T000000Z", "20159901T000000Z", "00000101T000000Z", "é0150830T1"];
        for text in texts {
            assert_eq!(parse_timestamp(text), None, "{text}");
        }
    }

    #[test]
    fn http_dates_are_read_in_each_form_and_in_no_other() {
        for date in ["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", " Sun Nov  6 08:49:37 1994 "] {
            assert_eq!(parse_http_date(date), Some(784_111_777_000), "{date}");
        }
        for text in [
            "",
            "120",
            "1.5",
            "-1",
            "Sun, 31 Nov 1994 08:49:37 GMT",
            "Sun, 06 Nov 1994 25:49:37 GMT",
            "Sun, 06 Nov 1994 08:49:37 PST",
        ] {
            assert_eq!(parse_http_date(text), None, "{text}");
        }
    }
}
