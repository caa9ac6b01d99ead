//! `Intl.NumberFormat`.
//!
//! ICU4X's currency and percent formatters choose their own digits. So the digits are rounded and formatted here, and
//! those formatters only supply the text around them.

use fixed_decimal::{Decimal, FloatPrecision, Sign, SignDisplay, SignedRoundingMode, UnsignedRoundingMode};
use icu::decimal::options::GroupingStrategy;
use icu::decimal::{CompactDecimalFormatter, DecimalFormatter};
use icu::locale::Locale;
use icu_experimental::dimension::currency::formatter::CurrencyFormatter;
use icu_experimental::dimension::currency::options::CurrencyUsage;
use icu_experimental::dimension::percent::formatter::PercentFormatter;
use rquickjs::Coerced;
use serde::Deserialize;

use super::{Checked, Ctx, Function, JsResult, Parts, Value, or_throw, text_of};

macro_rules! choices {
    ($($name:ident { $($choice:ident),* })*) => {$(
        #[derive(Clone, Copy, PartialEq, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub enum $name { $($choice),* }
    )*};
}
pub(super) use choices;

choices! {
    Style { Decimal, Percent, Currency }
    Notation { Standard, Compact, Scientific, Engineering }
    CompactDisplay { Short, Long }
    CurrencyDisplay { Symbol, NarrowSymbol, Code, Name }
    CurrencySign { Standard, Accounting }
    Signs { Auto, Never, Always, ExceptZero, Negative }
    Grouping { Auto, Always, Min2, Never }
    Rounding { HalfExpand, HalfEven, HalfTrunc, HalfCeil, HalfFloor, Expand, Trunc, Ceil, Floor }
    TrailingZeros { Auto, StripIfInteger }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    style: Style,
    notation: Notation,
    sign_display: Signs,
    grouping: Grouping,
    rounding_mode: Rounding,
    trailing_zero_display: TrailingZeros,
    compact_display: Option<CompactDisplay>,
    currency: Option<String>,
    currency_display: Option<CurrencyDisplay>,
    currency_sign: Option<CurrencySign>,
    minimum_integer_digits: u8,
    minimum_fraction_digits: Option<u8>,
    maximum_fraction_digits: Option<u8>,
    minimum_significant_digits: Option<u8>,
    maximum_significant_digits: Option<u8>,
}

#[derive(Clone, Copy)]
enum Precision {
    Fraction {
        least: i16,
        most: i16,
    },
    Significant {
        least: i16,
        most: i16,
    },
    /// Whole numbers, but at least two digits: 1.2K and 123K.
    Compact,
}

/// Formats a sample number with the sign, symbols and words that go around it.
type Template = Box<dyn Fn(&Decimal) -> String>;

struct Formatter {
    options: Options,
    precision: Precision,
    digits: DecimalFormatter,
    compact: Option<CompactDecimalFormatter>,
    template: Template,
}

/// The function takes a number, or the digits of a big one, and whether to answer in pieces.
pub fn formatter(ctx: Ctx, locale: &Locale, options: Options) -> Checked<JsResult<Function>> {
    let formatter = Formatter::new(locale, options)?;
    let precision = formatter.precision;
    let format = Function::new(ctx, move |ctx: Ctx, number: Value, in_pieces: bool| {
        let parts = match number.as_number() {
            Some(number) => formatter.float(number),
            None => Decimal::try_from_str(&number.get::<Coerced<String>>()?)
                .map_err(text_of)
                .and_then(|it| formatter.decimal(it)),
        };
        or_throw(&ctx, parts)?.into_js(&ctx, in_pieces)
    });
    Ok(format.and_then(|format| {
        if let Precision::Fraction { least, most } = precision {
            format.set("fractionDigits", vec![least, most])?;
        }
        Ok(format)
    }))
}

impl Formatter {
    fn new(locale: &Locale, options: Options) -> Checked<Self> {
        let grouping = match options.grouping {
            Grouping::Auto => GroupingStrategy::Auto,
            Grouping::Always => GroupingStrategy::Always,
            Grouping::Min2 => GroupingStrategy::Min2,
            Grouping::Never => GroupingStrategy::Never,
        };
        let compact = match (options.notation, options.compact_display) {
            (Notation::Compact, Some(CompactDisplay::Long)) => {
                Some(CompactDecimalFormatter::try_new_long(locale.into(), Default::default()))
            }
            (Notation::Compact, _) => Some(CompactDecimalFormatter::try_new_short(locale.into(), Default::default())),
            _ => None,
        };
        let template = template(locale, &options)?;
        Ok(Self {
            precision: precision(&options, &template)?,
            digits: DecimalFormatter::try_new(locale.into(), grouping.into()).map_err(text_of)?,
            compact: compact.transpose().map_err(text_of)?,
            template,
            options,
        })
    }

