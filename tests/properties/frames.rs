//! AWS event-stream frames with good checksums, since a random change would otherwise never get past them.

use belay::wire::WireError;
use belay::wire::event_stream::Decoder;

use super::{seeded_by, split};

const MAX_FRAME_BYTES: usize = 1024;

/// Makes a frame of each line, written as `<message type> <name> <payload>`.
pub fn from_lines(text: &[u8]) -> Vec<u8> {
    let frames = text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).map(|line| {
        let mut fields = line.splitn(3, |byte| *byte == b' ');
        let [kind, name, payload] = [(); 3].map(|()| fields.next().unwrap_or_default());
        let key = if kind == b"event" { ":event-type" } else { ":exception-type" };
        frame(&[header(":message-type", kind), header(key, name)].concat(), payload)
    });
    frames.collect::<Vec<_>>().concat()
}

fn header(name: &str, value: &[u8]) -> Vec<u8> {
    [&[name.len() as u8], name.as_bytes(), &[7], &(value.len() as u16).to_be_bytes(), value].concat()
}

fn frame(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let lengths = [16 + headers.len() + payload.len(), headers.len()].map(|length| (length as u32).to_be_bytes());
    sealed(&[lengths.as_flattened(), &[0; 4], headers, payload, &[0; 4]].concat())
}

/// Corrects both checksums of each frame, and leaves its lengths and headers as wrong as they are.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    let seal = |part: &mut [u8]| {
        let (checked, checksum) = part.split_last_chunk_mut().unwrap();
        *checksum = crc32(checked).to_be_bytes();
    };
    let mut bytes = bytes.to_vec();
    let mut rest = &mut bytes[..];
    while rest.len() >= 12 {
        seal(&mut rest[..12]);
        let length = length_at(rest, 0);
        let Some(frame) = rest.split_off_mut(..length).filter(|_| length >= 16) else { break };
        seal(frame);
    }
    bytes
}

/// A bit at a time, and so nothing like the decoder's own.
pub fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ (0xedb8_8320 & (crc & 1).wrapping_neg());
    !bytes.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), step))
}

fn length_at(frame: &[u8], at: usize) -> usize {
    u32::from_be_bytes(frame[at..at + 4].try_into().unwrap()) as usize
}

/// Each frame's type, name, error message and payload; then the error, or whether a frame was left unfinished.
type Decoded = (Vec<[Vec<u8>; 4]>, Result<bool, WireError>);

fn decode(pieces: &[&[u8]]) -> Decoded {
    let mut decoder = Decoder::new(MAX_FRAME_BYTES);
    let mut frames = Vec::new();
    for mut piece in pieces.iter().copied() {
        while !piece.is_empty() {
            match decoder.next(&mut piece) {
                Ok(Some(it)) => frames.push([it.message_type, it.name, it.error_message, it.payload].map(Vec::from)),
                Ok(None) => {}
                Err(error) => return (frames, Err(error)),
            }
        }
    }
    (frames, Ok(decoder.is_mid_frame()))
}

/// Checks the decoder on the input as it is, and with its checksums corrected. Gives the number of frames read.
pub fn check_decoder(input: &[u8]) -> usize {
    check_frames(input) + check_frames(&sealed(input))
}

fn check_frames(mut bytes: &[u8]) -> usize {
    let whole = decode(&[bytes]);
    assert_eq!(decode(&split(bytes, &mut seeded_by(bytes))), whole, "the split changed what was read");

    let (frames, ending) = whole;
    for [.., payload] in &frames {
        let frame = bytes.split_off(..length_at(bytes, 0)).unwrap();
        assert!(frame.len() <= MAX_FRAME_BYTES, "a frame past the limit was read");
        assert_eq!(sealed(frame), frame, "a frame with a wrong checksum was read");
        assert_eq!(payload, &frame[12 + length_at(frame, 4)..frame.len() - 4]);
    }
    if let Ok(is_mid_frame) = ending {
        assert_eq!(is_mid_frame, !bytes.is_empty(), "bytes were left over in silence");
    }
    frames.len()
}
