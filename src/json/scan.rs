//! Searching bytes eight at a time. Every reply and every history passes through these loops.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const TOP_BITS: u64 = ONES * 0x80;

/// Counts the bytes before the first quote, backslash or control character.
#[inline(always)]
pub(super) fn plain_run(bytes: &[u8]) -> usize {
    run(bytes, |word| below(word, 0x20) | equal(word, b'"') | equal(word, b'\\'))
}

/// Counts the bytes before the first line feed or carriage return.
pub fn line_length(bytes: &[u8]) -> usize {
    run(bytes, |word| equal(word, b'\n') | equal(word, b'\r'))
}

/// Counts the bytes before the first backslash.
pub(super) fn unescaped_run(bytes: &[u8]) -> usize {
    run(bytes, |word| equal(word, b'\\'))
}

/// Counts the bytes that both start with.
pub(super) fn common_run(one: &[u8], other: &[u8]) -> usize {
    let (mut length, most) = (0, one.len().min(other.len()));
    while length < most {
        let differing = first_word(one.get(length..).unwrap_or(&[])) ^ first_word(other.get(length..).unwrap_or(&[]));
        length += differing.trailing_zeros() as usize / 8;
        if differing != 0 {
            break;
        }
    }
    length.min(most)
}

/// The length of `text` in JavaScript.
pub fn utf16_len(text: &str) -> usize {
    let mut length = text.len();
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let word = first_word(rest);
        // A character has one byte that is not 10xxxxxx, and takes two units if that is 1111xxxx.
        length += (word & word << 1 & word << 2 & word << 3 & TOP_BITS).count_ones() as usize;
        length -= (word & !(word << 1) & TOP_BITS).count_ones() as usize;
        rest = rest.get(8..).unwrap_or(&[]);
    }
    length
}

/// Counts the bytes before the first one whose top bit `mark` sets.
#[inline(always)]
fn run(bytes: &[u8], mark: impl Fn(u64) -> u64) -> usize {
    let mut rest = bytes;
    while !rest.is_empty() {
        let marked = mark(first_word(rest));
        if marked != 0 {
            return bytes.len() - rest.len() + marked.trailing_zeros() as usize / 8;
        }
        rest = rest.get(8..).unwrap_or(&[]);
    }
    bytes.len()
}

/// The first eight bytes, made up with spaces if there are fewer.
#[inline(always)]
fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => padded(bytes),
    }
}

fn padded(mut bytes: &[u8]) -> u64 {
    let mut word = ONES * u64::from(b' ');
    while let [earlier @ .., last] = bytes {
        word = word << 8 | u64::from(*last);
        bytes = earlier;
    }
    word
}

/// Marks the first byte that is below `limit`, and perhaps later ones.
#[inline(always)]
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & TOP_BITS
}

#[inline(always)]
fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}
