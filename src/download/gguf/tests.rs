use super::*;

/// Written by llama.cpp's `gguf` package: an alignment of 64, values of each shape, and an F32 and a Q8_0 tensor.
const SAMPLE: &[u8] = include_bytes!("../../../tests/local/wllama/tiny.gguf");

fn is_cut(file: &[u8], chunk_bytes: usize) -> bool {
    let mut header = GgufHeader::default();
    file.chunks(chunk_bytes).for_each(|chunk| header.push(chunk));
    header.is_cut_at(file.len() as u64)
}

#[test]
fn a_cut_shows_wherever_it_is_and_however_the_file_arrives() {
    for chunk_bytes in [1, 7, 100, SAMPLE.len()] {
        assert!(!is_cut(SAMPLE, chunk_bytes));
        assert!((0..SAMPLE.len()).all(|end| is_cut(&SAMPLE[..end], chunk_bytes)), "{chunk_bytes}");
    }
}

#[test]
fn a_version_that_is_not_known_is_not_judged() {
    assert!(!is_cut(&[b"GGUF\x04\0\0\0", &SAMPLE[8..100]].concat(), 10));
}

#[test]
fn a_damaged_header_gets_one_verdict_however_it_arrives() {
    for (place, byte) in (0..SAMPLE.len()).flat_map(|place| [0, 9, 0xff].map(|byte| (place, byte))) {
        let mut file = SAMPLE.to_vec();
        file[place] = byte;
        assert_eq!(is_cut(&file, 13), is_cut(&file, file.len()), "{byte} at {place}");
    }
}
