//! Refusals, credentials and dialects, which the two APIs share; and the helpers of both APIs' tests.

use crate::failure::{Class, Failure, NetworkKind, Repair};
use crate::json::Json;
use crate::object;
use crate::providers::Exchange;
use crate::providers::testing::{Outcome, exchange};

pub const CHAT: &str = "openai-chat";
pub const RESPONSES: &str = "openai-responses";
pub const TRUNCATED: Class = Class::Network(NetworkKind::Truncated);
pub const HELLO: &str = r#"{"role":"user","content":[{"text":"Hi"}],"trackingId":"first"}"#;

pub fn json(text: &str) -> Json {
    Json::parse(text).unwrap()
}

#[derive(Clone)]
pub struct Setup {
    protocol: &'static str,
    url: &'static str,
    config: Json,
    options: Json,
    key: &'static str,
}

impl Setup {
    pub fn new(protocol: &'static str) -> Setup {
        Setup { protocol, url: "/api", config: object! { "modelId": "m" }, options: object! {}, key: "dummy-key" }
    }

    pub fn at(self, url: &'static str) -> Setup {
        Setup { url, ..self }
    }

    pub fn config(self, config: &str) -> Setup {
        Setup { config: self.config.merged(&json(config)), ..self }
    }

    pub fn options(self, options: &Json) -> Setup {
        Setup { options: self.options.merged(options), ..self }
    }

    /// As it is for the attempt after this failure.
    pub fn repaired(self, failure: &Failure) -> Setup {
        let Some(Repair::Request(state)) = &failure.details.repair else { panic!("no repair: {failure:?}") };
        let state = self.options["modelState"].merged(state);
        self.options(&object! { "modelState": state })
    }

    pub fn with(&self, messages: &[&str]) -> Exchange {
        let settings = object! {
            "config": self.config,
            "connection": object! { "baseUrl": self.url },
            "credentials": object! { "apiKey": self.key, "renewable": true },
            "options": self.options,
        };
        exchange(self.protocol, &settings.stringify(), &format!("[{}]", messages.join(",")))
    }

    pub fn hello(&self) -> Exchange {
        self.with(&[HELLO])
    }
}

/// A reply as the history holds it.
pub fn stored(outcome: &Outcome) -> String {
    object! { "role": "assistant", "content": outcome.content, "metadata": outcome.reply.metadata }.stringify()
}

