//! AWS's binary event stream.
//!
//! A frame is its length and its headers' length (big-endian `u32`s), a CRC-32 of those, typed headers, a payload, and
//! a CRC-32 of all before it.

#[cfg(test)]
mod tests;

use super::WireError;

const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;

/// A frame's payload, and the headers that say what it is.
#[derive(Debug, Default, PartialEq)]
pub struct Frame<'a> {
    /// `event`, `exception` or `error`.
    pub message_type: &'a [u8],
    /// The event's type, the exception's type or the error's code.
    pub name: &'a [u8],
    /// An error has this in place of a payload.
    pub error_message: &'a [u8],
    pub payload: &'a [u8],
}

pub struct Decoder {
    max_frame_bytes: usize,
    frame: Vec<u8>,
    /// Known once the prelude has arrived and been checked.
    frame_length: Option<usize>,
    checksum: Crc32,
}

impl Decoder {
    pub fn new(max_frame_bytes: usize) -> Decoder {
        Decoder { max_frame_bytes, frame: Vec::new(), frame_length: None, checksum: Crc32::new() }
    }

    /// Takes bytes off the front of `input` until a frame is whole or `input` is empty.
    pub fn next(&mut self, input: &mut &[u8]) -> Result<Option<Frame<'_>>, WireError> {
        if self.frame_length == Some(self.frame.len()) {
            self.frame.clear();
            self.frame_length = None;
        }
        if self.frame_length.is_none() && self.fill(PRELUDE_BYTES, input) {
            self.frame_length = Some(self.check_prelude()?);
        }
        if !self.frame_length.is_some_and(|length| self.fill(length, input)) {
            return Ok(None);
        }
        let checked = self.checked().ok_or(WireError::Corrupt("a frame's checksum is wrong"))?;
        parse(checked).map(Some).ok_or(WireError::Corrupt("a frame's headers are malformed"))
    }

    /// Whether a frame has begun and not ended.
    pub fn is_mid_frame(&self) -> bool {
        !self.frame.is_empty() && self.frame_length != Some(self.frame.len())
    }

    fn fill(&mut self, length: usize, input: &mut &[u8]) -> bool {
        let wanted = length.saturating_sub(self.frame.len()).min(input.len());
        self.frame.extend_from_slice(input.split_off(..wanted).unwrap_or_default());
        self.frame.len() == length
    }

    /// The bytes so far less their last four, if those are their checksum.
    fn checked(&self) -> Option<&[u8]> {
        let (bytes, checksum) = self.frame.split_last_chunk()?;
        (self.checksum.of(bytes) == u32::from_be_bytes(*checksum)).then_some(bytes)
    }

    fn check_prelude(&self) -> Result<usize, WireError> {
        // Checked before it is believed: a damaged length would have us wait for bytes that never come.
        let length = self.checked().and_then(|mut prelude| take_length::<4>(&mut prelude));
        match length.ok_or(WireError::Corrupt("the checksum of a frame's prelude is wrong"))? {
            length if length < PRELUDE_BYTES + CHECKSUM_BYTES => Err(WireError::Corrupt("a frame is too short")),
            length if length > self.max_frame_bytes => Err(WireError::TooLarge),
            length => Ok(length),
        }
    }
}

fn parse(bytes: &[u8]) -> Option<Frame<'_>> {
    let headers_length = take_length::<4>(&mut bytes.get(4..)?)?;
    let (mut headers, payload) = bytes.get(PRELUDE_BYTES..)?.split_at_checked(headers_length)?;
    let mut frame = Frame { payload, ..Frame::default() };
    while let Some(name_length) = take_length::<1>(&mut headers) {
        let name = headers.split_off(..name_length)?;
        let value_length = match headers.split_off_first()? {
            0 | 1 => 0,                               // true, false
            2 => 1,                                   // byte
            3 => 2,                                   // short
            4 => 4,                                   // integer
            5 | 8 => 8,                               // long, timestamp
            6 | 7 => take_length::<2>(&mut headers)?, // bytes, string
            9 => 16,                                  // UUID
            _ => return None,
        };
        let value = headers.split_off(..value_length)?;
        match name {
            b":message-type" => frame.message_type = value,
            b":event-type" | b":exception-type" | b":error-code" => frame.name = value,
            b":error-message" => frame.error_message = value,
            _ => {}
        }
    }
    Some(frame)
}

fn take_length<const BYTES: usize>(input: &mut &[u8]) -> Option<usize> {
    Some(input.split_off(..BYTES)?.iter().fold(0, |length, byte| length << 8 | usize::from(*byte)))
}

/// CRC-32, four bytes a step. Its tables are computed, because as data they would not compress.
struct Crc32(Box<[[u32; 256]; 4]>);

#[expect(clippy::indexing_slicing, reason = "a byte cannot be out of range for a table of 256")]
impl Crc32 {
    fn new() -> Crc32 {
        let mut tables = Box::new([[0; 256]; 4]);
        for byte in 0..256 {
            let mut crc = byte as u32;
            for table in tables.iter_mut() {
                crc = (0..8).fold(crc, |crc, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1)));
                table[byte] = crc;
            }
        }
        Crc32(tables)
    }

    fn of(&self, bytes: &[u8]) -> u32 {
        let [first, second, third, fourth] = &*self.0;
        let (words, tail) = bytes.as_chunks::<4>();
        let mut crc = !0;
        for word in words {
            let [a, b, c, d] = (crc ^ u32::from_le_bytes(*word)).to_le_bytes();
            crc = fourth[usize::from(a)] ^ third[usize::from(b)] ^ second[usize::from(c)] ^ first[usize::from(d)];
        }
        !tail.iter().fold(crc, |crc, byte| (crc >> 8) ^ first[usize::from(crc as u8 ^ byte)])
    }
}

/// Builds a frame with string headers, for tests.
#[cfg(test)]
pub fn encode(headers: &[(&str, &str)], payload: &[u8]) -> Vec<u8> {
    let mut block = Vec::new();
    for (name, value) in headers {
        let value_length = (value.len() as u16).to_be_bytes();
        block.extend([&[name.len() as u8], name.as_bytes(), &[7], &value_length, value.as_bytes()].concat());
    }
    let crc = Crc32::new();
    let length = PRELUDE_BYTES + block.len() + payload.len() + CHECKSUM_BYTES;
    let mut frame = [(length as u32).to_be_bytes(), (block.len() as u32).to_be_bytes()].concat();
    frame.extend(crc.of(&frame).to_be_bytes());
    frame.extend([&block, payload].concat());
    frame.extend(crc.of(&frame).to_be_bytes());
    frame
}