    fn float(&self, number: f64) -> Checked<Parts> {
        if let Ok(finite) = Decimal::try_from_f64(number, FloatPrecision::RoundTrip) {
            return self.decimal(finite);
        }
        let (label, text, like) =
            if number.is_nan() { ("nan", "NaN", 0) } else { ("infinity", "∞", 2 * number.signum() as i8) };
        Ok(self.surround(Decimal::from(like), |parts| parts.push(label, text)))
    }

    fn decimal(&self, mut number: Decimal) -> Checked<Parts> {
        if self.options.style == Style::Percent {
            number.absolute.multiply_pow10(2);
        }
        // Rounding can carry into the next power of ten, as 999,999 does into 1M.
        let scaled = |exponent: i16| {
            let mut scaled = number.clone();
            scaled.absolute.multiply_pow10(-exponent);
            self.round(scaled)
        };
        let first = self.exponent(number.absolute.nonzero_magnitude_start());
        let exponent = self.exponent(scaled(first).absolute.nonzero_magnitude_start() + first);
        let shown = scaled(exponent);
        let unsigned = shown.clone().with_sign(Sign::None);
        let compact = self.compact.as_ref().map(|compact| {
            compact.format_with_exponent(&unsigned, exponent as u8).map(|text| text.to_string()).map_err(text_of)
        });
        let compact = compact.transpose()?;
        Ok(self.surround(shown, |parts| {
            let (before, after) = compact.as_deref().map_or(Some(("", "")), around_digits).unwrap_or_else(|| {
                // Some languages have a word for the whole number, such as "mille".
                (compact.as_deref().unwrap_or_default(), "")
            });
            push_affix(parts, before, "compact");
            if compact.as_deref() != Some(before) {
                parts.pieces.extend(Parts::of(&self.digits.format(&unsigned)).pieces);
            }
            push_affix(parts, after, "compact");
            if matches!(self.options.notation, Notation::Scientific | Notation::Engineering) {
                parts.push("exponentSeparator", "E");
                parts.push("exponentMinusSign", if exponent < 0 { "-" } else { "" });
                parts.push("exponentInteger", &self.digits.format_to_string(&exponent.abs().into()));
            }
        }))
    }

    fn exponent(&self, magnitude: i16) -> i16 {
        match (&self.compact, self.options.notation) {
            (Some(compact), _) => compact.compact_exponent_for_magnitude(magnitude).into(),
            (_, Notation::Scientific) => magnitude,
            (_, Notation::Engineering) => magnitude.div_euclid(3) * 3,
            _ => 0,
        }
    }

    fn round(&self, mut number: Decimal) -> Decimal {
        let magnitude = |number: &Decimal| number.absolute.nonzero_magnitude_start();
        let last_kept = match self.precision {
            Precision::Fraction { most, .. } => -most,
            Precision::Significant { most, .. } => magnitude(&number) + 1 - most,
            Precision::Compact => (magnitude(&number) - 1).min(0),
        };
        number.round_with_mode(last_kept, self.options.rounding_mode.into());
        number.absolute.trim_end();
        let is_whole = number.absolute.nonzero_magnitude_end() >= 0;
        let last_shown = match self.precision {
            _ if is_whole && self.options.trailing_zero_display == TrailingZeros::StripIfInteger => 0,
            Precision::Fraction { least, .. } => -least,
            Precision::Significant { least, .. } => magnitude(&number) + 1 - least,
            Precision::Compact => 0,
        };
        number.absolute.pad_end(last_shown);
        number.absolute.trim_start();
        number.absolute.pad_start(self.options.minimum_integer_digits.into());
        number
    }

    fn surround(&self, like: Decimal, push_digits: impl FnOnce(&mut Parts)) -> Parts {
        let sample = (self.template)(&like.with_sign_display(match self.options.sign_display {
            Signs::Auto => SignDisplay::Auto,
            Signs::Never => SignDisplay::Never,
            Signs::Always => SignDisplay::Always,
            Signs::ExceptZero => SignDisplay::ExceptZero,
            Signs::Negative => SignDisplay::Negative,
        }));
        let (before, after) = around_digits(&sample).unwrap_or_default();
        let label = if self.options.style == Style::Percent { "percentSign" } else { "currency" };
        let mut parts = Parts::default();
        push_affix(&mut parts, before, label);
        push_digits(&mut parts);
        push_affix(&mut parts, after, label);
        parts
    }
}

