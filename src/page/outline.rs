//! Fits a page into a cap. Lines are asked for in order of worth, so no name is computed for one that is cut.

use super::line::{Kind, Line};
use super::mask::Secrets;
use crate::json::utf16_len;

/// With a title, an address and the last line, this is under 7,500.
const CAP: usize = 7000;
const TEXT_LENGTH: usize = 1500;
/// For the text that a reading was asked to start from.
const FIRST_TEXT_LENGTH: usize = 6000;
/// The most that the line for a gap takes, with its indent.
const GAP_LENGTH: usize = 64;
const DEEPEST_INDENT: usize = 8;

/// The nodes of a page, in its order.
pub trait Page {
    /// For each node, its [`Kind`], plus 8 times the place of its parent. Places count from 1, and 0 is no parent.
    fn shape(&self) -> &[u32];
    fn line(&self, node: usize) -> Line;
    /// What to read on from. It is empty for a node that has gone.
    fn reference(&self, node: usize) -> String;
}

/// The whole page, or as much of it as fits. `from` is a node to start at, with how much of its text to skip.
pub fn outline(page: &dyn Page, secrets: &Secrets, from: Option<(usize, usize)>) -> String {
    let mut draft = Draft::new(page, secrets, &|node| from.is_none_or(|(first, _)| node >= first));
    match from {
        Some(_) => draft.from = from,
        None => draft.rank(),
    }
    let (mut text, is_cut) = draft.write(CAP);
    if is_cut {
        text.push_str("\nSome is left out. To read on at a [from=X], call page_read with {\"from\": \"X\"}.");
    }
    text
}

/// Some of a page's nodes, within `cap`.
pub fn excerpt(page: &dyn Page, secrets: &Secrets, is_wanted: &dyn Fn(usize) -> bool, cap: usize) -> String {
    let mut draft = Draft::new(page, secrets, is_wanted);
    draft.text_length = cap / 4;
    draft.rank();
    draft.write(cap).0
}

struct Entry {
    node: usize,
    kind: Kind,
    /// The place of its parent among the entries, from 1.
    parent: usize,
    depth: usize,
    /// Lower ranks are kept first.
    rank: usize,
    /// Empty unless it is kept.
    line: String,
}

struct Draft<'a> {
    page: &'a dyn Page,
    secrets: &'a Secrets,
    entries: Vec<Entry>,
    from: Option<(usize, usize)>,
    text_length: usize,
    is_cut: bool,
}

