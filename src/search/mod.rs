//! Keyword search. JavaScript holds the index, which is each entry's terms followed by a zero.

mod words;

use words::{Term, add_terms};

const END: Term = 0;

/// BM25's usual constants: how soon repeats of a term stop counting, and how much an entry's length counts against it.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// The index of entries that each end with a NUL. Indexes can be cut after any zero, and joined.
pub fn index(entries: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for entry in entries.split_terminator('\0') {
        add_terms(entry, &mut terms);
        terms.push(END);
    }
    terms
}

/// Each entry's score by BM25, which is zero only if it has no term of the query.
pub fn score(index: &[Term], query: &str) -> Vec<f32> {
    let mut asked = Vec::new();
    add_terms(query, &mut asked);
    let wanted = Slots::of(&asked);

    let mut holders = vec![0.0f32; wanted.0.len()];
    let mut entries = 0.0;
    wanted.count_in(index, &mut |_, found| {
        entries += 1.0;
        for &(slot, _) in found {
            if let Some(count) = holders.get_mut(slot) {
                *count += 1.0;
            }
        }
    });
    let rarity: Vec<f32> = holders.iter().map(|held| ((entries + 1.0) / (held + 0.5)).ln()).collect();
    let usual_length = index.len() as f32 / entries;

    let mut scores = Vec::new();
    wanted.count_in(index, &mut |length, found| {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length as f32 / usual_length);
        let worth = |&(slot, count): &(usize, f32)| rarity.get(slot).unwrap_or(&0.0) * count / (count + damping);
        scores.push(found.iter().map(worth).sum::<f32>() * (SATURATION + 1.0));
    });
    scores
}

/// A name for a text that does not give the text away (FNV-1a).
pub fn fingerprint(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// The slots of the query's terms that an entry has, and how often it has each.
type Found = [(usize, f32)];

/// The query's terms in an open hash table, so that a long query costs no more for each term of the index.
struct Slots(Vec<Term>);

impl Slots {
    fn of(terms: &[Term]) -> Self {
        let mut slots = Self(vec![END; (terms.len() * 4 + 64).next_power_of_two()]);
        for &term in terms {
            let (slot, _) = slots.find(term);
            if let Some(place) = slots.0.get_mut(slot) {
                *place = term;
            }
        }
        slots
    }

    /// Where the term is or would go, and whether it is there.
    fn find(&self, term: Term) -> (usize, bool) {
        let mut slot = term as usize;
        loop {
            slot &= self.0.len() - 1;
            match self.0.get(slot) {
                Some(&held) if held == term => return (slot, true),
                Some(&END) | None => return (slot, false),
                Some(_) => slot += 1,
            }
        }
    }

    /// Shows `visit` each entry's length, and what it has of the query.
    fn count_in(&self, index: &[Term], visit: &mut dyn FnMut(usize, &Found)) {
        let mut found: Vec<(usize, f32)> = Vec::new();
        let mut length = 0;
        for &term in index {
            length += 1;
            if term == END {
                visit(length, &found);
                found.clear();
                length = 0;
            } else if let (slot, true) = self.find(term) {
                match found.iter_mut().find(|(known, _)| *known == slot) {
                    Some((_, count)) => *count += 1.0,
                    None => found.push((slot, 1.0)),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_bm25() {
        // Two entries of the usual length, one of which has the term once: ln(1 + 1.5 / 1.5).
        let scores = score(&index("green tea\0black coffee\0"), "tea tea");
        assert!(matches!(scores[..], [first, 0.0] if (first - 2f32.ln()).abs() < 1e-6), "{scores:?}");
    }

    #[test]
    fn an_entry_with_no_words_keeps_its_place() {
        assert!(matches!(score(&index("\0?!\0tea\0"), "tea")[..], [0.0, 0.0, last] if last > 0.0));
        assert!(score(&[], "tea").is_empty());
    }

    #[test]
    fn a_change_of_script_ends_a_word() {
        assert_eq!(index("rust言語2024"), index("rust 言語 2024"));
    }
}
