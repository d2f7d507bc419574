//! Text as terms. The text comes decomposed (NFKD) and in lower case, which JavaScript does at no cost in download.

/// A word, or a pair of characters of a script that has no spaces, as a hash that is never zero.
pub type Term = u32;

const EMPTY: u32 = 0x811c_9dc5;

enum Class {
    Gap,
    /// An accent or an invisible character, which people leave out when they type.
    Ignored,
    Letter,
    /// Of a script in which spaces do not end words. `is_word` if one such character can be a word by itself.
    Unspaced {
        is_word: bool,
    },
    /// Completes the unspaced character before it.
    Tail,
}

fn class_of(character: char) -> Class {
    match u32::from(character) {
        0x30..=0x39 | 0x61..=0x7a => Class::Letter,
        // Accents of Latin, Greek and Cyrillic; the vowels of Hebrew and Arabic; soft hyphens, joiners and variants.
        0x300..=0x36f | 0x591..=0x5bd | 0x5bf..=0x5c7 | 0x640 | 0x64b..=0x65f | 0x670 => Class::Ignored,
        0xad | 0x200c..=0x200f | 0xfe00..=0xfe0f => Class::Ignored,
        0x3005 => Class::Unspaced { is_word: false },
        // Punctuation, symbols and emoji.
        0..=0xbf | 0xd7 | 0xf7 | 0x5be | 0x60c | 0x61b | 0x61f | 0x6d4 | 0x964 | 0x965 | 0xf0b..=0xf14 => Class::Gap,
        0x104a | 0x104b | 0x1361..=0x1368 | 0x17d4..=0x17da | 0x2000..=0x2bff | 0x2e00..=0x303f | 0x30fb => Class::Gap,
        0xfeff | 0xfffd | 0x1f000..=0x1faff => Class::Gap,
        // Thai's marks, the rest of a Korean syllable, and the voicing of kana.
        0xe31 | 0xe34..=0xe3a | 0xe47..=0xe4e | 0x1160..=0x11ff | 0x3099 | 0x309a => Class::Tail,
        // Thai, Lao, Burmese, Khmer and kana.
        0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff => Class::Unspaced { is_word: false },
        // Korean, whose particles are joined to its words, and Han.
        0x1100..=0x115f | 0x3400..=0x9fff | 0x20000..=0x3ffff => Class::Unspaced { is_word: true },
        _ => Class::Letter,
    }
}

fn mix(hash: u32, value: u32) -> u32 {
    (hash ^ value).wrapping_mul(0x9e37_79b1).rotate_left(15)
}

/// Letters that do not decompose are spelt as on a keyboard that lacks them.
fn with_letter(hash: u32, letter: char) -> u32 {
    let (first, second) = match letter {
        'ß' => ('s', Some('s')),
        'æ' => ('a', Some('e')),
        'œ' => ('o', Some('e')),
        'ø' => ('o', None),
        'ł' => ('l', None),
        'đ' | 'ð' => ('d', None),
        'ı' => ('i', None),
        'ς' => ('σ', None),
        other => (other, None),
    };
    let hash = mix(hash, first.into());
    second.map_or(hash, |second| mix(hash, second.into()))
}

/// Adds the terms of `text`, in order.
pub fn add_terms(text: &str, terms: &mut Vec<Term>) {
    let mut word = None;
    let mut run: Vec<(u32, bool)> = Vec::new();
    for character in text.chars().chain([' ']) {
        let class = class_of(character);
        if matches!(class, Class::Gap | Class::Unspaced { .. })
            && let Some(hash) = word.take()
        {
            terms.push(Term::max(hash, 1));
        }
        if matches!(class, Class::Gap | Class::Letter) && !run.is_empty() {
            add_run(&run, terms);
            run.clear();
        }
        match class {
            Class::Letter => word = Some(with_letter(word.unwrap_or(EMPTY), character)),
            Class::Unspaced { is_word } => run.push((mix(EMPTY, character.into()), is_word)),
            Class::Tail => {
                if let Some((hash, _)) = run.last_mut() {
                    *hash = mix(*hash, character.into());
                }
            }
            Class::Gap | Class::Ignored => {}
        }
    }
}

/// With no dictionary to find the words, each pair of neighbours stands for one.
fn add_run(run: &[(u32, bool)], terms: &mut Vec<Term>) {
    let mut before = None;
    for &(hash, is_word) in run {
        if is_word || run.len() == 1 {
            terms.push(hash.max(1));
        }
        if let Some(before) = before.replace(hash) {
            terms.push(mix(mix(EMPTY, before), hash).max(1));
        }
    }
}
