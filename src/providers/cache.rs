//! The option `cacheConfig`: where cache points go, and how long each lasts. Providers only spell them.

use std::rc::Rc;

use crate::conversation::{Block, Message, Role};
use crate::json::{Json, Text};
use crate::options::CacheConfig;

use super::Call;

/// What comes before the messages in a request.
pub struct Preamble {
    /// The [`Block::CachePoint`] to put after the last tool, if any.
    pub after_tools: Option<Block>,
    /// The call's system prompt, without blank text.
    pub system_prompt: Vec<Block>,
}

/// Puts cache points in repaired `messages`, and gives those for the tools and the system prompt.
///
/// `config` is `cacheConfig`; where it is absent, only points that were placed by hand remain. `may_follow` says
/// whether the provider takes a cache point straight after a block.
pub fn place(
    call: &Call,
    config: &Json,
    messages: &mut [Rc<Message>],
    may_follow: &dyn Fn(&Block) -> bool,
) -> Preamble {
    let mut system_prompt = call.system_prompt.clone();
    system_prompt.retain(|block| !matches!(block, Block::Text(text) if text.is_blank()));
    if !config.is_object() {
        return Preamble { after_tools: None, system_prompt };
    }

    let config = CacheConfig(config);
    let mut ttls = Ttls { shared: config.ttl().filled() };
    let (tools, system, conversation) = (config.toolsTTL(), config.systemPromptTTL(), config.messagesTTL());
    let has_tools = !call.tool_specs.is_empty() || !call.config().anthropicTools().items().is_empty();
    let after_tools = (has_tools && !tools.is_false()).then(|| ttls.point(tools.filled()));

    if !system.is_false() && !system_prompt.is_empty() && !system_prompt.iter().any(is_point) {
        system_prompt.push(Block::CachePoint { ttl: None });
    }
    for block in &mut system_prompt {
        if let Block::CachePoint { ttl } = block {
            *block = ttls.point(ttl.take().or(system.filled()));
        }
    }

    if !conversation.is_false() {
        let by_hand = take_points(call, messages);
        if let Some(prompt) = messages.iter_mut().rfind(|message| message.role == Role::User).map(Rc::make_mut) {
            // Blocks that are rebuilt for each call would make a cache entry that is never read.
            let rebuilt = call.options().dynamicTrailingBlocks().count().unwrap_or(0) as usize;
            let (end, ttl) = by_hand.unwrap_or((prompt.content.len().saturating_sub(rebuilt), None));
            if let Some(last) = prompt.content.iter().take(end).rposition(may_follow) {
                prompt.content.insert(last + 1, ttls.point(ttl.or(conversation.filled())));
            }
        }
    }
    Preamble { after_tools, system_prompt }
}

struct Ttls {
    shared: Option<Text>,
}

impl Ttls {
    /// The request's next cache point.
    fn point(&mut self, own: Option<Text>) -> Block {
        let ttl = own.or(self.shared.clone());
        // Providers refuse a longer TTL behind a shorter one, and their default is the shortest.
        if ttl.as_ref().is_some_and(|ttl| ttl.is("5m")) {
            self.shared.take_if(|shared| !shared.is("5m"));
        }
        Block::CachePoint { ttl }
    }
}

/// Removes the points that were placed by hand, since a request may have only four. Gives the place and TTL of the
/// first in the last user message, which says where the user wants the cached part to end.
fn take_points(call: &Call, messages: &mut [Rc<Message>]) -> Option<(usize, Option<Text>)> {
    let prompt = messages.iter().rfind(|message| message.role == Role::User)?;
    let kept = prompt.content.iter().enumerate().find_map(|(index, block)| match block {
        Block::CachePoint { ttl } => Some((index, ttl.clone())),
        _ => None,
    });
    let mut removed = 0;
    for message in messages.iter_mut().filter(|message| message.content.iter().any(is_point)).map(Rc::make_mut) {
        let before = message.content.len();
        message.content.retain(|block| !is_point(block));
        removed += before - message.content.len();
    }
    if removed > usize::from(kept.is_some()) {
        call.warn("cacheConfig keeps only the first cache point of the last user message. Set messagesTTL: false in it to keep all of yours.");
    }
    kept
}

