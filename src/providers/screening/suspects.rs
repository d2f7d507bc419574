//! What in a request may have caused its refusal. The wording only orders the suspects: trials decide.

use crate::conversation::digest::Fingerprints;
use crate::conversation::{Block, MediaKind, tokens};
use crate::failure::{Class, Failure};
use crate::json::Json;
use crate::object;
use crate::providers::{Call, Refusal};

use super::Screening;
use super::items::{self, Change, Item, Position, tool_fingerprint};

/// A refusal that names one of these, and no content, is about the set-up.
const OPTIONS: [&str; 7] = [
    "temperature",
    "top_p",
    "max_tokens",
    "maxtokens",
    "max_completion_tokens",
    "max_output_tokens",
    "model identifier",
];

const MODERATION: [&str; 6] = ["policy", "filtered", "flagged", "moderation", "inappropriate", "safety"];

/// Each of these is refused by some server. A schema with none is suspected last.
const UNCOMMON_KEYWORDS: [&str; 9] =
    ["\"$ref\":", "Of\":", "\"not\":", "\"pattern", "\"format\":", "\"const\":", "Items\":", "\"exclusive", "Names\":"];

/// Suspects that are tried together, from what a conversation would miss least to what it would miss most.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// Made plainer: JSON, text documents and uncommon schemas.
    Form,
    /// Made plainer.
    CommonSchema,
    /// Of a request that is too large, all that is earlier.
    EarlierMedia,
    NewResultMedia,
    UnansweredText,
    NewResultText,
    EarlierCall,
    EarlierText,
    Tool,
    NewAttachment,
}

/// What the wording of a refusal points to.
struct Clues {
    /// In lower case, and without the model's id, which may have "vision" in it.
    message: String,
    is_too_large: bool,
}

impl Clues {
    fn has_any(&self, words: &[&str]) -> bool {
        let mut said = self.message.split(|c: char| !c.is_ascii_alphanumeric());
        said.any(|word| words.contains(&word.trim_end_matches('s')))
    }

    fn point_to(&self, kind: MediaKind) -> bool {
        let synonyms = if kind == MediaKind::Document { ["pdf", "file"] } else { [kind.name(); 2] };
        self.is_too_large || self.has_any(&[kind.name(), "media", "multimodal"]) || self.has_any(&synonyms)
    }

    fn point_to_media(&self) -> bool {
        [MediaKind::Image, MediaKind::Document, MediaKind::Audio, MediaKind::Video]
            .iter()
            .any(|kind| self.point_to(*kind))
    }
}

impl Screening {
    /// The input of a `retry::ContentSearch`; absent if the refusal cannot be one of content.
    pub fn suspects(&self, call: &Call, refusal: &Refusal, failure: &Failure) -> Json {
        let message = refusal.message.to_ascii_lowercase().replace(&call.model_id().to_ascii_lowercase(), " ");
        let clues = Clues { message, is_too_large: refusal.status == Some(413) };
        let items = items::list(&self.history);
        // A run has failed before this one, so even what is seldom refused has to be suspected.
        let is_stuck = items.iter().any(|item| item.position == Position::Unanswered);
        let kind = match (failure.class, refusal.status) {
            _ if failure.details.repair.is_some() => return Json::Absent,
            (Class::Overflow, _) => "size",
            (Class::Other, status) if !matches!(status, Some(404 | 405)) || clues.point_to_media() => "content",
            // Gemini answers 403 for a file that has expired, OpenRouter for a flagged prompt, and a firewall for code.
            (Class::Auth, Some(403)) if is_stuck || clues.point_to_media() => "fault",
            // A local server answers 500 for an image that it cannot read, and may not say so.
            (Class::Server, Some(500)) if is_stuck && items.iter().any(|item| item.media().is_some()) => "fault",
            // llama.cpp answers 500 for a schema that it cannot make a grammar of.
            (Class::Server, _) if clues.point_to_media() || clues.has_any(&["schema", "grammar"]) => "fault",
            _ => return Json::Absent,
        };
        let mut list = List { done: Fingerprints::of(&self.changes), suspects: Vec::new() };
        if failure.class == Class::Overflow {
            list.add_oversized_input(&items);
        } else if is_stuck || clues.point_to_media() || !OPTIONS.iter().any(|option| refusal.says(option)) {
            items.iter().for_each(|item| list.add_item(item, &clues, is_stuck));
            self.tools.iter().for_each(|spec| list.add_tool(spec, &clues, is_stuck));
            // Text is seldom refused, so by itself it is worth no trial unless something speaks for it.
            let is_text = |suspect: &Json| suspect["group"].count() == Some(Group::NewResultText as u64);
            if !is_stuck && !clues.has_any(&MODERATION) && list.suspects.iter().all(is_text) {
                list.suspects.clear();
            }
        }

        object! {
            "kind": kind,
            "isLasting": kind != "fault",
            "isStuck": is_stuck,
            "suspects": list.suspects,
            "model": self.model,
            "modelState": self.record(call.options().modelState(), Vec::new()),
        }
    }
}

struct List {
    /// The changes that the refused request had already.
    done: Fingerprints,
    suspects: Vec<Json>,
}

