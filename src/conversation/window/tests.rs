use super::*;
use crate::json::ToJson;
use crate::object;

/// One letter a message: `u`ser, `a`ssistant, tool `c`all, tool `r`esult. Capitals are pinned.
fn with_history<T>(letters: &str, read: impl Fn(&Outlines) -> T) -> T {
    let ids: Vec<Json> = (0..letters.len()).map(|index| index.to_json()).collect();
    let outlines = letters.bytes().enumerate().map(|(index, letter)| {
        let kind = letter.to_ascii_lowercase();
        Outline {
            from_user: matches!(kind, b'u' | b'r'),
            pinned: letter.is_ascii_uppercase(),
            calls: if kind == b'c' { &ids[index..=index] } else { &[] },
            results: if kind == b'r' { &ids[index - 1..index] } else { &[] },
        }
    });
    read(&Outlines(outlines.collect()))
}

/// The history with a dot for each message dropped.
fn trimmed(letters: &str, window_size: usize) -> String {
    let surplus = with_history(letters, |history| history.surplus(window_size));
    letters.chars().enumerate().map(|(index, letter)| if surplus.contains(&index) { '.' } else { letter }).collect()
}

/// The history with a dot for each message that a summary replaces.
fn summarized(letters: &str, ratio: f64, spared: usize) -> String {
    let (replaced, _) = with_history(letters, |history| history.summarized(ratio, spared));
    letters.chars().enumerate().map(|(index, letter)| if replaced.contains(&index) { '.' } else { letter }).collect()
}

fn shortened(block: Json) -> Option<String> {
    shorten_result(&[block]).map(|content| content.first().stringify())
}

#[test]
fn cuts_at_the_first_prompt_inside_the_window() {
    assert_eq!(trimmed("uauaua", 4), "..uaua");
    assert_eq!(trimmed("uauaua", 3), "....ua");
    assert_eq!(trimmed("ucraua", 4), "....ua");
    assert_eq!(trimmed("uauaua", 0), "......");
}

#[test]
fn drops_one_exchange_from_a_history_that_already_fits() {
    assert_eq!(trimmed("uauau", 40), "..uau");
}

#[test]
fn keeps_the_prompt_in_front_of_a_long_run_of_tool_calls() {
    assert_eq!(trimmed("uaucrcrcra", 4), "..u....cra");
}

#[test]
fn drops_nothing_when_no_cut_is_safe() {
    for (letters, window_size) in [("", 4), ("u", 40), ("ucr", 40), ("uauaua", 1), ("acrcrcra", 4), ("UAucrcrcra", 4)] {
        assert_eq!(trimmed(letters, window_size), letters);
    }
}

#[test]
fn a_pin_protects_both_halves_of_a_tool_pair() {
    assert_eq!(trimmed("UCrauaua", 2), "UCr...ua");
    assert_eq!(trimmed("UcRauaua", 2), "UcR...ua");
    assert_eq!(with_history("UCrcrcr", |history| history.oldest_results()), Some(4));
}

#[test]
fn trimming_never_parts_a_call_from_its_result_or_loses_the_opening_prompt() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let exchanges = (0..random.usize(1..5)).map(|_| format!("u{}a", "cr".repeat(random.usize(0..4))));
        let mut letters: String = exchanges.collect();
        let pinned = random.usize(0..4).min(letters.len());
        letters.split_at_mut(pinned).0.make_ascii_uppercase();
        let after = trimmed(&letters, random.usize(1..12)).to_lowercase();
        assert!(!after.contains("c.") && !after.contains(".r"), "{letters} became {after}");
        assert!(after.trim_start_matches('.').starts_with('u'), "{letters} became {after}");
    }
}

#[test]
fn a_summary_takes_its_share_of_the_oldest_messages_and_spares_the_latest() {
    assert_eq!(summarized("uauauauaua", 0.3, 0), "...auauaua");
    assert_eq!(summarized("uauauauaua", 0.0, 0), ".auauauaua");
    assert_eq!(summarized("uauauauaua", 1.0, 0), "........ua");
    assert_eq!(summarized("uauauauaua", 0.8, 6), "....uauaua");
    assert_eq!(summarized("uauauauaua", 0.8, 10), "uauauauaua");
    assert_eq!(summarized("", 0.3, 0), "");
}

#[test]
fn a_summary_parts_no_call_from_its_result_and_takes_nothing_pinned() {
    assert_eq!(summarized("ucrcra", 0.4, 0), "...cra");
    assert_eq!(summarized("ucrcr", 0.8, 0), "...cr");
    assert_eq!(summarized("UCrauaua", 0.5, 0), "UCr.uaua");
}

#[test]
fn recovery_from_overflow_soon_needs_a_history_that_keeps_shrinking() {
    assert!(is_recovering(3, 10, Some(10)) && is_recovering(4, 9, Some(10)) && is_recovering(4, 10, None));
    assert!(!is_recovering(4, 10, Some(10)));
}

#[test]
fn long_text_keeps_both_ends_and_is_not_shortened_twice() {
    assert_eq!(shortened(object! { "text": "x".repeat(450) }), None);
    let (head, tail) = ("h".repeat(200), "t".repeat(200));
    let once = shorten_result(&[object! { "text": format!("{head}{}{tail}", "m".repeat(51)) }]).unwrap();
    assert_eq!(once.first()["text"].decoded(), format!("{head}\n<truncated chars=\"51\"/>\n{tail}"));
    assert_eq!(shorten_result(once.items()), None);
}

#[test]
fn an_emoji_is_never_cut_in_half() {
    let content = shorten_result(&[object! { "text": format!("a{}z", "😀".repeat(300)) }]).unwrap();
    let kept = "😀".repeat(99);
    assert_eq!(content.first()["text"].decoded(), format!("a{kept}\n<truncated chars=\"204\"/>\n{kept}z"));
}

#[test]
fn media_and_large_json_become_placeholders() {
    let image = object! { "image": object! { "format": "png", "source": object! { "bytes": "AAAAAAA=" } } };
    assert_eq!(shortened(image).unwrap(), r#"{"text":"[image: png, source: bytes, 5 bytes]"}"#);
    assert_eq!(shortened(object! { "json": "x".repeat(449) }).unwrap(), r#"{"text":"[json: 451 chars]"}"#);
    assert_eq!(shortened(object! { "json": "x".repeat(448) }), None);
}
