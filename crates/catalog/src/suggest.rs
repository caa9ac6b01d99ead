//! Guesses which name was meant.

const LONGEST_NAME: usize = 200;

/// The candidate that `wrong` most likely stands for: another letter case or separator, a slip of a few letters,
/// or a longer or shorter form (`readFile` for `read`). `None` if nothing is close.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = letters(wrong);
    let scored = candidates.into_iter().filter_map(|candidate| {
        let right = letters(candidate);
        let distance = strsim::damerau_levenshtein(&wrong, &right);
        let is_slip = distance <= wrong.len().max(right.len()) / 4;
        let (short, long) = if wrong.len() < right.len() { (&wrong, &right) } else { (&right, &wrong) };
        let is_part = short.len() >= 3 && (long.starts_with(short) || long.ends_with(short));
        (is_slip || is_part).then_some(((!is_slip, distance), candidate))
    });
    scored.min_by_key(|&(score, _)| score).map(|(_, candidate)| candidate)
}

fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).take(LONGEST_NAME).collect()
}
