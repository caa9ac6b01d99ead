//! The smaller parts of `Intl`: collation, letter case, plurals, lists and relative times.

use fixed_decimal::{Decimal, FloatPrecision};
use icu::casemap::CaseMapper;
use icu::collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu::collator::preferences::{CollationCaseFirst, CollationNumericOrdering};
use icu::collator::{Collator, CollatorPreferences};
use icu::list::ListFormatter;
use icu::list::options::{ListFormatterOptions, ListLength};
use icu::locale::Locale;
use icu::plurals::{PluralRuleType, PluralRules};
use icu_experimental::relativetime::options::Numeric;
use icu_experimental::relativetime::{RelativeTimeFormatter, RelativeTimeFormatterOptions};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::number::choices;
use super::{Checked, Ctx, Function, JsResult, or_throw, text_of};
use crate::child::JsString;

choices! {
    Sensitivity { Base, Accent, Case, Variant }
    CaseFirst { Upper, Lower, False }
    PluralType { Cardinal, Ordinal }
    ListType { Conjunction, Disjunction, Unit }
    Width { Long, Short, Narrow }
    Wording { Always, Auto }
    Unit { Second, Minute, Hour, Day, Week, Month, Quarter, Year }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Collation {
    sensitivity: Sensitivity,
    ignore_punctuation: bool,
    numeric: Option<bool>,
    case_first: Option<CaseFirst>,
}

pub fn collator(ctx: Ctx, locale: &Locale, asked: Collation) -> Checked<JsResult<Function>> {
    let mut preferences = CollatorPreferences::from(locale);
    if let Some(numeric) = asked.numeric {
        preferences.numeric_ordering =
            Some(if numeric { CollationNumericOrdering::True } else { CollationNumericOrdering::False });
    }
    if let Some(first) = asked.case_first {
        preferences.case_first = Some(match first {
            CaseFirst::Upper => CollationCaseFirst::Upper,
            CaseFirst::Lower => CollationCaseFirst::Lower,
            CaseFirst::False => CollationCaseFirst::False,
        });
    }
    let mut options = CollatorOptions::default();
    options.strength = Some(match asked.sensitivity {
        Sensitivity::Base | Sensitivity::Case => Strength::Primary,
        Sensitivity::Accent => Strength::Secondary,
        Sensitivity::Variant => Strength::Tertiary,
    });
    options.case_level = (asked.sensitivity == Sensitivity::Case).then_some(CaseLevel::On);
    options.alternate_handling = asked.ignore_punctuation.then_some(AlternateHandling::Shifted);
    let collator = Collator::try_new(preferences, options).map_err(text_of)?;
    Ok(Function::new(ctx, move |left: JsString, right: JsString| -> JsResult<i32> {
        Ok(collator.compare_utf8(left.to_cstring()?.as_bytes(), right.to_cstring()?.as_bytes()) as i32)
    }))
}

pub fn case_mapper(ctx: Ctx, locale: &Locale, _: IgnoredAny) -> Checked<JsResult<Function>> {
    let language = locale.id.clone();
    Ok(Function::new(ctx, move |text: String, upper: bool| match upper {
        true => CaseMapper::new().uppercase_to_string(&text, &language).into_owned(),
        false => CaseMapper::new().lowercase_to_string(&text, &language).into_owned(),
    }))
}

#[derive(Deserialize)]
pub struct Plurals {
    r#type: PluralType,
}

pub fn plural_rules(ctx: Ctx, locale: &Locale, asked: Plurals) -> Checked<JsResult<Function>> {
    let kind = if asked.r#type == PluralType::Ordinal { PluralRuleType::Ordinal } else { PluralRuleType::Cardinal };
    let rules = PluralRules::try_new(locale.into(), kind.into()).map_err(text_of)?;
    Ok(Function::new(ctx, move |number: f64| {
        decimal(number).map_or("other".into(), |number| format!("{:?}", rules.category_for(&number)).to_lowercase())
    }))
}

#[derive(Deserialize)]
pub struct Lists {
    r#type: ListType,
    style: Width,
}

pub fn list_format(ctx: Ctx, locale: &Locale, asked: Lists) -> Checked<JsResult<Function>> {
    let new = match asked.r#type {
        ListType::Conjunction => ListFormatter::try_new_and,
        ListType::Disjunction => ListFormatter::try_new_or,
        ListType::Unit => ListFormatter::try_new_unit,
    };
    let length = [ListLength::Wide, ListLength::Short, ListLength::Narrow][asked.style as usize];
    let formatter = new(locale.into(), ListFormatterOptions::default().with_length(length)).map_err(text_of)?;
    Ok(Function::new(ctx, move |items: Vec<String>| formatter.format_to_string(items.iter())))
}

#[derive(Deserialize)]
pub struct RelativeTimes {
    style: Width,
    numeric: Wording,
    unit: Unit,
}

pub fn relative_time_format(ctx: Ctx, locale: &Locale, asked: RelativeTimes) -> Checked<JsResult<Function>> {
    use RelativeTimeFormatter as F;
    let by_width = match asked.unit {
        Unit::Second => [F::try_new_long_second, F::try_new_short_second, F::try_new_narrow_second],
        Unit::Minute => [F::try_new_long_minute, F::try_new_short_minute, F::try_new_narrow_minute],
        Unit::Hour => [F::try_new_long_hour, F::try_new_short_hour, F::try_new_narrow_hour],
        Unit::Day => [F::try_new_long_day, F::try_new_short_day, F::try_new_narrow_day],
        Unit::Week => [F::try_new_long_week, F::try_new_short_week, F::try_new_narrow_week],
        Unit::Month => [F::try_new_long_month, F::try_new_short_month, F::try_new_narrow_month],
        Unit::Quarter => [F::try_new_long_quarter, F::try_new_short_quarter, F::try_new_narrow_quarter],
        Unit::Year => [F::try_new_long_year, F::try_new_short_year, F::try_new_narrow_year],
    };
    let numeric = if asked.numeric == Wording::Auto { Numeric::Auto } else { Numeric::Always };
    let options = RelativeTimeFormatterOptions::default().with_numeric(numeric);
    let formatter = by_width[asked.style as usize](locale.into(), options).map_err(text_of)?;
    Ok(Function::new(ctx, move |ctx: Ctx, number: f64| {
        or_throw(&ctx, decimal(number)).map(|number| formatter.format(number).to_string())
    }))
}

/// With the three fraction digits that `Intl` shows by default.
fn decimal(number: f64) -> Checked<Decimal> {
    let mut decimal =
        Decimal::try_from_f64(number, FloatPrecision::RoundTrip).map_err(|_| "The number is not finite")?;
    decimal.round(-3);
    decimal.absolute.trim_end();
    Ok(decimal)
}
