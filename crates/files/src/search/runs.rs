//! Speeds up patterns that have no literal for the index or the regex engine to look for.
//!
//! A match of `[A-Z]{14}\d{3}` is a run of at least 17 bytes that the pattern can consume. Looking for such a run from
//! its far end steps over most of the text, and only the lines that have one go to the regex engine.

use grep_matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures, NoError};
use grep_regex::RegexMatcher;

/// Shorter runs, or runs of nearly any character, are on so many lines that the engine alone is faster.
const MIN_LENGTH: usize = 8;
const MIN_ASCII_EXCLUDED: usize = 48;

struct Run {
    length: usize,
    allowed: [bool; 256],
}

impl Run {
    /// Where the first run starts. No byte is looked at twice.
    fn find(&self, text: &[u8]) -> Option<usize> {
        let (mut start, mut checked) = (0, 0);
        loop {
            let end = start + self.length;
            match text.get(checked..end)?.iter().rposition(|byte| !self.allowed[usize::from(*byte)]) {
                Some(at) => (start, checked) = (checked + at + 1, end),
                None => return Some(start),
            }
        }
    }
}

pub(super) struct RunMatcher {
    regex: RegexMatcher,
    run: Option<Run>,
}

impl RunMatcher {
    /// No match is shorter than `length` bytes. With 0, this is just the regex.
    pub fn new(regex: RegexMatcher, length: usize) -> Self {
        let is_allowed =
            |byte: u8| byte != b'\n' && regex.non_matching_bytes().is_none_or(|never| !never.contains(byte));
        let is_rare = length >= MIN_LENGTH && (0..128).filter(|byte| !is_allowed(*byte)).count() >= MIN_ASCII_EXCLUDED;
        let run = is_rare.then(|| Run { length, allowed: std::array::from_fn(|byte| is_allowed(byte as u8)) });
        Self { regex, run }
    }
}

impl Matcher for RunMatcher {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        self.regex.find_at(text, at)
    }

    fn shortest_match_at(&self, text: &[u8], at: usize) -> Result<Option<usize>, NoError> {
        self.regex.shortest_match_at(text, at)
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    fn non_matching_bytes(&self) -> Option<&grep_matcher::ByteSet> {
        self.regex.non_matching_bytes()
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.regex.line_terminator()
    }

    fn find_candidate_line(&self, text: &[u8]) -> Result<Option<LineMatchKind>, NoError> {
        match &self.run {
            Some(run) => Ok(run.find(text).map(LineMatchKind::Candidate)),
            None => self.regex.find_candidate_line(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use grep_searcher::{Searcher, sinks::Bytes};
    use proptest::prelude::*;

    use super::*;

    fn matching_lines(matcher: impl Matcher, text: &str) -> Vec<u64> {
        let mut lines = Vec::new();
        let sink = Bytes(|line, _| {
            lines.push(line);
            Ok(true)
        });
        Searcher::new().search_slice(matcher, text.as_bytes(), sink).unwrap();
        lines
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(150))]

        #[test]
        fn skipping_loses_no_match(
            pattern in prop::sample::select(&["[a-z]{8}", "(?m)^[aé]{8,}$", "(?i)[j-l]{4}[a-z]{4}", "[a-z]{4} +[a-z]{3}"][..]),
            pieces in prop::collection::vec(prop::sample::select(&["aaaa", "a", "é", "kkk", "\u{212A}", " ", "-", "\n"][..]), 0..120),
        ) {
            let (regex, text) = (RegexMatcher::new_line_matcher(pattern).unwrap(), pieces.concat());
            let length = regex_syntax::parse(pattern).unwrap().properties().minimum_len().unwrap();
            let skipping = RunMatcher::new(regex.clone(), length);
            prop_assert!(skipping.run.is_some());
            prop_assert_eq!(matching_lines(skipping, &text), matching_lines(regex, &text));
        }
    }
}