fn is_point(block: &Block) -> bool {
    matches!(block, Block::CachePoint { .. })
}

#[cfg(test)]
mod tests {
    use super::*;

    const POINT: &str = r#"{"cachePoint":{}}"#;

    /// The request in short: tools, system prompt and messages, with each cache point as `<ttl>`.
    fn placed(config: &str, options: &str, last_prompt: &str) -> (String, usize) {
        let options =
            Json::parse(r#"{"systemPrompt":"s","toolSpecs":[{}]}"#).unwrap().merged(&Json::parse(options).unwrap());
        let history = format!(
            r#"[{{"role":"user","content":"a"}},{{"role":"assistant","content":"b"}},{{"role":"user","content":[{last_prompt}]}}]"#
        );
        let mut messages = Message::parse_list(&history).unwrap();
        let call = Call::new(&crate::object! { "options": options }, Vec::new()).unwrap();
        let may_follow = |block: &Block| *block != Block::Text("!".into());
        let preamble = place(&call, &Json::parse(config).unwrap(), &mut messages, &may_follow);
        let blocks = preamble.after_tools.iter().chain(&preamble.system_prompt);
        let short = blocks.chain(messages.iter().flat_map(|message| &message.content)).map(|block| match block {
            Block::CachePoint { ttl } => format!("<{}>", ttl.clone().unwrap_or_default().escaped()),
            Block::Text(text) => text.escaped().to_owned(),
            other => panic!("{other:?}"),
        });
        (short.collect(), call.take_warnings().len())
    }

    #[test]
    fn each_section_gets_a_point_with_its_own_ttl_or_the_shared_one() {
        for (config, expected) in [
            ("null", "sabc"),
            ("{}", "<>s<>abc<>"),
            (r#"{"ttl":"1h","messagesTTL":"5m"}"#, "<1h>s<1h>abc<5m>"),
            (r#"{"ttl":"5m","toolsTTL":"1h"}"#, "<1h>s<5m>abc<5m>"),
            (r#"{"toolsTTL":false,"systemPromptTTL":false,"messagesTTL":true}"#, "sabc<>"),
            (r#"{"ttl":"1h","toolsTTL":"5m"}"#, "<5m>s<>abc<>"),
        ] {
            assert_eq!(placed(config, "{}", r#"{"text":"c"}"#).0, expected, "{config}");
        }
    }

    #[test]
    fn a_section_with_nothing_in_it_gets_no_point() {
        assert_eq!(placed("{}", r#"{"systemPrompt":" ","toolSpecs":[]}"#, r#"{"text":"!"}"#).0, "ab!");
    }

    #[test]
    fn the_last_point_stays_ahead_of_rebuilt_blocks_and_of_those_it_may_not_follow() {
        let prompt = r#"{"text":"c"},{"text":"!"},{"text":"d"}"#;
        assert_eq!(placed("{}", r#"{"dynamicTrailingBlocks":1}"#, prompt).0, "<>s<>abc<>!d");
    }

    #[test]
    fn a_point_placed_by_hand_stands_in_for_the_automatic_one() {
        let system = format!(r#"{{"systemPrompt":[{{"text":"s"}},{POINT},{{"text":"t"}}]}}"#);
        let prompt = format!(r#"{{"text":"c"}},{POINT},{{"text":"d"}},{POINT}"#);
        assert_eq!(placed(r#"{"ttl":"1h"}"#, &system, &prompt), ("<1h>s<1h>tabc<1h>d".to_owned(), 1));
        assert_eq!(placed(r#"{"messagesTTL":false}"#, "{}", &prompt), ("<>s<>abc<>d<>".to_owned(), 0));
    }
}
