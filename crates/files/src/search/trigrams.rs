//! Turns text and patterns into trigrams. Both sides ignore ASCII case, and a trigram is known only by a 16-bit hash,
//! so the index can name a blob that doesn't match, but never misses one that does.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

pub(super) type Trigram = u16;
pub(super) const TRIGRAMS: usize = 1 << Trigram::BITS;

/// The most spellings that a part of a pattern is expanded to.
const MAX_SPELLINGS: usize = 32;
/// More conditions than this rule out little more, and each costs a lookup.
const MAX_CONDITIONS: usize = 48;
const MAX_REPEATS: u32 = 3;

/// The last three bytes of a text.
#[derive(Default)]
pub(super) struct Window(u32);

impl Window {
    #[inline(always)]
    pub fn push(&mut self, byte: u8) -> Trigram {
        // Setting this bit folds ASCII case, along with a few pairs of punctuation marks.
        self.0 = self.0 << 8 | u32::from(byte | 0x20);
        ((self.0 & 0xFF_FFFF).wrapping_mul(0x9E37_79B1) >> 16) as Trigram
    }
}

/// What a blob must hold for a pattern to match in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Query {
    Has(Trigram),
    All(BTreeSet<Query>),
    Any(BTreeSet<Query>),
}

impl Query {
    pub const ANYTHING: Self = Self::All(BTreeSet::new());

    pub fn of(pattern: &Hir) -> Self {
        analyze(pattern).into_query()
    }

    pub fn add_trigrams_to(&self, trigrams: &mut BTreeSet<Trigram>) {
        match self {
            Self::Has(trigram) => _ = trigrams.insert(*trigram),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.add_trigrams_to(trigrams)),
        }
    }

    fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::All(parts.into_iter().filter(|part| *part != Self::ANYTHING).take(MAX_CONDITIONS).collect())
    }

    fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: BTreeSet<_> = parts.into_iter().collect();
        if parts.contains(&Self::ANYTHING) { Self::ANYTHING } else { Self::Any(parts) }
    }

    fn one_of(spellings: &Spellings) -> Self {
        Self::any(spellings.iter().map(|spelling| {
            let mut window = Window::default();
            let trigrams: Vec<_> = spelling.iter().map(|byte| window.push(*byte)).collect();
            Self::all(trigrams.into_iter().skip(2).map(Self::Has))
        }))
    }
}

type Spellings = BTreeSet<Vec<u8>>;

#[derive(Clone)]
enum Knowledge {
    /// Every match is one of these, in lower case.
    Exact(Spellings),
    Partial(Query),
}

impl Knowledge {
    const NONE: Self = Self::Partial(Query::ANYTHING);

    fn exact(spellings: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let spellings: Vec<_> = spellings.into_iter().take(2 * MAX_SPELLINGS + 1).collect();
        let lower: Spellings = spellings.iter().map(|spelling| spelling.to_ascii_lowercase()).collect();
        if lower.len() > MAX_SPELLINGS || spellings.len() > 2 * MAX_SPELLINGS { Self::NONE } else { Self::Exact(lower) }
    }

    fn into_query(self) -> Query {
        match self {
            Self::Exact(spellings) => Query::one_of(&spellings),
            Self::Partial(query) => query,
        }
    }
}

fn analyze(pattern: &Hir) -> Knowledge {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => Knowledge::exact([Vec::new()]),
        HirKind::Literal(literal) => Knowledge::exact([literal.0.to_vec()]),
        HirKind::Class(Class::Unicode(class)) => {
            Knowledge::exact(class.iter().flat_map(|range| range.start()..=range.end()).map(|c| c.to_string().into()))
        }
        HirKind::Class(Class::Bytes(class)) => {
            Knowledge::exact(class.iter().flat_map(|range| range.start()..=range.end()).map(|byte| vec![byte]))
        }
        HirKind::Capture(capture) => analyze(&capture.sub),
        HirKind::Concat(parts) => sequence(parts.iter().map(analyze)),
        HirKind::Alternation(parts) => choice(parts.iter().map(analyze).collect()),
        HirKind::Repetition(repetition) => match (repetition.min, repetition.max, analyze(&repetition.sub)) {
            (0, Some(1), once) => choice(vec![once, Knowledge::exact([Vec::new()])]),
            (0, ..) => Knowledge::NONE,
            (.., once @ Knowledge::Partial(_)) => once,
            (min, max, once) => {
                let open_ended = min > MAX_REPEATS || max != Some(min);
                sequence(
                    std::iter::repeat_n(once, min.min(MAX_REPEATS) as usize)
                        .chain(open_ended.then_some(Knowledge::NONE)),
                )
            }
        },
    }
}

fn choice(parts: Vec<Knowledge>) -> Knowledge {
    let exact = parts.iter().try_fold(Spellings::new(), |mut all, part| {
        let Knowledge::Exact(spellings) = part else { return None };
        all.extend(spellings.iter().cloned());
        (all.len() <= MAX_SPELLINGS).then_some(all)
    });
    exact.map_or_else(|| Knowledge::Partial(Query::any(parts.into_iter().map(Knowledge::into_query))), Knowledge::Exact)
}

fn sequence(parts: impl Iterator<Item = Knowledge>) -> Knowledge {
    let start = || Spellings::from([Vec::new()]);
    // The spellings of the parts since the last one that is only partly known.
    let mut run = start();
    let mut conditions = Vec::new();
    for part in parts {
        match part {
            Knowledge::Exact(next) => {
                if run.len() * next.len() > MAX_SPELLINGS {
                    conditions.push(Query::one_of(&run));
                    let tails: Spellings =
                        run.iter().map(|text| text[text.len().saturating_sub(2)..].to_vec()).collect();
                    run = if tails.len() * next.len() > MAX_SPELLINGS { start() } else { tails };
                }
                run = run.iter().flat_map(|head| next.iter().map(move |tail| [&head[..], tail].concat())).collect();
            }
            Knowledge::Partial(query) => {
                conditions.extend([Query::one_of(&std::mem::replace(&mut run, start())), query])
            }
        }
        // Nested repeats would otherwise grow without bound.
        if run.iter().any(|text| text.len() > 4 * MAX_CONDITIONS) {
            conditions.push(Query::one_of(&std::mem::replace(&mut run, start())));
        }
    }
    if conditions.is_empty() {
        return Knowledge::Exact(run);
    }
    conditions.push(Query::one_of(&run));
    Knowledge::Partial(Query::all(conditions))
}
