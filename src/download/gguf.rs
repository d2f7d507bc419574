//! Reads a GGUF file's header as it goes by, to learn how long the file has to be.
//!
//! A header can have megabytes, so only the item that is being read is kept. One that is not understood proves nothing:
//! refusing it is left to llama.cpp.

#[cfg(test)]
mod tests;

const STRING: u32 = 8;
const ARRAY: u32 = 9;
/// The size of a value, by its type.
const VALUE_BYTES: [u8; 13] = [1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8];
/// Far more than any real item has.
const LARGEST_ITEM: u64 = 16 << 20;

#[derive(Debug, Default)]
pub struct GgufHeader {
    unread: Vec<u8>,
    read_bytes: u64,
    /// `None` until the start has been read.
    left: Option<Left>,
    alignment: Option<u32>,
    /// Where the last tensor ends, counted from the start of the first.
    data_bytes: u64,
    /// Set once there is no more to learn.
    least_bytes: Option<u64>,
}

/// How many items are still to come, in their order.
#[derive(Clone, Copy, Debug)]
struct Left {
    /// Of the array that is being read.
    strings: u64,
    entries: u64,
    tensors: u64,
}

enum Halt {
    NeedsMore,
    NotUnderstood,
}

impl GgufHeader {
    pub fn wants_more(&self) -> bool {
        self.least_bytes.is_none()
    }

    /// Whether a file of this size, all of which has been offered, lacks something that its header promises.
    pub fn is_cut_at(&self, bytes: u64) -> bool {
        self.least_bytes.is_none_or(|least| bytes < least)
    }

    /// Takes the file's next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        let unread = [&self.unread, bytes].concat();
        let mut rest = &unread[..];
        while self.wants_more() {
            let mut item = Cursor(rest);
            match self.read_item(&mut item) {
                Ok(()) => self.read_bytes += (rest.len() - item.0.len()) as u64,
                Err(Halt::NeedsMore) => return self.unread = rest.to_vec(),
                Err(Halt::NotUnderstood) => self.least_bytes = Some(0),
            }
            rest = item.0;
        }
        self.unread = Vec::new();
    }

    /// Changes nothing unless the whole item is there.
    fn read_item(&mut self, item: &mut Cursor) -> Result<(), Halt> {
        let Some(mut left) = self.left else {
            let (_magic, 2 | 3) = (item.u32()?, item.u32()?) else { return Err(Halt::NotUnderstood) };
            self.left = Some(Left { tensors: item.u64()?, entries: item.u64()?, strings: 0 });
            return Ok(());
        };
        if left.strings > 0 {
            item.string()?;
            left.strings -= 1;
        } else if left.entries > 0 {
            left.strings = self.read_entry(item)?;
            left.entries -= 1;
        } else if left.tensors > 0 {
            self.data_bytes = self.data_bytes.max(read_tensor(item)?);
            left.tensors -= 1;
        } else {
            let alignment = if self.data_bytes > 0 { self.alignment.unwrap_or(32) } else { 1 };
            let start = self.read_bytes.checked_next_multiple_of(alignment.into()).ok_or(Halt::NotUnderstood)?;
            self.least_bytes = Some(start.saturating_add(self.data_bytes));
        }
        self.left = Some(left);
        Ok(())
    }

    /// Gives the number of strings that follow.
    fn read_entry(&mut self, item: &mut Cursor) -> Result<u64, Halt> {
        let (key, kind) = (item.string()?, item.u32()?);
        let (kind, count) = if kind == ARRAY { (item.u32()?, item.u64()?) } else { (kind, 1) };
        if kind == STRING {
            return Ok(count);
        }
        let size = VALUE_BYTES.get(kind as usize).filter(|size| **size > 0).ok_or(Halt::NotUnderstood)?;
        let value = item.take(count.saturating_mul((*size).into()))?;
        if key == b"general.alignment" {
            self.alignment = Some(u32::from_le_bytes(value.try_into().or(Err(Halt::NotUnderstood))?));
        }
        Ok(0)
    }
}

/// Gives the offset of the tensor's end, or of its start if its type is unknown.
fn read_tensor(item: &mut Cursor) -> Result<u64, Halt> {
    let (_name, dimensions @ 0..=4) = (item.string()?, item.u32()?) else { return Err(Halt::NotUnderstood) };
    let weights = (0..dimensions).try_fold(1_u64, |weights, _| Ok(weights.saturating_mul(item.u64()?)))?;
    let (block_weights, block_bytes) = block_of(item.u32()?);
    Ok(item.u64()?.saturating_add((weights / block_weights).saturating_mul(block_bytes)))
}

/// How many weights take how many bytes, for the types that published models use.
fn block_of(ggml_type: u32) -> (u64, u64) {
    match ggml_type {
        0 => (1, 4),           // F32
        1 | 30 => (1, 2),      // F16, BF16
        2 | 20 => (32, 18),    // Q4_0, IQ4_NL
        3 => (32, 20),         // Q4_1
        6 => (32, 22),         // Q5_0
        7 => (32, 24),         // Q5_1
        8 => (32, 34),         // Q8_0
        10 => (256, 84),       // Q2_K
        11 | 21 => (256, 110), // Q3_K, IQ3_S
        12 => (256, 144),      // Q4_K
        13 => (256, 176),      // Q5_K
        14 => (256, 210),      // Q6_K
        23 => (256, 136),      // IQ4_XS
        _ => (1, 0),
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, bytes: u64) -> Result<&'a [u8], Halt> {
        if bytes > LARGEST_ITEM {
            return Err(Halt::NotUnderstood);
        }
        self.0.split_off(..bytes as usize).ok_or(Halt::NeedsMore)
    }

    fn number(&mut self, bytes: u64) -> Result<u64, Halt> {
        Ok(self.take(bytes)?.iter().rfold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    fn u32(&mut self) -> Result<u32, Halt> {
        Ok(self.number(4)? as u32)
    }

    fn u64(&mut self) -> Result<u64, Halt> {
        self.number(8)
    }

    fn string(&mut self) -> Result<&'a [u8], Halt> {
        let length = self.u64()?;
        self.take(length)
    }
}
