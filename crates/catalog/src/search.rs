//! Ranks methods by a few words. Rare words count for more, and so do words in a method's name.

use std::collections::{BTreeSet, HashMap};

use crate::MethodInfo;

const MAX_QUERY_TERMS: usize = 64;
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "be", "by", "can", "do", "for", "from", "how", "i", "in", "is", "it", "its", "me",
    "my", "of", "on", "or", "s", "that", "the", "this", "to", "with",
];

#[derive(Default)]
pub(crate) struct Index {
    /// For each term, the methods that have it, and how prominently.
    postings: HashMap<String, Vec<(usize, f32)>>,
    methods: usize,
}

impl Index {
    pub fn add(&mut self, position: usize, method: &MethodInfo) {
        // A word says more about `read` than about `list_deploy_versions`.
        let name_weight = 3.0 + 2.0 / terms(&method.name).count().max(1) as f32;
        let fields = [
            (&*method.description, 1.0),
            (method.summary(), 2.0),
            (&method.keywords, 3.0),
            (&method.name, name_weight),
        ];
        let weights: HashMap<String, f32> =
            fields.into_iter().flat_map(|(text, weight)| terms(text).map(move |term| (term, weight))).collect();
        for (term, weight) in weights {
            self.postings.entry(term).or_default().push((position, weight));
        }
        self.methods += 1;
    }

    /// The positions of the methods that match at all, best first. With no words to go by, that is all of them.
    pub fn search(&self, query: &str) -> Vec<usize> {
        let query: BTreeSet<String> = terms(query).take(MAX_QUERY_TERMS).collect();
        if query.is_empty() {
            return (0..self.methods).collect();
        }
        let mut scores = vec![0.0; self.methods];
        for postings in query.iter().filter_map(|term| self.postings.get(term)) {
            let rarity = (1.0 + self.methods as f32 / postings.len() as f32).ln();
            postings.iter().for_each(|&(position, weight)| scores[position] += rarity * weight);
        }
        let mut ranked: Vec<usize> = (0..self.methods).filter(|&position| scores[position] > 0.0).collect();
        ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        ranked
    }
}

/// The stems of the words in prose, `snake_case` or `camelCase`.
fn terms(text: &str) -> impl Iterator<Item = String> {
    let mut spaced = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    let words =
        spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !STOP_WORDS.contains(word));
    let stemmer = rust_stemmers::Stemmer::create(rust_stemmers::Algorithm::English);
    words.map(|word| stemmer.stem(word).into_owned()).collect::<Vec<_>>().into_iter()
}