pub fn result(id: &str) -> String {
    format!(r#"{{"role":"user","content":[{{"toolResult":{{"toolUseId":"{id}","content":[{{"text":"ok"}}]}}}}]}}"#)
}

/// Any split gives the same events, and any cut before `proof` has ended is truncated.
pub fn assert_splits_and_cuts(exchange: &Exchange, bytes: &[u8], proof: &str) {
    let whole = exchange.replay(&[bytes]).unwrap();
    let proven_at = str::from_utf8(bytes).unwrap().find(proof).unwrap() + proof.len();
    for at in 0..bytes.len() {
        assert_eq!(exchange.replay(&[&bytes[..at], &bytes[at..]]).unwrap().events, whole.events, "split at {at}");
        match exchange.replay(&[&bytes[..at]]) {
            Ok(cut) => assert!(at >= proven_at && cut.content == whole.content, "cut at {at}"),
            Err(failure) => assert!(at < proven_at && failure.class == TRUNCATED, "cut at {at}: {failure:?}"),
        }
    }
}

fn refuse(status: u16, error: &str) -> Failure {
    Setup::new(CHAT).hello().http_error(status, &[], &format!(r#"{{"error":{error}}}"#))
}

#[test]
fn each_refusal_has_its_class_over_http_and_inside_a_stream() {
    let rows = [
        (429, r#"{"code":"rate_limit_exceeded","message":"Slow down"}"#, Class::Throttled),
        (429, r#"{"type":"insufficient_quota","code":null,"message":"No"}"#, Class::Quota),
        (429, r#"{"code":"credit_balance_exhausted"}"#, Class::Quota),
        (429, r#"{"code":"organization_usage_limit_exceeded"}"#, Class::Quota),
        (429, r#"{"code":"organization_spend_limit_exceeded"}"#, Class::Quota),
        (429, r#"{"code":"project_spend_limit_exceeded"}"#, Class::Quota),
        (429, r#"{"code":"rate_limit_exceeded","message":"Request too large: Limit 30, Requested 31."}"#, Class::Other),
        (413, r#"{"code":"rate_limit_exceeded","message":"Request too large: Limit 6, Requested 90,"}"#, Class::Other),
        (
            429,
            r#"{"code":"rate_limit_exceeded","message":"Request too large: Limit 9, Requested 8"}"#,
            Class::Throttled,
        ),
        (400, r#"{"type":"invalid_request_error","code":"context_length_exceeded"}"#, Class::Overflow),
        (400, r#"{"type":"invalid_request_error","message":"Reduce the length of the messages"}"#, Class::Overflow),
        (400, r#"{"type":"invalid_request_error","message":"Bad field"}"#, Class::Other),
        (400, r#"{"code":"content_filter","message":"Filtered"}"#, Class::Other),
        (500, r#"{"type":"server_error","message":"Oops"}"#, Class::Server),
        (401, r#"{"type":"invalid_request_error","code":"invalid_api_key"}"#, Class::Auth),
        // OpenRouter
        (402, r#"{"code":402,"message":"Insufficient credits"}"#, Class::Quota),
        (402, r#"{"code":402,"metadata":{"limit_source":"openrouter_in_flight_budget"}}"#, Class::Throttled),
        (403, r#"{"code":403,"message":"Flagged","metadata":{"reasons":["violence"]}}"#, Class::Other),
        (403, r#"{"code":403,"message":"Key disabled"}"#, Class::Auth),
        (408, r#"{"code":408,"message":"Timed out"}"#, Class::Server),
        (502, r#"{"code":502,"message":"Down"}"#, Class::Server),
        (400, r#"{"code":400,"message":"Failed","metadata":{"raw":"prompt is too long"}}"#, Class::Overflow),
        // DeepSeek
        (422, r#"{"code":"invalid_request_error","message":"Bad value"}"#, Class::Other),
        // llama.cpp and LM Studio
        (400, r#"{"code":400,"type":"exceed_context_size_error","message":"Too much"}"#, Class::Overflow),
        (500, r#"{"code":500,"type":"server_error","message":"Context size has been exceeded."}"#, Class::Overflow),
        (400, r#""The prompt is greater than the context length""#, Class::Overflow),
        // Gemini
        (400, r#"{"code":400,"message":"Please pass a valid API key","status":"INVALID_ARGUMENT"}"#, Class::Auth),
        (429, r#"{"code":429,"message":"You exceeded your current quota"}"#, Class::Throttled),
        (429, r#"{"code":429,"details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}"#, Class::Quota),
    ];
    for (status, error, class) in rows {
        assert_eq!(refuse(status, error).class, class, "{error}");
        let chunk = format!("data: {{\"error\":{error}}}\n\n");
        assert_eq!(Setup::new(CHAT).hello().replay(&[chunk.as_bytes()]).err().unwrap().class, class, "{error}");
        let event = format!("data: {{\"type\":\"response.failed\",\"response\":{{\"error\":{error}}}}}\n\n");
        assert_eq!(Setup::new(RESPONSES).hello().replay(&[event.as_bytes()]).err().unwrap().class, class, "{error}");
    }
}

#[test]
fn a_body_that_says_nothing_is_classed_by_its_status() {
    for (status, class) in [(402, Class::Quota), (409, Class::Server), (429, Class::Throttled), (503, Class::Server)] {
        for body in ["", "<html><title>Sorry</title></html>"] {
            let failure = Setup::new(CHAT).hello().http_error(status, &[], body);
            assert_eq!(failure.class, class);
            assert!(failure.message.contains(&status.to_string()));
        }
    }
}

#[test]
fn a_delay_is_read_from_the_body_where_a_page_sees_no_header() {
    let delay = |error| refuse(429, error).details.retry_after_ms;
    assert_eq!(delay(r#"{"message":"Please try again in 7m12.5s."}"#), Some(432_500));
    assert_eq!(delay(r#"{"message":"Please try again in 250ms."}"#), Some(250));
    assert_eq!(delay(r#"{"details":[{},{"retryDelay":"34.4s"}]}"#), Some(34_400));
}

#[test]
fn a_bad_call_is_sampled_again_and_a_refused_token_is_renewed() {
    assert_eq!(refuse(400, r#"{"code":"tool_use_failed"}"#).details.repair, Some(Repair::Resample));
    assert_eq!(refuse(401, r#"{"message":"Expired"}"#).details.repair, Some(Repair::Credentials));
    assert_eq!(refuse(403, r#"{"message":"Forbidden"}"#).details.repair, None);
}

#[test]
fn azure_gets_a_key_in_its_own_header_and_a_token_as_a_bearer() {
    let rows = [
        ("https://a.openai.azure.com/openai/v1", " key\n", ("api-key", "key")),
        ("https://A.Services.AI.Azure.com", "key", ("api-key", "key")),
        ("/proxy/deployments/d?api-version=1", "key", ("api-key", "key")),
        ("https://a.openai.azure.com/openai/v1", "eyJ.x.y", ("authorization", "Bearer eyJ.x.y")),
        ("https://vm.eastus.cloudapp.azure.com/v1", "key", ("authorization", "Bearer key")),
        ("https://notazure.com/a.azure.com", "key", ("authorization", "Bearer key")),
    ];
    for (url, key, header) in rows {
        let exchange = Setup { key, ..Setup::new(RESPONSES).at(url) }.hello();
        let http = exchange.prepare(&exchange.protocol.request(&exchange.call).unwrap(), Vec::new(), 0).unwrap();
        assert_eq!(http.headers.iter().collect::<Vec<_>>(), [("content-type", "application/json"), header], "{url}");
    }
}

#[test]
fn sampling_that_a_reasoning_model_refuses_is_left_out_with_a_warning_and_only_for_that_model() {
    let refusal = r#"{"error":{"message":"Unsupported parameter: 'temperature' is not supported with this model."}}"#;
    for protocol in [CHAT, RESPONSES] {
        let setup = Setup::new(protocol).config(r#"{"temperature":0.2,"topP":0.5}"#);
        let setup = setup.clone().repaired(&setup.hello().http_error(400, &[], refusal));
        let exchange = setup.hello();
        assert!(exchange.body()["temperature"].is_missing() && exchange.body()["top_p"].is_missing());
        assert_eq!(exchange.call.take_warnings().len(), 1);
        assert_eq!(exchange.http_error(400, &[], refusal).details.repair, None);
        assert_eq!(setup.config(r#"{"modelId":"other"}"#).hello().body()["temperature"].tag(), "0.2");
    }
}

#[test]
fn a_value_that_is_out_of_range_is_not_repaired() {
    assert_eq!(refuse(400, r#"{"message":"Invalid 'temperature': above the maximum of 2"}"#).details.repair, None);
    assert_eq!(refuse(400, r#"{"message":"max_completion_tokens is too large"}"#).details.repair, None);
}
