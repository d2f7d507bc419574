#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    belay_fuzz::streams::partial_json::check_scanner(input);
});