impl List {
    /// `name` is given for what a person has to be told of, by a failed run.
    fn add(&mut self, group: Group, fingerprint: Json, is_named: bool, name: Option<String>) {
        if !self.done.contains(&fingerprint) {
            self.suspects
                .push(object! { "id": fingerprint, "group": group as usize, "isNamed": is_named, "name": name });
        }
    }

    fn add_item(&mut self, item: &Item, clues: &Clues, is_stuck: bool) {
        let fingerprint = item.fingerprint(Change::LeftOut);
        let is_named = item.media().is_some_and(|media| clues.point_to(media.kind));
        if !self.done.contains(&fingerprint) && item.plainer().is_some() {
            self.add(Group::Form, item.fingerprint(Change::Plainer), is_named, None);
        }
        let group = match (item.media(), item.position) {
            (Some(_), Position::Answered) => Group::EarlierMedia,
            (Some(_), _) if item.is_in_result() => Group::NewResultMedia,
            (Some(_), _) => Group::NewAttachment,
            // A history that has outgrown a proxy's limit would outgrow it again with each turn.
            (None, Position::Answered) if !is_stuck && clues.is_too_large => Group::EarlierMedia,
            (None, Position::Answered) if !is_stuck => return,
            (None, Position::Answered) if matches!(item.block(), Block::ToolUse(_)) => Group::EarlierCall,
            (None, Position::Answered) => Group::EarlierText,
            (None, _) if item.is_in_result() => Group::NewResultText,
            (None, Position::Unanswered) => Group::UnansweredText,
            // An answer that leaves out the question is no answer.
            (None, Position::Latest) => return,
        };
        self.add(group, fingerprint, is_named, (group == Group::NewAttachment).then(|| item.description()));
    }

    fn add_tool(&mut self, spec: &Json, clues: &Clues, is_stuck: bool) {
        let left_out = tool_fingerprint(spec, Change::LeftOut);
        let is_named = clues.message.contains(&spec["name"].tag().to_ascii_lowercase());
        let is_about_tools = clues.has_any(&["tool", "toolconfig", "function", "schema", "grammar"]);
        let schema = spec["inputSchema"].stringify();
        let is_uncommon = UNCOMMON_KEYWORDS.iter().any(|keyword| schema.contains(keyword));
        if self.done.contains(&left_out) || !(is_uncommon || is_about_tools || is_stuck) {
            return;
        }
        let is_named = is_named && is_about_tools;
        let group = if is_uncommon { Group::Form } else { Group::CommonSchema };
        self.add(group, tool_fingerprint(spec, Change::Plainer), is_named, None);
        // If the wording gave no clue and a run has failed already, that was this tool's one failure.
        let name = (is_about_tools || !is_stuck).then(|| ["the tool \"", spec["name"].tag(), "\""].concat());
        self.add(Group::Tool, left_out, is_named, name);
    }

    /// Input that overflowed by itself stays in the history, where a trim would reach it only after all that is older.
    fn add_oversized_input(&mut self, items: &[Item]) {
        let (mut unanswered, mut rest) = (0, 0);
        for item in items {
            let fingerprint = item.fingerprint(Change::LeftOut);
            match item.position {
                _ if self.done.contains(&fingerprint) => {}
                Position::Unanswered => {
                    unanswered += item.size();
                    self.add(Group::UnansweredText, fingerprint, true, None);
                }
                // A photo has many bytes, and takes few tokens.
                _ if item.media().is_some() => {}
                _ => rest += item.size(),
            }
        }
        if unanswered <= rest {
            self.suspects.clear();
        }
    }
}

/// The name of the tool that a refusal knows only by number, as in `tools.2.custom.input_schema` or `tools[2].function`.
///
/// `ahead` is how many of the server's own tools come before the call's.
pub fn tool_at_fault<'a>(call: &'a Call, refusal: &Refusal, ahead: usize) -> Option<&'a str> {
    let said = [&refusal.message, refusal.error()["param"].tag()].concat();
    let after =
        |list: &str| said.split(list).nth(1)?.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok();
    let index = ["eclarations[", "tools.", "tools["].into_iter().find_map(after)?;
    Some(call.tool_specs.get(index.checked_sub(ahead)?)?["name"].tag())
}

/// Names what fills the context window, where a shorter history would not cure that.
pub fn explain_overflow(call: &Call, mut failure: Failure) -> Failure {
    let latest = call.messages.last().map(std::slice::from_ref).unwrap_or_default();
    let input = tokens::estimate(&call.messages, &call.system_prompt, &call.tool_specs);
    let parts = [
        ("The system prompt and the tools take", tokens::estimate(&[], &call.system_prompt, &call.tool_specs)),
        ("The latest message takes", tokens::estimate(latest, &[], &[])),
    ];
    match call.config().maxTokens().count().filter(|reserved| *reserved >= input as u64) {
        Some(reserved) => {
            failure = failure.advising(&format!(
                "maxTokens reserves {reserved} tokens of the window for the reply, and the input's text is only about \
                 {input}: lower maxTokens."
            ));
        }
        None => {
            if let Some((part, size)) = parts.iter().find(|(_, size)| *size > input / 2) {
                failure = failure.advising(&format!(
                    "{part} about {size} of the input's {input} tokens, and the window has to hold maxTokens too."
                ));
            }
        }
    }
    for item in items::list(latest).iter().filter(|item| item.media().is_some()) {
        failure = failure.advising(&["The latest message has ", &item.description(), "."].concat());
    }
    failure
}
