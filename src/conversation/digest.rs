//! Hashes that are the same on every machine and in every release, since they are stored and sent.

use crate::json::{Json, Text};

/// FNV-1a over a list of strings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Digest(u64);

impl Digest {
    /// The length of [`Digest::text`].
    pub const LENGTH: usize = 9;

    pub fn of(text: &str) -> Digest {
        Digest(0xcbf2_9ce4_8422_2325).and(text)
    }

    pub fn and(self, text: &str) -> Digest {
        // No UTF-8 has this byte, so it keeps "ab", "c" apart from "a", "bc".
        self.absorb(text.as_bytes()).absorb(&[0xff])
    }

    pub fn nth(self, ordinal: usize) -> Digest {
        self.absorb(&(ordinal as u64).to_le_bytes())
    }

    /// Letters and digits only.
    pub fn text(self) -> Text {
        const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        let digit = |place: usize| DIGITS.get((self.0 / 62u64.pow(place as u32) % 62) as usize);
        (0..Digest::LENGTH).filter_map(digit).map(|&digit| char::from(digit)).collect::<String>().into()
    }

    fn absorb(self, bytes: &[u8]) -> Digest {
        Digest(bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }
}

/// A number for each digest, zero at first. `HashMap` would cost several kilobytes of download.
pub(crate) struct Tally(Vec<Vec<(Digest, usize)>>);

impl Tally {
    /// Stays quick while the number of digests is within a small multiple of `expected`.
    pub fn new(expected: usize) -> Tally {
        Tally(vec![Vec::new(); expected + 1])
    }

    pub fn get(&self, digest: Digest) -> usize {
        let bucket = self.0.get(self.bucket_of(digest));
        bucket.into_iter().flatten().find(|(known, _)| *known == digest).map_or(0, |(_, count)| *count)
    }

    /// Adds to a digest's number, and gives what it was before.
    pub fn add(&mut self, digest: Digest, amount: usize) -> usize {
        let index = self.bucket_of(digest);
        let Some(bucket) = self.0.get_mut(index) else { return 0 };
        if let Some((_, count)) = bucket.iter_mut().find(|(known, _)| *known == digest) {
            return std::mem::replace(count, *count + amount);
        }
        bucket.push((digest, amount));
        0
    }

    fn bucket_of(&self, digest: Digest) -> usize {
        // The low bits of FNV are poorly mixed.
        (digest.0 >> 32) as usize % self.0.len()
    }
}

/// A set of fingerprints, which can be as large as the history.
pub(crate) struct Fingerprints(Tally);

impl Fingerprints {
    pub fn of(list: &[Json]) -> Fingerprints {
        let mut tally = Tally::new(list.len());
        for fingerprint in list {
            tally.add(Digest::of(fingerprint.tag()), 1);
        }
        Fingerprints(tally)
    }

    pub fn contains(&self, fingerprint: &Json) -> bool {
        self.0.get(Digest::of(fingerprint.tag())) > 0
    }
}
