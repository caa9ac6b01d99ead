//! Cuts text to what the model is shown.

pub(super) const MAX_LINES: usize = 2000;
pub(super) const MAX_BYTES: usize = 50 << 10;

/// The whole lines that fit, or the start of the first one if none does.
pub(super) fn head(text: &str) -> &str {
    let ends = text.split_inclusive('\n').take(MAX_LINES).scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    &text[..ends.take_while(|end| *end <= MAX_BYTES).last().unwrap_or_else(|| text.floor_char_boundary(MAX_BYTES))]
}

/// The text, or its head with a note on how to get the rest.
pub(super) fn cut(text: &str, advice: &str) -> String {
    match head(text) {
        shown if shown.len() == text.len() => shown.into(),
        shown => format!("{shown}\n[Cut after {} of {} lines. {advice}]", shown.lines().count(), text.lines().count()),
    }
}
