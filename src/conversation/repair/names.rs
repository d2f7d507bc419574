//! Tool ids, tool names and document names, in the forms that providers accept.

use crate::conversation::digest::{Digest, Tally};
use crate::conversation::{Block, MediaKind, Message};
use crate::json::Text;

use super::Rules;

const LONGEST_TOOL_NAME: usize = 64;
/// Bedrock's 200, less room for the number that tells namesakes apart.
const LONGEST_DOCUMENT_NAME: usize = 190;

/// What a provider asks of tool ids. One that does not fit, or that was used before, is replaced by a hash.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolIds {
    /// Anything goes, repeats included.
    Unchanged,
    /// Letters, digits, `_` and `-`.
    Safe { max_len: usize },
    /// Mistral's.
    NineAlphanumeric,
}

impl ToolIds {
    fn allows(self, id: &str) -> bool {
        match self {
            ToolIds::Unchanged => true,
            ToolIds::Safe { max_len } => (1..=max_len).contains(&id.len()) && id.chars().all(is_safe),
            ToolIds::NineAlphanumeric => id.len() == Digest::LENGTH && id.chars().all(|c| c.is_ascii_alphanumeric()),
        }
    }
}

/// A name that every provider takes. Only one that a model made up needs changing.
pub fn tool_name(name: &Text) -> Text {
    let safe = |c: char| if is_safe(c) { c } else { '_' };
    let name: String = name.decode().chars().take(LONGEST_TOOL_NAME).map(safe).collect();
    if name.is_empty() { Text::literal("_") } else { name.into() }
}

fn is_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The names that a history's turns have taken so far.
#[derive(Clone, Default)]
pub(super) struct Names {
    ids: Tally,
    documents: Tally,
    /// The ids of the last turn's calls, as they are sent.
    calls: Vec<Text>,
}

impl Names {
    /// Renames the next turn's calls, results and documents. Its results have to be in the order of their calls.
    pub fn rename(&mut self, turn: &mut Message, rules: &Rules) {
        let mut answered = std::mem::take(&mut self.calls).into_iter();
        for block in &mut turn.content {
            match block {
                Block::ToolUse(call) => {
                    if rules.tool_ids != ToolIds::Unchanged {
                        let id = call.id.decode();
                        let hashed = |ordinal: usize| Digest::of(&id).nth(ordinal).text();
                        let wanted = if rules.tool_ids.allows(&id) { call.id.clone() } else { hashed(0) };
                        call.id = claim(&mut self.ids, wanted, &hashed);
                    }
                    self.calls.push(call.id.clone());
                }
                Block::ToolResult(result) => result.id = answered.next().unwrap_or_default(),
                _ => {}
            }
            if rules.plain_document_names {
                rename_documents(block, &mut self.documents);
            }
        }
    }
}

fn rename_documents(block: &mut Block, taken: &mut Tally) {
    match block {
        Block::ToolResult(result) => result.content.iter_mut().for_each(|block| rename_documents(block, taken)),
        Block::Media(media) if media.kind == MediaKind::Document => {
            let name = plain_document_name(&media.name.decode());
            media.name = claim(taken, name.as_str().into(), &|ordinal| format!("{name} ({})", ordinal + 1).into());
        }
        _ => {}
    }
}

fn plain_document_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"-()[]".contains(c));
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    name.truncate(LONGEST_DOCUMENT_NAME);
    if name.is_empty() { "document" } else { name.trim_end() }.to_owned()
}

/// `wanted` if it is free, or else the first of its variants that is.
fn claim(taken: &mut Tally, wanted: Text, variant: &dyn Fn(usize) -> Text) -> Text {
    let original = Digest::of(&wanted.decode());
    loop {
        let ordinal = taken.add(original, 1);
        if ordinal == 0 {
            return wanted;
        }
        let candidate = variant(ordinal);
        if taken.add(Digest::of(&candidate.decode()), 1) == 0 {
            return candidate;
        }
    }
}
