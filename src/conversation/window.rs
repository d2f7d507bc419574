//! Which messages to drop or summarize, and how to shorten tool results, so that a history stays one that
//! providers accept. It must open with a user's own words, and keep each tool call next to its result.

use crate::json::{Json, utf16_len};

#[cfg(test)]
mod tests;

/// How many messages to try to drop from a history that fits the window but not the model: one exchange.
const LEAST_CUT: usize = 2;
/// Text up to this long is left alone. It exceeds both ends plus the marker, so shortening twice changes nothing.
const LONGEST_KEPT: usize = 450;
const KEPT_AT_EACH_END: usize = 200;
/// The share of a history that one summary may replace.
const SUMMARY_RATIOS: (f64, f64) = (0.1, 0.8);
/// For this many attempts a manager is taken at its word, since it may have shrunk something other than the history.
const ATTEMPTS_ON_TRUST: u32 = 3;

/// All that the window needs to know of a message.
pub struct Outline<'a> {
    pub from_user: bool,
    pub pinned: bool,
    /// The ids of its tool calls.
    pub calls: &'a [Json],
    /// The ids of the calls that it answers.
    pub results: &'a [Json],
}

impl Outline<'_> {
    fn is_prompt(&self) -> bool {
        self.from_user && self.calls.is_empty() && self.results.is_empty()
    }

    fn answers(&self, earlier: &Outline) -> bool {
        self.results.iter().any(|id| earlier.calls.contains(id))
    }
}

pub struct Outlines<'a>(pub Vec<Outline<'a>>);

impl Outlines<'_> {
    /// The message to shorten on overflow: the oldest with tool results, since recent ones matter most.
    pub fn oldest_results(&self) -> Option<usize> {
        self.indexed()
            .find(|(index, message)| !message.results.is_empty() && !self.is_kept(*index))
            .map(|found| found.0)
    }

    /// The indices of the messages to drop, in order; none if there is no safe place to cut.
    pub fn surplus(&self, window_size: usize) -> Vec<usize> {
        let Some((cut, anchor)) = self.cut(window_size) else { return Vec::new() };
        (0..cut).filter(|&index| Some(index) != anchor && !self.is_kept(index)).collect()
    }

    /// The indices of the messages for a summary to replace, in order, and where the rest of the history begins.
    pub fn summarized(&self, ratio: f64, spared: usize) -> (Vec<usize>, usize) {
        let length = self.0.len();
        let share = (length as f64 * ratio.clamp(SUMMARY_RATIOS.0, SUMMARY_RATIOS.1)) as usize;
        let wanted = share.max(1).min(length.saturating_sub(spared));
        let can_follow_summary = |&index: &usize| {
            let is_whole = |message: &Outline| message.calls.is_empty() || self.opens_tool_pair(index);
            self.0.get(index).is_some_and(|message| message.results.is_empty() && is_whole(message))
        };
        let cut = if wanted == 0 || wanted == length {
            wanted
        } else {
            // The cut moves on to the end of a tool call, or back to its start if nothing follows it.
            (wanted..length).chain((0..wanted).rev()).find(can_follow_summary).unwrap_or(0)
        };
        ((0..cut).filter(|&index| !self.is_kept(index)).collect(), cut)
    }

    /// Where the part to keep begins, and an earlier message that has to stay in front of it.
    fn cut(&self, window_size: usize) -> Option<(usize, Option<usize>)> {
        let length = self.0.len();
        if window_size == 0 {
            return Some((length, None));
        }
        let earliest = if length > window_size { length - window_size } else { LEAST_CUT };
        if let Some((cut, _)) = self.indexed().skip(earliest).find(|(_, message)| message.is_prompt()) {
            return Some((cut, None));
        }
        // A long run of tool calls has no prompt to cut at, so cut between two calls.
        let cut = (earliest..length).find(|&index| self.opens_tool_pair(index))?;
        Some((cut, Some(self.anchor_before(cut)?)))
    }

    /// The user message that the tool call at `cut` will follow: the last pinned one, or else the latest prompt.
    fn anchor_before(&self, cut: usize) -> Option<usize> {
        let mut anchor = None;
        let mut users_turn = true;
        for (index, message) in self.indexed().take(cut).filter(|(index, _)| self.is_kept(*index)) {
            if message.from_user != users_turn {
                return None;
            }
            users_turn = !users_turn;
            anchor = Some(index);
        }
        match anchor {
            Some(_) => anchor.filter(|_| !users_turn),
            None => self.0.get(..cut)?.iter().rposition(Outline::is_prompt),
        }
    }

    fn opens_tool_pair(&self, index: usize) -> bool {
        matches!(self.0.get(index..index + 2), Some([call, result]) if result.answers(call))
    }

    /// Pinned, or the other half of a pinned tool call or result.
    fn is_kept(&self, index: usize) -> bool {
        let pinned = |index: usize| self.0.get(index).is_some_and(|message| message.pinned);
        pinned(index)
            || (pinned(index + 1) && self.opens_tool_pair(index))
            || index.checked_sub(1).is_some_and(|call| pinned(call) && self.opens_tool_pair(call))
    }

    fn indexed(&self) -> impl Iterator<Item = (usize, &Outline<'_>)> {
        self.0.iter().enumerate()
    }
}

