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
#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// At most half are taken. A free one has the number zero.
    slots: Vec<(Digest, usize)>,
    taken: usize,
}

impl Tally {
    pub fn get(&self, digest: Digest) -> usize {
        self.slots.get(self.slot_of(digest)).map_or(0, |(_, count)| *count)
    }

    /// Adds to a digest's number, and gives what it was before.
    pub fn add(&mut self, digest: Digest, amount: usize) -> usize {
        if self.taken * 2 >= self.slots.len() {
            self.grow();
        }
        let index = self.slot_of(digest);
        let Some(slot) = self.slots.get_mut(index) else { return 0 };
        let (_, before) = std::mem::replace(slot, (digest, slot.1 + amount));
        self.taken += usize::from(before == 0);
        before
    }

    fn grow(&mut self) {
        let larger = Tally { slots: vec![(Digest(0), 0); self.taken * 4 + 8], taken: 0 };
        for (digest, count) in std::mem::replace(self, larger).slots {
            if count > 0 {
                self.add(digest, count);
            }
        }
    }

    /// The slot that has the digest, or the free one that would.
    fn slot_of(&self, digest: Digest) -> usize {
        // FNV's last bytes reach few of its bits.
        let mut index = (digest.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % self.slots.len().max(1);
        while self.slots.get(index).is_some_and(|(known, count)| *count > 0 && *known != digest) {
            index = (index + 1) % self.slots.len();
        }
        index
    }
}

/// A set of fingerprints, which can be as large as the history.
pub(crate) struct Fingerprints(Tally);

impl Fingerprints {
    pub fn of(list: &[Json]) -> Fingerprints {
        let mut tally = Tally::default();
        for fingerprint in list {
            tally.add(Digest::of(fingerprint.tag()), 1);
        }
        Fingerprints(tally)
    }

    pub fn contains(&self, fingerprint: &Json) -> bool {
        self.0.get(Digest::of(fingerprint.tag())) > 0
    }
}
