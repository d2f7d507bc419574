//! Where a server parts from OpenAI's API.
//!
//! The well-known servers are told by their address. One behind a proxy gives itself away by its first refusal; what
//! that taught is kept in `modelState`, so it costs one request in a conversation.

use crate::conversation::Message;
use crate::conversation::rejected::Rejected;
use crate::failure::Repair;
use crate::json::{Json, ToJson};
use crate::object;
use crate::providers::Call;

const STATE_KEY: &str = "belay:openai-quirks";
const STATE_VERSION: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Server {
    Azure,
    DeepSeek,
    Gemini,
    Groq,
    Mistral,
    OpenRouter,
    /// Ollama or LM Studio, going by the port.
    Desktop,
    /// OpenAI, a proxy, or a server that needs nothing special.
    Standard,
}

impl Server {
    const ADDRESSES: [(&str, Server); 11] = [
        (".azure.com", Server::Azure),
        (".azure.us", Server::Azure),
        (".azure.cn", Server::Azure),
        (".azure-api.net", Server::Azure),
        (".deepseek.com", Server::DeepSeek),
        (".googleapis.com", Server::Gemini),
        (".groq.com", Server::Groq),
        (".mistral.ai", Server::Mistral),
        (".openrouter.ai", Server::OpenRouter),
        (":11434", Server::Desktop),
        (":1234", Server::Desktop),
    ];

    pub fn of(call: &Call) -> Server {
        let url = call.connection().baseUrl().decoded().trim().to_ascii_lowercase();
        if url.contains("api-version=") {
            return Server::Azure;
        }
        let host = [".", after_scheme(&url).split(['/', '?']).next().unwrap_or_default()].concat();
        // Azure also rents out plain machines, which run any server.
        let known = Server::ADDRESSES.iter().find(|(end, _)| host.ends_with(end) && !host.contains(".cloudapp."));
        known.map_or(Server::Standard, |(_, server)| *server)
    }

    /// The path to `endpoint`. Consoles show a bare address, so a known server's is completed.
    pub fn path(call: &Call, endpoint: &str) -> String {
        let url = call.connection().baseUrl().decoded();
        let address = after_scheme(&url).trim().trim_end_matches('/');
        // Azure's own examples put an `api-version` on the bare address.
        let bare = address.split_once('?').filter(|_| address.contains(".openai.azure."));
        let address = bare.map_or(address, |(bare, _)| bare.trim_end_matches('/'));
        let root = match Server::of(call) {
            _ if address.is_empty() || address.contains(['/', '?']) => "",
            Server::Azure | Server::Groq => "/openai/v1",
            Server::Gemini => "/v1beta/openai",
            Server::OpenRouter => "/api/v1",
            Server::Mistral | Server::Desktop => "/v1",
            Server::Standard if address.eq_ignore_ascii_case("api.openai.com") => "/v1",
            Server::DeepSeek | Server::Standard => "",
        };
        [root, endpoint].concat()
    }

    /// How provenance names it. Two services may offer one model id, and not take each other's reasoning.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Server::Azure => "azure",
            Server::DeepSeek => "deepseek",
            Server::Gemini => "gemini",
            Server::Groq => "groq",
            Server::Mistral => "mistral",
            Server::OpenRouter => "openrouter",
            Server::Desktop | Server::Standard => return None,
        })
    }
}

/// Empty for a URL that is relative to the page.
fn after_scheme(url: &str) -> &str {
    url.split_once("//").map_or("", |(_, rest)| rest)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    /// Knows the output limit only as `max_tokens`.
    OldTokenLimit,
    NoStreamOptions,
    /// A reasoning model that refuses `temperature` and `top_p`.
    NoSampling,
    /// Refuses to take its reasoning back.
    NoReasoning,
    /// Wants `reasoning_content` on each assistant message, even if it is empty.
    AlwaysReasoning,
    /// Refuses to be asked for encrypted reasoning.
    NoInclude,
    /// Wants tool ids of nine letters or digits, and no user message straight after a tool's.
    MistralHistory,
    /// Wants a thought signature on each turn's first call.
    SignedCalls,
    /// Takes function tools on Chat Completions only with reasoning turned off.
    NoEffortWithTools,
    /// Refuses the life that `cacheConfig.ttl` asks for.
    NoCacheTtl,
    /// Keeps a conversation that has overflowed the window, and drops its oldest turns only when asked.
    NeedsTruncation,
    /// Refuses to be asked for that.
    NoTruncation,
}

