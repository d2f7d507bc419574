//! Tools' schemas, in a form that the provider takes.
//!
//! [`adapt`] rewrites a call before its protocol sees it, and the [`Restorer`] that it gives undoes that in the reply.
//! So no protocol knows of it, and nor does the loop, a hook or a tool. It all follows from the call alone, so the same
//! history is always sent the same way, and caches hold.

mod answer;
mod mend;
mod nulls;
mod restore;
mod strict;
mod walk;
mod wrap;

use std::rc::Rc;

use crate::conversation::{Block, ToolUse};
use crate::json::{Json, Text};

use super::Call;
use answer::OUTPUT_TOOL;
use strict::Allowance;

pub use restore::Restorer;
pub use walk::repoint;

/// Whose rules a schema has to keep.
#[derive(Clone, Copy, PartialEq)]
enum Vendor {
    /// Bedrock's rules are Claude's, whatever the model.
    Claude,
    Gemini,
    /// With every server that speaks its APIs.
    OpenAi,
}

/// How the input that a model writes for a tool differs from the input that the tool takes.
#[derive(Clone)]
struct Form {
    tool: Text,
    /// What the model's input fits, once it is rid of the nulls.
    schema: Json,
    /// The one member that holds all of the input.
    wrapper: Option<String>,
    /// The model writes null for each field that it would have left out.
    has_nulls: bool,
}

/// Rewrites the call's tools, and their calls in its history. A schema that the provider takes is left as it is.
pub fn adapt(call: &mut Call, protocol: &str) -> Restorer {
    let vendor = match protocol {
        "anthropic" | "bedrock" => Vendor::Claude,
        "google" => Vendor::Gemini,
        _ => Vendor::OpenAi,
    };
    let mut allowance = Allowance::of(vendor);
    let mut forms = Vec::new();
    let wants_format = answer::is_wanted(call, vendor);
    for spec in std::mem::take(&mut call.tool_specs) {
        let tool = spec["name"].text().unwrap_or_default();
        let is_format = wants_format && tool.is(OUTPUT_TOOL);
        let (schema, wrapper) = wrap::as_object(call, vendor, &mend::mended(call, vendor, &spec));
        let strict = (is_format || call.config().strictTools().is_true())
            .then(|| allowance.make_strict(&schema).map_err(|reason| warn_not_strict(call, &tool, reason)).ok())
            .flatten();
        let has_nulls = strict.is_some() && vendor == Vendor::OpenAi && nulls::are_possible(&schema);
        match strict {
            Some(strict) if is_format => call.output_schema = Some(strict),
            Some(strict) => call.tool_specs.push(spec.with("inputSchema", &strict).with("strict", &true)),
            None => call.tool_specs.push(spec.with("inputSchema", &schema)),
        }
        if has_nulls || wrapper.is_some() {
            forms.push(Form { tool, schema, wrapper, has_nulls });
        }
    }

    let wrapper_of = |used: &ToolUse| forms.iter().find(|form| form.tool == used.name)?.wrapper.as_ref();
    for message in &mut call.messages {
        if !forms.is_empty() && message.tool_uses().any(|used| wrapper_of(used).is_some()) {
            for block in &mut Rc::make_mut(message).content {
                if let Block::ToolUse(used) = block
                    && let Some(key) = wrapper_of(used)
                {
                    used.input = Json::Absent.with(key, &used.input);
                }
            }
        }
    }
    answer::put_back_as_text(call);
    let answer = call.output_schema.is_some().then(|| answer::Reader::new(call));
    Restorer::new(forms, answer, call.options().isWatched().is_true())
}

fn warn_not_strict(call: &Call, tool: &Text, reason: &str) {
    call.warn(&format!("The tool '{}' is sent as an ordinary tool, not a strict one: {reason}.", tool.escaped()));
}

impl Form {
    /// The tool's input, from what the model wrote.
    fn restore(&self, written: &Json) -> Json {
        let input = match &self.wrapper {
            Some(key) => wrap::unwrapped(written, key, &self.schema),
            None => written.clone(),
        };
        let described = self.wrapper.as_ref().map_or(&self.schema, |key| &self.schema["properties"][key]);
        if self.has_nulls { nulls::removed(&input, vec![described], &self.schema) } else { input }
    }
}