/// Whether a call that overflowed is worth repeating, now that its manager says that it has made the history smaller.
/// Asking for progress ends the recovery even if the manager is wrong, or a hook adds back what it removed.
pub fn is_recovering(attempt: u32, size: usize, last_size: Option<usize>) -> bool {
    attempt <= ATTEMPTS_ON_TRUST || last_size.is_none_or(|last_size| size < last_size)
}

/// A tool result's content with all that is large made small, or `None` if nothing in it is.
pub fn shorten_result(content: &[Json]) -> Option<Json> {
    shorten_each(content, shorten_block)
}

fn shorten_each(blocks: &[Json], shorten: fn(&Json) -> Option<Json>) -> Option<Json> {
    let mut changed = false;
    let blocks = blocks.iter().map(|block| shorten(block).inspect(|_| changed = true).unwrap_or_else(|| block.clone()));
    let blocks: Json = blocks.collect();
    changed.then_some(blocks)
}

fn shorten_block(block: &Json) -> Option<Json> {
    let (kind, body) = block.members().first()?;
    let source = &body["source"];
    let placeholder = match kind.escaped() {
        "text" => return shorten_text(block),
        "json" => {
            // Half of a JSON value would not be JSON, so none of it is kept.
            let length = Some(utf16_len(&body.stringify())).filter(|&length| length > LONGEST_KEPT)?;
            format!("[json: {length} chars]")
        }
        "document" if source["text"].is_present() || source["content"].is_present() => {
            let passages = || Some(source.with("content", &shorten_each(source["content"].items(), shorten_text)?));
            return Some(block.with("document", &body.with("source", &shorten_text(source).or_else(passages)?)));
        }
        "document" => format!("[document: {}, {}]", body["name"].decoded(), describe_media(body)),
        media => format!("[{media}: {}]", describe_media(body)),
    };
    Some(crate::object! { "text": placeholder })
}

fn describe_media(media: &Json) -> String {
    let (format, source) = (media["format"].decoded(), &media["source"]);
    if let Some(base64) = super::Base64::from_json(&source["bytes"]) {
        return format!("{format}, source: bytes, {} bytes", base64.byte_count());
    }
    format!("{format}, source: {}", if source["url"].is_present() { "url" } else { "s3" })
}

/// Cuts the middle out of an object's `text`. Lengths are in UTF-16 units, as JavaScript counts them.
fn shorten_text(holder: &Json) -> Option<Json> {
    let text = holder["text"].decoded();
    if utf16_len(&text) <= LONGEST_KEPT {
        return None;
    }
    let (head, rest) = text.split_at_checked(bytes_to_keep(&mut text.chars()))?;
    let (middle, tail) = rest.split_at_checked(rest.len().checked_sub(bytes_to_keep(&mut rest.chars().rev()))?)?;
    Some(holder.with("text", &format!("{head}\n<truncated chars=\"{}\"/>\n{tail}", utf16_len(middle))))
}

/// Stops short of a character that would straddle the limit.
fn bytes_to_keep(characters: &mut dyn Iterator<Item = char>) -> usize {
    let mut units = 0;
    let kept = characters.take_while(|character| {
        units += character.len_utf16();
        units <= KEPT_AT_EACH_END
    });
    kept.map(char::len_utf8).sum()
}