impl Quirk {
    /// As it is stored.
    fn name(self) -> &'static str {
        match self {
            Quirk::OldTokenLimit => "oldTokenLimit",
            Quirk::NoStreamOptions => "noStreamOptions",
            Quirk::NoSampling => "noSampling",
            Quirk::NoReasoning => "noReasoning",
            Quirk::AlwaysReasoning => "alwaysReasoning",
            Quirk::NoInclude => "noInclude",
            Quirk::MistralHistory => "mistralHistory",
            Quirk::SignedCalls => "signedCalls",
            Quirk::NoEffortWithTools => "noEffortWithTools",
            Quirk::NoCacheTtl => "noCacheTtl",
            Quirk::NeedsTruncation => "needsTruncation",
            Quirk::NoTruncation => "noTruncation",
        }
    }
}

pub struct Dialect {
    pub server: Server,
    model: String,
    /// The names of the quirks that refusals have shown.
    learnt: Json,
    pub rejected: Rejected,
}

impl Dialect {
    pub fn of(call: &Call) -> Dialect {
        let (server, model) = (Server::of(call), call.model_id());
        let state = &call.options().modelState()[STATE_KEY];
        let applies =
            state["version"].count() == Some(STATE_VERSION) && is_about(state, &state["server"], &model, server);
        let learnt = if applies { state["quirks"].clone() } else { Json::Absent };
        Dialect { server, model, learnt, rejected: Rejected::read(call.options().modelState()) }
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.is_known_for(quirk) || self.learnt.items().iter().any(|name| name.tag() == quirk.name())
    }

    fn is_known_for(&self, quirk: Quirk) -> bool {
        let server = self.server;
        match quirk {
            // DeepSeek and Ollama ignore the newer name, so no refusal would show it.
            Quirk::OldTokenLimit => matches!(server, Server::DeepSeek | Server::Mistral | Server::Desktop),
            Quirk::NoStreamOptions => server == Server::Mistral,
            Quirk::AlwaysReasoning => server == Server::DeepSeek,
            Quirk::NoInclude => server == Server::Groq || self.model_is(&["gpt-3", "gpt-4"]),
            Quirk::MistralHistory => server == Server::Mistral || self.model_is(&["stral", "ixtral"]),
            Quirk::SignedCalls => server == Server::Gemini,
            // OpenRouter passes such a request on to the Responses API.
            Quirk::NoEffortWithTools => self.gpt_version() == Some((5, 6)) && server != Server::OpenRouter,
            Quirk::NoSampling
            | Quirk::NoReasoning
            | Quirk::NoCacheTtl
            | Quirk::NeedsTruncation
            | Quirk::NoTruncation => false,
        }
    }

    /// The version in an id such as `gpt-5.6-sol` or `openai/gpt-6-luna`.
    pub fn gpt_version(&self) -> Option<(u8, u8)> {
        let model = self.model.to_ascii_lowercase();
        let version = model.split_once("gpt-")?.1.split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
        let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
        Some((major.parse().ok()?, minor.parse().ok()?))
    }

    /// Whether the model's id holds one of these lower-case words.
    pub fn model_is(&self, families: &[&str]) -> bool {
        let model = self.model.to_ascii_lowercase();
        families.iter().any(|family| model.contains(family))
    }

    /// The repair that adds these quirks; `None` if the refused request already allowed for them all.
    pub fn learning(&self, quirks: &[Quirk]) -> Option<Repair> {
        let mut names = self.learnt.items().to_vec();
        names.extend(quirks.iter().filter(|quirk| !self.has(**quirk)).map(|quirk| quirk.name().to_json()));
        (names.len() > self.learnt.items().len()).then(|| {
            let state =
                object! { "version": STATE_VERSION, "server": self.server.name(), "model": self.model, "quirks": names };
            Repair::Request(object! {}.with(STATE_KEY, &state))
        })
    }

    pub fn takes_reasoning(&self, protocol: &str, message: &Message) -> bool {
        self.wrote(protocol, message) && !self.has(Quirk::NoReasoning) && !self.rejected.contains(message)
    }

    /// Whether this model wrote the message, on this server and over `protocol`.
    pub fn wrote(&self, protocol: &str, message: &Message) -> bool {
        let origin = message.provenance();
        origin["provider"].tag() == protocol && is_about(origin, &origin["replay"]["server"], &self.model, self.server)
    }
}

fn is_about(record: &Json, recorded_server: &Json, model: &str, server: Server) -> bool {
    record["model"].decoded() == model && recorded_server.tag() == server.name().unwrap_or_default()
}
