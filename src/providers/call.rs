//! What a provider is asked to send.

use std::cell::RefCell;
use std::rc::Rc;

use crate::conversation::{Block, Messages};
use crate::failure::Failure;
use crate::json::Json;
use crate::options::{CallSettings, Connection, Credentials, ModelConfig, StreamOptions};

use super::TurnCache;

/// One attempt's history and options, as they were read from its `NativeCall`.
pub struct Call {
    config: Json,
    connection: Json,
    credentials: Json,
    pub messages: Messages,
    /// Repairs and writes the messages.
    pub turns: Rc<TurnCache>,
    pub system_prompt: Vec<Block>,
    /// Each is `{ name, description, inputSchema }`, with `strict: true` if the provider is to enforce the schema.
    pub tool_specs: Vec<Json>,
    /// The strict schema that the reply's text has to fit.
    pub output_schema: Option<Json>,
    options: Json,
    warnings: RefCell<Vec<String>>,
}

impl Call {
    /// `settings` is a [`CallSettings`].
    pub fn new(settings: &Json, messages: Messages) -> Result<Call, Failure> {
        let settings = CallSettings(settings);
        let options = StreamOptions(settings.options());
        Ok(Call {
            config: settings.config().clone(),
            connection: settings.connection().clone(),
            credentials: settings.credentials().clone(),
            messages,
            turns: Rc::default(),
            system_prompt: Block::list(options.systemPrompt())?,
            tool_specs: options.toolSpecs().items().to_vec(),
            output_schema: None,
            options: options.0.clone(),
            warnings: RefCell::default(),
        })
    }

    pub fn config(&self) -> ModelConfig<'_> {
        ModelConfig(&self.config)
    }

    pub fn connection(&self) -> Connection<'_> {
        Connection(&self.connection)
    }

    pub fn credentials(&self) -> Credentials<'_> {
        Credentials(&self.credentials)
    }

    pub fn options(&self) -> StreamOptions<'_> {
        StreamOptions(&self.options)
    }

    pub fn model_id(&self) -> String {
        self.config().modelId().decoded().trim().to_owned()
    }

    /// A credential without what pasting leaves around it; `None` if that is all there is.
    pub fn credential<'a>(&'a self, key: fn(Credentials<'a>) -> &'a Json) -> Option<String> {
        Some(bare_key(&key(self.credentials()).decoded()).to_owned()).filter(|value| !value.is_empty())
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
