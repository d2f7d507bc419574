//! A model file's header, which must get one verdict however it arrives.
#![no_main]

use belay::download::GgufHeader;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let verdict = |piece: usize| {
        let mut header = GgufHeader::default();
        file.chunks(piece).for_each(|bytes| header.push(bytes));
        (header.wants_more(), header.is_cut_at(file.len() as u64))
    };
    let whole = verdict(usize::MAX);
    assert_eq!([verdict(1), verdict(13)], [whole, whole]);
});
