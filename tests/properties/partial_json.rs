//! What holds for the parser of JSON that is still arriving, whatever the text.

use belay::json::Json;
use belay::partial_json::scan;

use super::seeded_by;

/// Checks that the changes are the same however the text is cut, and that they fit together. Gives how many
/// arrays and objects were closed.
pub fn check_scanner(input: &[u8]) -> usize {
    let text = String::from_utf8_lossy(input);
    let mut random = seeded_by(input);
    let pieces: Vec<&str> = text.split_inclusive(|_| random.u8(..4) == 0).collect();
    let changes = read(&[&text]);
    assert_eq!(read(&pieces), changes, "the split changed what was read of {text}");

    let (mut depth, mut closed) = (0usize, 0);
    for change in changes.lines() {
        match change {
            "[[]]" | "[{}]" => depth += 1,
            "0" => (depth, closed) = (depth.checked_sub(1).unwrap(), closed + 1),
            _ => {}
        }
    }
    // A longer text may have a number that is too long to show.
    if text.len() <= 400 && Json::parse(&text).is_ok() {
        assert_eq!(depth, 0, "it stopped within {text}");
    }
    closed
}

/// A line for each change, with a string's pieces on the line that opened it.
fn read(pieces: &[&str]) -> String {
    let (mut lines, mut pending, mut state) = (String::new(), String::new(), None);
    for piece in pieces {
        pending.push_str(piece);
        let scanned = scan(state, &pending);
        pending = pending.chars().skip(pending.chars().count() - scanned.unread).collect();
        assert!(scanned.unread <= 401 && scanned.state.len() <= 130, "what is kept has no bound");
        for change in Json::parse(&scanned.changes).ok().unwrap().items() {
            match change.text() {
                Some(text) => lines.push_str(text.escaped()),
                None => lines.push_str(&format!("\n{}", change.stringify())),
            }
        }
        state = Some(scanned.state);
    }
    lines
}