impl<'a> Draft<'a> {
    fn new(page: &'a dyn Page, secrets: &'a Secrets, is_wanted: &dyn Fn(usize) -> bool) -> Draft<'a> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut places = vec![0];
        for (node, shape) in page.shape().iter().enumerate() {
            let is_wanted = is_wanted(node);
            if is_wanted {
                let kind = Kind::ALL.get(*shape as usize % 8).copied().unwrap_or(Kind::Text);
                let parent: usize = places.get(*shape as usize / 8).copied().unwrap_or(0);
                let depth = entries.get(parent.wrapping_sub(1)).map_or(0, |parent| parent.depth + 1);
                entries.push(Entry { node, kind, parent, depth, rank: 0, line: String::new() });
            }
            places.push(if is_wanted { entries.len() } else { 0 });
        }
        Draft { page, secrets, entries, from: None, text_length: TEXT_LENGTH, is_cut: false }
    }

    /// What repeats is cut first, from its middle. So a long table leaves room for the form around it.
    fn rank(&mut self) {
        // For each parent and kind: how many such children there are, and how many have been passed.
        let mut siblings = vec![(0, 0); (self.entries.len() + 1) * 8];
        for entry in &self.entries {
            if let Some((count, _)) = siblings.get_mut(entry.parent * 8 + entry.kind as usize) {
                *count += 1;
            }
        }
        // For each place: how deep it is in a repetition, and whether it is in an item.
        let mut inherited = vec![(0, false)];
        for entry in &mut self.entries {
            let Some((count, passed)) = siblings.get_mut(entry.parent * 8 + entry.kind as usize) else { return };
            let from_an_end: usize = (*passed).min((*count - *passed - 1) * 8);
            *passed += 1;
            let (above, is_in_item) = inherited.get(entry.parent).copied().unwrap_or_default();
            let repetition = above.max(if entry.kind == Kind::Field { from_an_end / 4 } else { from_an_end });
            let is_in_item = is_in_item || entry.kind == Kind::Item;
            inherited.push((repetition, is_in_item));
            entry.rank = repetition
                + match entry.kind {
                    // An item's lines stay together.
                    _ if is_in_item => 6,
                    Kind::Notice | Kind::Control | Kind::Field => 0,
                    _ => 8,
                };
        }
    }

    /// Each line comes after a line break. Also says whether anything was left out.
    fn write(mut self, cap: usize) -> (String, bool) {
        self.fill(cap);
        let mut text = String::new();
        for run in self.entries.chunk_by(|one, next| one.line.is_empty() && next.line.is_empty()) {
            let Some(first) = run.first() else { continue };
            if first.line.is_empty() {
                self.is_cut = true;
                start_line(first.depth, &mut text);
                text.push_str("… ");
                text.push_str(&run.len().to_string());
                text.push_str(if run.len() == 1 { " more line" } else { " more lines" });
                write_from(&self.page.reference(first.node), 0, &mut text);
            }
            text.push_str(&first.line);
        }
        (text, self.is_cut)
    }

    /// Keeps entries by rank, each with its ancestors, until one does not fit.
    fn fill(&mut self, cap: usize) {
        let mut used = GAP_LENGTH;
        let mut rank = 0;
        while rank < usize::MAX {
            let mut next_rank = usize::MAX;
            for index in 0..self.entries.len() {
                let own = self.entries.get(index).map_or(0, |entry| entry.rank);
                if own > rank {
                    next_rank = next_rank.min(own);
                } else if own == rank && !self.keep(index, &mut used, cap) {
                    return;
                }
            }
            rank = next_rank;
        }
    }

    fn keep(&mut self, index: usize, used: &mut usize, cap: usize) -> bool {
        let mut missing = Vec::new();
        let mut at = index;
        while let Some(entry) = self.entries.get(at).filter(|entry| entry.line.is_empty()) {
            missing.push(at);
            at = entry.parent.wrapping_sub(1);
        }
        while let Some(at) = missing.pop() {
            let line = self.line(at);
            let is_gap = |at: usize| usize::from(self.entries.get(at).is_some_and(|entry| entry.line.is_empty()));
            // It splits a gap, shortens one or closes one.
            *used = *used + utf16_len(&line) + GAP_LENGTH * (is_gap(at.wrapping_sub(1)) + is_gap(at + 1)) - GAP_LENGTH;
            match self.entries.get_mut(at) {
                Some(entry) if *used <= cap => entry.line = line,
                _ => return false,
            }
        }
        true
    }

    fn line(&mut self, index: usize) -> String {
        let mut line = String::new();
        let Some(entry) = self.entries.get(index) else { return line };
        let (skip, most) = match self.from {
            Some((first, skip)) if first == entry.node => (skip, FIRST_TEXT_LENGTH),
            _ => (0, self.text_length),
        };
        start_line(entry.depth, &mut line);
        if let Some(rest) = self.page.line(entry.node).write(entry.kind, self.secrets, skip, most, &mut line) {
            self.is_cut = true;
            write_from(&self.page.reference(entry.node), rest, &mut line);
        }
        line
    }
}

fn start_line(depth: usize, out: &mut String) {
    out.push('\n');
    for _ in 0..depth.min(DEEPEST_INDENT) {
        out.push_str("  ");
    }
    out.push_str("- ");
}

fn write_from(reference: &str, skip: usize, out: &mut String) {
    if reference.is_empty() {
        return;
    }
    out.push_str(" [from=");
    out.push_str(reference);
    if skip > 0 {
        out.push(':');
        out.push_str(&skip.to_string());
    }
    out.push(']');
}
