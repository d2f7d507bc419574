//! What each Claude model refuses, told from its id.

use crate::json::Json;

use super::Call;

/// A model's family and version. An id that names neither is taken to refuse nothing.
pub struct Claude {
    is_claude: bool,
    family: Family,
    version: (u8, u8),
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Haiku,
    Sonnet,
    Opus,
    Fable,
    Unknown,
}

impl Claude {
    /// Reads ids such as `claude-opus-4-7`, `claude-3-5-haiku-20241022` and a gateway's `anthropic/claude-opus-4.7`.
    pub fn named(model_id: &str) -> Claude {
        let id = model_id.to_ascii_lowercase();
        let name = id.split_once("claude-").map(|(_, name)| name);
        let words = name.unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric());
        let family = words.clone().find_map(|word| match word {
            "haiku" => Some(Family::Haiku),
            "sonnet" => Some(Family::Sonnet),
            "opus" => Some(Family::Opus),
            "fable" | "mythos" => Some(Family::Fable),
            _ => None,
        });
        // A date is too large to be taken for a version.
        let mut numbers = words.take(3).filter_map(|word| word.parse().ok());
        let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        Claude { is_claude: name.is_some(), family: family.unwrap_or(Family::Unknown), version }
    }

    /// Other models are served through the same protocols.
    pub fn is_claude(&self) -> bool {
        self.is_claude
    }

    /// How many of `temperature` and `top_p` it takes at once.
    pub fn most_sampling_settings(&self) -> u64 {
        match self.version {
            (5.., _) => 0,
            (4, 7..) if self.family == Family::Opus => 0,
            (4, 1..) => 1,
            _ => 2,
        }
    }

    /// The least that it can write in one reply on any platform; `None` for old models, which write 8,192 at most.
    pub fn output_limit(&self) -> Option<u64> {
        match (self.family, self.version) {
            (Family::Opus, (4, ..5)) => Some(32_000),
            (Family::Fable, _) | (_, (3, 7..) | (4.., _)) => Some(64_000),
            _ => None,
        }
    }

    pub fn takes_forced_tool(&self) -> bool {
        match self.family {
            Family::Sonnet | Family::Opus => self.version < (5, 5),
            Family::Fable => self.version < (5, 1),
            Family::Haiku | Family::Unknown => true,
        }
    }

    /// Whether Bedrock takes the beta that has it stream a tool's input as it is written.
    pub fn takes_eager_input_beta(&self) -> bool {
        self.version >= (4, 0)
    }

    /// Whether a request may end with the start of the answer.
    pub fn takes_prefill(&self) -> bool {
        self.version < (4, 6)
    }
}

/// Whether a request's own fields turn thinking on.
pub fn thinks(fields: &Json) -> bool {
    !matches!(fields["thinking"]["type"].tag(), "" | "disabled")
}

/// Those fields, for a request that forces a tool call.
pub fn without_thinking(call: &Call, fields: &Json) -> Json {
    if !thinks(fields) {
        return fields.clone();
    }
    call.warn("Claude cannot think and be made to call a tool at once, so thinking was left off for that call.");
    fields.without(&["thinking"])
}

/// Whether the call's model can be made to call a tool. Warns if it cannot.
pub fn may_force_tool(call: &Call) -> bool {
    let takes_it = Claude::named(&call.model_id()).takes_forced_tool();
    if !takes_it {
        call.warn(&format!("{} cannot be made to call a tool, so the choice was left to it.", call.model_id()));
    }
    takes_it
}
