use super::*;

/// `(message type, name, error message, payload)`.
type Read = [Vec<u8>; 4];

const LIMIT: usize = 1 << 20;

fn decode(limit: usize, pieces: &[&[u8]]) -> Result<(Vec<Read>, bool), WireError> {
    let mut decoder = Decoder::new(limit);
    let mut frames = Vec::new();
    for mut piece in pieces.iter().copied() {
        while !piece.is_empty() {
            if let Some(frame) = decoder.next(&mut piece)? {
                frames.push([frame.message_type, frame.name, frame.error_message, frame.payload].map(<[u8]>::to_vec));
            }
        }
    }
    Ok((frames, decoder.is_mid_frame()))
}

fn read(parts: [&str; 4]) -> Read {
    parts.map(|part| part.as_bytes().to_vec())
}

/// One bit at a time, as the definition has it.
fn slow_crc(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| if crc & 1 == 1 { (crc >> 1) ^ 0xedb8_8320 } else { crc >> 1 };
    !bytes.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), step))
}

fn sealed(bytes: &[u8]) -> Vec<u8> {
    [bytes, &slow_crc(bytes).to_be_bytes()].concat()
}

fn prelude(length: usize, headers_length: usize) -> Vec<u8> {
    sealed(&[(length as u32).to_be_bytes(), (headers_length as u32).to_be_bytes()].concat())
}

/// A frame whose checksums are right, whatever its headers are.
fn frame(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    sealed(&[&prelude(16 + headers.len() + payload.len(), headers.len()), headers, payload].concat())
}

fn sample() -> [Vec<u8>; 4] {
    [
        encode(&[(":message-type", "event"), (":event-type", "delta")], "{\"é\":1}".as_bytes()),
        encode(&[], b""),
        encode(&[(":exception-type", "slow"), (":message-type", "exception")], b"{}"),
        encode(&[(":message-type", "error"), (":error-code", "Broken"), (":error-message", "why")], b""),
    ]
}

#[test]
fn the_checksum_is_crc_32_at_every_length() {
    let crc = Crc32::new();
    assert_eq!(crc.of(b"123456789"), 0xcbf4_3926);
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..600).map(|_| random.u8(..)).collect();
    for length in 0..bytes.len() {
        assert_eq!(crc.of(&bytes[..length]), slow_crc(&bytes[..length]));
    }
}

#[test]
fn frames_read_the_same_however_they_are_split() {
    let bytes = sample().concat();
    let frames = [
        ["event", "delta", "", "{\"é\":1}"],
        ["", "", "", ""],
        ["exception", "slow", "", "{}"],
        ["error", "Broken", "why", ""],
    ];
    let expected = Ok((frames.map(read).to_vec(), false));
    for size in 1..=bytes.len() {
        assert_eq!(decode(LIMIT, &bytes.chunks(size).collect::<Vec<_>>()), expected, "pieces of {size}");
        assert_eq!(decode(LIMIT, &[&bytes[..size], &bytes[size..]]), expected, "split at {size}");
    }
}

#[test]
fn a_cut_gives_the_frames_before_it_and_is_noticed_unless_it_falls_between_two() {
    let bytes = sample().concat();
    let ends: Vec<usize> = (0..=4).map(|count| sample()[..count].concat().len()).collect();
    for cut in 0..=bytes.len() {
        let (frames, is_mid_frame) = decode(LIMIT, &[&bytes[..cut]]).unwrap();
        assert_eq!(frames.len(), ends[1..].iter().filter(|end| **end <= cut).count());
        assert_eq!(is_mid_frame, !ends.contains(&cut), "cut at {cut}");
    }
}

/// A header named `x` of each type: true, false, byte, short, integer, long, bytes, string, timestamp and UUID.
fn header_of_each_type() -> Vec<Vec<u8>> {
    let values: [&[u8]; 10] =
        [b"", b"", &[255], &[255; 2], &[255; 4], &[255; 8], b"\0\x03\xff\0\xff", b"\0\x02hi", &[255; 8], &[255; 16]];
    (0..).zip(values).map(|(kind, value)| [&[1, b'x', kind], value].concat()).collect()
}

#[test]
fn a_header_of_any_type_is_stepped_over() {
    let long_string = [&b"\x01x\x07\x01\x2c"[..], &[b'a'; 300]].concat();
    for header in header_of_each_type().into_iter().chain([header_of_each_type().concat(), long_string]) {
        let headers = [&header[..], b"\x0b:event-type\x07\0\x04name", &header].concat();
        assert_eq!(decode(LIMIT, &[&frame(&headers, b"body")]), Ok((vec![read(["", "name", "", "body"])], false)));
    }
}

#[test]
fn headers_that_do_not_add_up_are_corrupt_even_under_a_good_checksum() {
    let malformed = Err(WireError::Corrupt("a frame's headers are malformed"));
    for header in header_of_each_type() {
        for length in 1..header.len() {
            assert_eq!(decode(LIMIT, &[&frame(&header[..length], &[0; 32])]), malformed, "{header:?} to {length}");
        }
    }
    assert_eq!(decode(LIMIT, &[&frame(b"\x01x\x0a", b"")]), malformed, "an unknown type");
    for headers_length in [5, u32::MAX as usize] {
        assert_eq!(decode(LIMIT, &[&sealed(&[&prelude(20, headers_length)[..], b"\x02xy\0"].concat())]), malformed);
    }
}

#[test]
fn any_flipped_bit_is_caught_by_the_checksum_that_covers_it() {
    let [whole, ..] = sample();
    for bit in 0..whole.len() * 8 {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let how = match bit / 8 {
            ..PRELUDE_BYTES => "the checksum of a frame's prelude is wrong",
            _ => "a frame's checksum is wrong",
        };
        assert_eq!(decode(LIMIT, &[&bytes]), Err(WireError::Corrupt(how)), "bit {bit}");
    }
}

#[test]
fn an_impossible_length_is_refused_from_the_prelude_alone() {
    for length in 0..16 {
        assert_eq!(decode(LIMIT, &[&prelude(length, 0)]), Err(WireError::Corrupt("a frame is too short")));
    }
    for length in [101, u32::MAX as usize] {
        assert_eq!(decode(100, &[&prelude(length, 0)]), Err(WireError::TooLarge));
    }
}

#[test]
fn the_limit_is_for_each_frame_and_admits_one_of_its_own_size() {
    assert_eq!(decode(100, &[&frame(b"", &[0; 84]).repeat(3)]).unwrap().0.len(), 3);
}

#[test]
fn random_headers_are_read_or_refused_and_never_reach_into_the_payload() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..5000 {
        let headers: Vec<u8> = (0..random.usize(1..12)).map(|_| random.u8(..4)).collect();
        if let Ok(outcome) = decode(LIMIT, &[&frame(&headers, b"body")]) {
            assert_eq!(outcome, (vec![read(["", "", "", "body"])], false));
            accepted += 1;
        }
    }
    assert!((100..4900).contains(&accepted), "{accepted}");
}
