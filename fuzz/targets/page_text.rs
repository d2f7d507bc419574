//! A page's words on their way to a model. An input's first line is part of a secret, and the rest surrounds that secret.
#![no_main]

use belay::page::line::{plain, short};
use belay::page::mask::Secrets;

/// The secret starts and ends with these, and nothing else has them.
const ENDS: [char; 2] = ['Q', 'Z'];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let input = input.replace(ENDS, "");
    let (middle, around) = input.split_once('\n').unwrap_or((&input, ""));
    let (before, after) = around.split_once('\n').unwrap_or((around, ""));
    let secret = format!("QQQQ{middle}ZZZZ");
    let (text, secrets) = (format!("{before}{secret}{after}"), Secrets::new(&secret));

    assert!(!secrets.mask_address(&text).contains(ENDS));
    for shown in [plain(&text, &secrets), short(&text, &secrets)] {
        assert!(!shown.contains(ENDS), "{shown}");
        assert!(!shown.contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']), "{shown:?}");
        let lower = shown.to_ascii_lowercase();
        assert!(!lower.contains("ref=") && !lower.contains("from="), "{shown}");
    }
});
