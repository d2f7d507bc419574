//! What a provider is asked to send.

use std::cell::RefCell;

use crate::conversation::{Block, Message};
use crate::failure::Failure;
use crate::json::Json;

pub struct Call {
    /// The model's options, under their public names.
    pub config: Json,
    /// `{ baseUrl, headers, region, … }`. A header whose value is null is not sent.
    pub connection: Json,
    /// `{ apiKey }` or `{ accessKeyId, secretAccessKey, sessionToken }`, with `renewable` if a function gave them.
    pub credentials: Json,
    pub messages: Vec<Message>,
    pub system_prompt: Vec<Block>,
    /// Each is `{ name, description, inputSchema }`, with `strict: true` if the provider is to enforce the schema.
    pub tool_specs: Vec<Json>,
    /// The strict schema that the reply's text has to fit.
    pub output_schema: Option<Json>,
    /// The rest of the stream options: `{ toolChoice, modelState, dynamicTrailingBlocks, agentMetadata }`.
    pub options: Json,
    warnings: RefCell<Vec<String>>,
}

impl Call {
    /// `settings` is `{ config, connection, credentials, options }`.
    pub fn new(settings: &Json, messages: Vec<Message>) -> Result<Call, Failure> {
        let options = &settings["options"];
        Ok(Call {
            config: settings["config"].clone(),
            connection: settings["connection"].clone(),
            credentials: settings["credentials"].clone(),
            messages,
            system_prompt: Block::list(&options["systemPrompt"])?,
            tool_specs: options["toolSpecs"].items().to_vec(),
            output_schema: None,
            options: options.clone(),
            warnings: RefCell::default(),
        })
    }

    pub fn model_id(&self) -> String {
        self.config["modelId"].decoded().trim().to_owned()
    }

    /// A credential without what pasting leaves around it; `None` if that is all there is.
    pub fn credential(&self, name: &str) -> Option<String> {
        Some(bare_key(&self.credentials[name].decoded()).to_owned()).filter(|value| !value.is_empty())
    }

    /// Has the package log a warning, once for each distinct text.
    pub fn warn(&self, warning: &str) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.iter().any(|known| known == warning) {
            warnings.push(warning.to_owned());
        }
    }

    pub fn warn_no_sampling(&self) {
        self.warn(&format!("{} takes no temperature or topP, so they were left out of the request.", self.model_id()));
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }
}

/// A key without the white space, quotes and `Bearer ` that get copied with it.
pub(super) fn bare_key(pasted: &str) -> &str {
    let mut key = pasted;
    loop {
        key = key.trim_matches(|c: char| c.is_whitespace() || "\"'`“”‘’".contains(c));
        match key.split_once(char::is_whitespace) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("bearer") => key = rest,
            _ => return key,
        }
    }
}
