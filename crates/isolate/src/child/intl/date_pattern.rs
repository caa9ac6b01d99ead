//! From the options of `Intl.DateTimeFormat` to a CLDR pattern.
//!
//! ICU4X offers a few lengths of each set of fields, where JavaScript sets the width of every field. So this takes
//! the nearest pattern and then changes the widths.

use icu::calendar::Gregorian;
use icu::datetime::fieldsets::builder::{DateFields, FieldSetBuilder, ZoneStyle};
use icu::datetime::options::{Length, SubsecondDigits, TimePrecision, YearStyle};
use icu::datetime::preferences::HourCycle;
use icu::datetime::{DateTimeFormatterPreferences, FixedCalendarDateTimeFormatter};
use icu::locale::Locale;
use serde::Deserialize;

use super::date::Moment;
use super::number::choices;
use super::{Checked, text_of};

/// Languages that pad the month, or the day, in their short date but not in a date of numeric fields.
const UNPADDED_MONTH: [&str; 6] = ["cs", "da", "de", "ja", "nb", "nl"];
const UNPADDED_DAY: [&str; 7] = ["cs", "da", "de", "ja", "nb", "nl", "pl"];

choices! {
    Style { Full, Long, Medium, Short }
    Cycle { H11, H12, H23, H24 }
    Zone { Short, Long, ShortOffset, LongOffset, ShortGeneric, LongGeneric }
    Calendar { Gregory }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Width {
    Numeric,
    #[serde(rename = "2-digit")]
    TwoDigit,
    Short,
    Long,
    Narrow,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    pub time_zone: String,
    #[serde(rename = "calendar")]
    _calendar: Calendar,
    date_style: Option<Style>,
    time_style: Option<Style>,
    era: Option<Width>,
    year: Option<Width>,
    month: Option<Width>,
    day: Option<Width>,
    weekday: Option<Width>,
    hour: Option<Width>,
    minute: Option<Width>,
    second: Option<Width>,
    fractional_second_digits: Option<u8>,
    time_zone_name: Option<Zone>,
    hour12: Option<bool>,
    hour_cycle: Option<Cycle>,
}

impl Options {
    pub fn preferences(&self, locale: &Locale) -> DateTimeFormatterPreferences {
        let mut preferences = DateTimeFormatterPreferences::from(locale);
        preferences.hour_cycle = match (self.hour12, self.hour_cycle) {
            (Some(true), _) | (None, Some(Cycle::H12)) => Some(HourCycle::H12),
            (Some(false), _) | (None, Some(Cycle::H23 | Cycle::H24)) => Some(HourCycle::H23),
            (None, Some(Cycle::H11)) => Some(HourCycle::H11),
            (None, None) => preferences.hour_cycle,
        };
        preferences
    }
}

pub fn choose(locale: &Locale, options: &Options, sample: &Moment) -> Checked<String> {
    let pattern_of = |builder: FieldSetBuilder| -> Checked<String> {
        let fields =
            builder.build_composite().map_err(|_| "This combination of date and time fields is not supported")?;
        let formatter = FixedCalendarDateTimeFormatter::<Gregorian, _>::try_new(options.preferences(locale), fields);
        Ok(formatter.map_err(text_of)?.format(sample).pattern().to_string())
    };
    if options.date_style.is_some() || options.time_style.is_some() {
        return pattern_of(by_style(options));
    }
    if options.hour.is_none() && (options.minute.is_some() || options.second.is_some()) {
        return without_hour(options);
    }
    let mut builder = by_field(options)?;
    let mut pattern = pattern_of(builder.clone())?;
    let spells_month = |pattern: &str| pattern.contains("MMM") || pattern.contains("LLL");
    if matches!(options.month, Some(Width::Short | Width::Narrow)) && !spells_month(&pattern) {
        builder.length = Some(Length::Long);
        pattern = pattern_of(builder)?;
    }
    let language = locale.id.language.as_str();
    Ok(with_widths(&pattern, |symbol, usual| width(options, language, symbol, usual)))
}

fn by_style(options: &Options) -> FieldSetBuilder {
    let mut builder = FieldSetBuilder::new();
    builder.date_fields =
        options.date_style.map(|it| if it == Style::Full { DateFields::YMDE } else { DateFields::YMD });
    builder.length = options.date_style.map(|style| match style {
        Style::Full | Style::Long => Length::Long,
        Style::Medium => Length::Medium,
        Style::Short => Length::Short,
    });
    builder.time_precision =
        options.time_style.map(|it| if it == Style::Short { TimePrecision::Minute } else { TimePrecision::Second });
    builder.zone_style = match options.time_style {
        Some(Style::Full) => Some(ZoneStyle::SpecificLong),
        Some(Style::Long) => Some(ZoneStyle::SpecificShort),
        _ => None,
    };
    builder
}

fn by_field(options: &Options) -> Checked<FieldSetBuilder> {
    let mut builder = FieldSetBuilder::new();
    let has_year = options.year.or(options.era).is_some();
    builder.date_fields = match (has_year, options.month.is_some(), options.day.is_some(), options.weekday.is_some()) {
        (false, false, false, false) => None,
        (false, false, false, true) => Some(DateFields::E),
        (false, false, true, false) => Some(DateFields::D),
        (false, false, true, true) => Some(DateFields::DE),
        (false, true, false, false) => Some(DateFields::M),
        (false, true, true, false) => Some(DateFields::MD),
        (false, true, true, true) => Some(DateFields::MDE),
        (true, false, false, false) => Some(DateFields::Y),
        (true, true, false, false) => Some(DateFields::YM),
        (true, true, true, false) => Some(DateFields::YMD),
        (true, true, true, true) => Some(DateFields::YMDE),
        _ => return Err("This combination of date fields is not supported".into()),
    };
    builder.year_style = has_year.then_some(if options.era.is_some() { YearStyle::WithEra } else { YearStyle::Full });
    builder.length = Some(match options.month {
        Some(Width::Long) => Length::Long,
        Some(Width::Short | Width::Narrow) => Length::Medium,
        _ => Length::Short,
    });
    builder.time_precision = match (options.hour, options.minute, options.second, subsecond_digits(options)?) {
        (None, ..) => None,
        (.., Some(digits)) => Some(TimePrecision::Subsecond(digits)),
        (.., Some(_), None) => Some(TimePrecision::Second),
        (_, Some(_), ..) => Some(TimePrecision::Minute),
        _ => Some(TimePrecision::Hour),
    };
    builder.zone_style = options.time_zone_name.map(|name| match name {
        Zone::Short => ZoneStyle::SpecificShort,
        Zone::Long => ZoneStyle::SpecificLong,
        Zone::ShortOffset => ZoneStyle::LocalizedOffsetShort,
        Zone::LongOffset => ZoneStyle::LocalizedOffsetLong,
        Zone::ShortGeneric => ZoneStyle::GenericShort,
        Zone::LongGeneric => ZoneStyle::GenericLong,
    });
    Ok(builder)
}

fn subsecond_digits(options: &Options) -> Checked<Option<SubsecondDigits>> {
    let digits = |count| SubsecondDigits::try_from_int(count).filter(|_| count <= 3);
    let checked = |count| digits(count).ok_or("fractionalSecondDigits value is out of range".into());
    options.fractional_second_digits.map(checked).transpose()
}

/// ICU4X has no times without an hour.
fn without_hour(options: &Options) -> Checked<String> {
    let fraction = subsecond_digits(options)?.map(|digits| format!(".{}", "S".repeat(u8::from(digits).into())));
    let fraction = fraction.unwrap_or_default();
    match (by_field(options)?.date_fields, options.minute, options.second) {
        (Some(_), ..) => Err("A date with minutes or seconds needs the hour too".into()),
        (None, Some(_), Some(_)) => Ok(format!("mm:ss{fraction}")),
        (None, Some(_), None) => Ok("m".into()),
        (None, None, _) => Ok(format!("s{fraction}")),
    }
}

/// How many times a field's symbol is written, which is how a pattern says its width.
fn width(options: &Options, language: &str, symbol: char, usual: usize) -> usize {
    let asked = match symbol {
        'G' => options.era,
        'y' => options.year,
        'M' | 'L' => options.month,
        'd' => options.day,
        'E' | 'c' => options.weekday,
        'h' | 'H' | 'K' => options.hour,
        _ => None,
    };
    match (symbol, asked) {
        (_, None) => usual,
        (_, Some(Width::TwoDigit)) => 2,
        ('y', _) => 1,
        ('M', Some(Width::Numeric)) if UNPADDED_MONTH.contains(&language) => 1,
        ('d', _) if UNPADDED_DAY.contains(&language) => 1,
        (_, Some(Width::Numeric)) => usual.min(2),
        // Where the month's word is part of the pattern, as in 1月, the number stays.
        ('M' | 'L', _) if usual < 3 => usual,
        (_, Some(Width::Short)) => 3,
        (_, Some(Width::Long)) => 4,
        (_, Some(Width::Narrow)) => 5,
    }
}

fn with_widths(pattern: &str, width: impl Fn(char, usize) -> usize) -> String {
    let characters: Vec<char> = pattern.chars().collect();
    let mut is_quoted = false;
    let runs = characters.chunk_by(|a, b| a == b).flat_map(|run| {
        is_quoted ^= run[0] == '\'' && run.len() % 2 == 1;
        std::iter::repeat_n(run[0], if is_quoted { run.len() } else { width(run[0], run.len()) })
    });
    runs.collect()
}
