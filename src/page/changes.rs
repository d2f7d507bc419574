//! What differs between two readings of a page.

use super::mask::Secrets;
use super::outline::{Page, excerpt};

const NEW_CAP: usize = 1900;
const GONE_CAP: usize = 550;

/// A page, with a line of `facts` for each node: what identifies it, a space, and all that it shows.
pub struct Reading<'a> {
    pub page: &'a dyn Page,
    pub facts: &'a str,
}

/// Empty if nothing differs. A node that was drawn again with the same facts is no change.
pub fn changes(before: &Reading, after: &Reading, secrets: &Secrets) -> String {
    let ((old_ids, old), (new_ids, new)) = (hashes(before.facts), hashes(after.facts));
    let is_new = unmatched(&new, &old);
    let (is_outdated, is_removed) = (unmatched(&old, &new), unmatched(&old_ids, &new_ids));
    let is = |list: &[bool], node: usize| list.get(node) == Some(&true);

    let added = excerpt(after.page, secrets, &|node| is(&is_new, node), NEW_CAP);
    let gone = excerpt(before.page, secrets, &|node| is(&is_outdated, node) && is(&is_removed, node), GONE_CAP);
    let mut report = String::new();
    for (title, lines) in [("New or changed:", added), ("Gone:", gone)] {
        if !lines.is_empty() {
            report.push_str(if report.is_empty() { "" } else { "\n" });
            report.push_str(title);
            report.push_str(&lines);
        }
    }
    if report.is_empty() && old != new {
        report.push_str("Some lines moved or went. Read the page to see their order.");
    }
    report
}

fn hashes(facts: &str) -> (Vec<usize>, Vec<usize>) {
    let (mut ids, mut shown) = (Vec::new(), Vec::new());
    for line in facts.split('\n') {
        let (id, rest) = line.split_once(' ').unwrap_or_default();
        ids.push(hash(id));
        shown.push(hash(rest));
    }
    (ids, shown)
}

/// FNV-1a.
fn hash(text: &str) -> usize {
    text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)) as usize
}

/// Which of `these` are left over when each of `those` has cancelled one that equals it.
fn unmatched(these: &[usize], those: &[usize]) -> Vec<bool> {
    // A table of hashes and counts, with open addressing. `HashMap` would add to the download.
    let mut table = vec![(0, 0); (these.len() + those.len()) * 2 + 1];
    let mut left_over = Vec::new();
    for (index, hash) in those.iter().chain(these).enumerate() {
        let mut slot = hash % table.len();
        while table.get(slot).is_some_and(|(held, _)| *held != 0 && held != hash) {
            slot = (slot + 1) % table.len();
        }
        let Some((held, count)) = table.get_mut(slot) else { break };
        *held = *hash;
        if index < those.len() {
            *count += 1;
        } else {
            left_over.push(*count == 0);
            *count = usize::saturating_sub(*count, 1);
        }
    }
    left_over
}