fn template(locale: &Locale, options: &Options) -> Checked<Template> {
    Ok(match options.style {
        Style::Decimal => {
            let formatter = DecimalFormatter::try_new(locale.into(), Default::default()).map_err(text_of)?;
            Box::new(move |number| formatter.format_to_string(number))
        }
        Style::Percent => {
            let formatter = PercentFormatter::try_new(locale.into(), Default::default()).map_err(text_of)?;
            Box::new(move |number| formatter.format(number).to_string())
        }
        Style::Currency => {
            let code = options.currency.as_deref().unwrap_or_default();
            let currency = code.to_ascii_lowercase().parse().map_err(|_| format!("Invalid currency code: {code}"))?;
            let usage = match options.currency_sign {
                Some(CurrencySign::Accounting) => CurrencyUsage::Accounting.into(),
                _ => CurrencyUsage::Standard.into(),
            };
            let formatter = match options.currency_display.unwrap_or(CurrencyDisplay::Symbol) {
                CurrencyDisplay::Symbol => CurrencyFormatter::try_new_symbol(locale.into(), currency, usage),
                CurrencyDisplay::NarrowSymbol => {
                    CurrencyFormatter::try_new_symbol_narrow(locale.into(), currency, usage)
                }
                CurrencyDisplay::Code => CurrencyFormatter::try_new_code(locale.into(), currency, usage),
                CurrencyDisplay::Name => CurrencyFormatter::try_new_name(locale.into(), currency),
            };
            let formatter = formatter.map_err(text_of)?;
            Box::new(move |number| formatter.format_fixed_decimal(number).to_string())
        }
    })
}

fn precision(options: &Options, template: &Template) -> Checked<Precision> {
    let pair = |least: Option<u8>, most: Option<u8>| (least.map(i16::from), most.map(i16::from));
    let significant = pair(options.minimum_significant_digits, options.maximum_significant_digits);
    if significant != (None, None) {
        let (least, most) = (significant.0.unwrap_or(1), significant.1.unwrap_or(21));
        let is_valid = 1 <= least && least <= most && most <= 21;
        return is_valid
            .then_some(Precision::Significant { least, most })
            .ok_or("Significant digits are out of range".into());
    }
    let (usual_least, usual_most) = match options.style {
        Style::Decimal => (0, 3),
        Style::Percent => (0, 0),
        Style::Currency => {
            let digits = template(&Decimal::from(1)).chars().filter(|it| it.is_numeric()).count() as i16 - 1;
            (digits, digits)
        }
    };
    let (least, most) = match pair(options.minimum_fraction_digits, options.maximum_fraction_digits) {
        (None, None) if options.notation == Notation::Compact => return Ok(Precision::Compact),
        (None, None) => (usual_least, usual_most),
        (Some(least), None) => (least, usual_most.max(least)),
        (None, Some(most)) => (usual_least.min(most), most),
        (Some(least), Some(most)) => (least, most),
    };
    let is_valid = least <= most && most <= 100;
    is_valid.then_some(Precision::Fraction { least, most }).ok_or("Fraction digits are out of range".into())
}

fn around_digits(text: &str) -> Option<(&str, &str)> {
    let (before, _) = text.split_once(char::is_numeric)?;
    let (_, after) = text.rsplit_once(char::is_numeric)?;
    Some((before, after))
}

/// Labels signs and the spacing at either end. What is left gets `label`.
fn push_affix(parts: &mut Parts, affix: &str, label: &'static str) {
    let punctuation = |character: char| match character {
        '-' | '−' => Some("minusSign"),
        '+' => Some("plusSign"),
        '(' | ')' | '\u{200e}' | '\u{200f}' | '\u{61c}' => Some("literal"),
        _ => character.is_whitespace().then_some("literal"),
    };
    let start = affix.find(|it| punctuation(it).is_none()).unwrap_or(affix.len());
    let end = affix.trim_end_matches(|it| punctuation(it).is_some()).len();
    for (index, character) in affix.char_indices() {
        let own = punctuation(character).filter(|_| !(start..end).contains(&index));
        parts.push(own.unwrap_or(label), character.encode_utf8(&mut [0; 4]));
    }
}

impl From<Rounding> for SignedRoundingMode {
    fn from(rounding: Rounding) -> Self {
        match rounding {
            Rounding::HalfExpand => Self::Unsigned(UnsignedRoundingMode::HalfExpand),
            Rounding::HalfEven => Self::Unsigned(UnsignedRoundingMode::HalfEven),
            Rounding::HalfTrunc => Self::Unsigned(UnsignedRoundingMode::HalfTrunc),
            Rounding::Expand => Self::Unsigned(UnsignedRoundingMode::Expand),
            Rounding::Trunc => Self::Unsigned(UnsignedRoundingMode::Trunc),
            Rounding::HalfCeil => Self::HalfCeil,
            Rounding::HalfFloor => Self::HalfFloor,
            Rounding::Ceil => Self::Ceil,
            Rounding::Floor => Self::Floor,
        }
    }
}
