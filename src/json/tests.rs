use super::*;

const SAMPLE: &str = r#"{"z":[1,-0.50,2e10,true,null,{}],"a":"tab\t \"q\" \\ \/ \u00e9 é 😀 \ud83d\ude00","":[[]]}"#;

#[test]
fn key_order_and_numbers_pass_through() {
    let source = r#"{"z":1.0,"2":12345678901234567890123,"1":1E+400,"__proto__":-0}"#;
    assert_eq!(Json::parse(source).unwrap().stringify(), source);
}

#[test]
fn accepts_and_means_what_serde_json_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "{}[]\",:\\ \n\u{1}0159-+.eutrnfalsé".chars().collect();
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut source: Vec<char> = SAMPLE.replace(r"\ud83d\ude00", "").replace("2e10", "2").chars().collect();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..source.len());
            match random.u8(..3) {
                0 => drop(source.remove(at)),
                1 => source.insert(at, alphabet[random.usize(..alphabet.len())]),
                _ => source[at] = alphabet[random.usize(..alphabet.len())],
            }
        }
        let source: String = source.into_iter().collect();
        let ours = Json::parse(&source).ok().map(|json| serde_json::from_str(&json.stringify()).unwrap());
        let theirs = serde_json::from_str::<serde_json::Value>(&source).ok();
        assert_eq!(ours, theirs, "{source}");
        accepted += usize::from(ours.is_some());
    }
    assert!(accepted > 2_000, "only {accepted} mutations were still JSON");
}

#[test]
fn strings_decode_and_encode_as_in_serde_json() {
    let expected: serde_json::Value = serde_json::from_str(SAMPLE).unwrap();
    assert_eq!(Json::parse(SAMPLE).unwrap()["a"].decoded(), expected["a"].as_str().unwrap());

    let plain: String = (0..0x100).filter_map(char::from_u32).chain(['😀']).collect();
    assert_eq!(serde_json::from_str::<String>(&plain.to_json().stringify()).unwrap(), plain);
}

#[test]
fn lone_surrogates_are_replaced_and_split_pairs_are_joined() {
    let json = Json::parse(r#"["a\ud83d","\ude00b","\ud83d\u0041","\\ud83d"]"#).unwrap();
    assert_eq!(json.stringify(), "[\"a\u{fffd}\",\"\u{fffd}b\",\"\u{fffd}A\",\"\\\\ud83d\"]");

    let mut joined = TextBuffer::default();
    json.items()[..2].iter().for_each(|half| joined.push(&half.text().unwrap()));
    assert_eq!(joined.text().decode(), "a😀b");
    assert_eq!(joined.text().utf16_len(), 4);
}

#[test]
fn nesting_is_limited() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert!(Json::parse(&nested(128)).is_ok());
    assert_eq!(Json::parse(&nested(129)), Err(JsonError::TooDeep));
    assert_eq!(Json::parse_envelope("{\"a\":".repeat(1_000_000)), Err(JsonError::TooDeep));
}

#[test]
fn building_leaves_out_what_is_absent_and_keeps_null() {
    let config = Json::parse(r#"{"stop":null}"#).unwrap();
    let built = crate::object! { "a": None::<u64>, "b": config["missing"]["deeper"], "c": config["stop"], "d": ["x"] };
    assert_eq!(built.stringify(), r#"{"c":null,"d":["x"]}"#);
    assert_eq!(built.with("c", &1u64).with("e", &true).without(&["d"]).stringify(), r#"{"c":1,"e":true}"#);
}

#[test]
fn decimals_scale_without_floats() {
    assert_eq!(scaled_decimal("4.77", 1000), Some(4770));
    assert_eq!(scaled_decimal("0.5", 60_000), Some(30_000));
    assert_eq!(scaled_decimal(&"9".repeat(40), 1000), Some(u64::MAX));
    for unreadable in ["", "-1", "1e3", ".5", "1.2.3", "soon"] {
        assert_eq!(scaled_decimal(unreadable, 1000), None, "{unreadable}");
    }
}

#[test]
fn scanning_by_words_agrees_with_scanning_by_characters() {
    let mut random = fastrand::Rng::with_seed(2);
    let alphabet: Vec<char> = "aaaaaaaaaaaa !#[]\u{b}\u{7f}\"\\\n\r\u{1}é€😀".chars().collect();
    for _ in 0..5_000 {
        let plain: String = (0..random.usize(..30)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        let before = |ends: fn(char) -> bool| plain.find(ends).unwrap_or(plain.len());
        assert_eq!(line_length(plain.as_bytes()), before(|c| c == '\n' || c == '\r'), "{plain:?}");
        assert_eq!(scan::plain_run(plain.as_bytes()), before(|c| matches!(c, '"' | '\\' | ..' ')), "{plain:?}");
        assert_eq!(utf16_len(&plain), plain.encode_utf16().count(), "{plain:?}");
        assert_eq!(Text::from(plain.as_str()).utf16_len(), plain.encode_utf16().count(), "{plain:?}");
    }
}
