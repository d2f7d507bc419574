use super::*;
use crate::failure::{Class, Failure, Repair};
use crate::providers::testing::sse;

const BOUND: &str = "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";

fn error(code: &str, message: &str) -> String {
    quoted(&format!("{{'type':'error','error':{{'type':'{code}','message':'{message}'}}}}"))
}

/// The request that follows a 400, if the refusal can be repaired.
fn after_refusal(history: &str, complaint: &str) -> Option<Exchange> {
    let failure = anthropic("{}", "{}", history).http_error(400, &[], &error("invalid_request_error", complaint));
    let Repair::Request(state) = failure.details.repair? else { panic!() };
    Some(anthropic("{}", &format!("{{'modelState':{}}}", state.stringify()), history))
}

fn thoughtful_history() -> String {
    around(&["1", "2", "3"].map(|id| own_reply(id, "[{'reasoning':{'signature':'s'}},{'text':'Hi'}]", "{}")))
}

#[test]
fn an_error_means_the_same_as_a_status_and_inside_a_stream() {
    let exchange = anthropic("{}", "{}", HELLO);
    for (status, code, message, class) in [
        (429, "rate_limit_error", "Your prompt is too long for your rate limit", Class::Throttled),
        (529, "overloaded_error", "Overloaded", Class::Throttled),
        (402, "billing_error", "Pay up", Class::Quota),
        (400, "invalid_request_error", "Your credit balance is too low", Class::Quota),
        (400, "invalid_request_error", "You have reached your specified API usage limits.", Class::Quota),
        (500, "api_error", "Internal", Class::Server),
        (504, "timeout_error", "Timed out", Class::Server),
        (401, "authentication_error", "invalid x-api-key", Class::Auth),
        (403, "permission_error", "No", Class::Auth),
        (400, "invalid_request_error", "max_tokens: Field required", Class::Other),
        (404, "not_found_error", "model: x", Class::Other),
        (413, "request_too_large", "Request exceeds the maximum size", Class::Other),
        (400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum", Class::Overflow),
        (400, "invalid_request_error", "input length and `max_tokens` exceed context limit", Class::Overflow),
        (413, "request_too_large", "Prompt is too long", Class::Overflow),
        (500, "server_error", "Context size has been exceeded.", Class::Overflow),
    ] {
        let body = error(code, message);
        let in_stream: Failure = exchange.replay(&[&sse(&[&body])]).err().unwrap();
        for failure in [exchange.http_error(status, &[], &body), in_stream] {
            assert_eq!((failure.class, failure.details.code.as_deref()), (class, Some(code)), "{message}");
            assert!(failure.message.contains(message) && failure.details.repair.is_none());
        }
    }
}

#[test]
fn a_spending_limit_is_no_throttle() {
    let body = quoted("{'error':{'type':'rate_limit_error','details':{'error_code':'enforced_spend_limit_reached'}}}");
    assert_eq!(anthropic("{}", "{}", HELLO).http_error(429, &[], &body).class, Class::Quota);
}

#[test]
fn a_body_that_says_nothing_is_classed_by_its_status() {
    for (status, body, class) in [(529, "", Class::Throttled), (502, "<html>", Class::Server), (413, "", Class::Other)]
    {
        assert_eq!(anthropic("{}", "{}", HELLO).http_error(status, &[], body).class, class);
    }
}

#[test]
fn an_organization_that_forbids_pages_is_told_to_use_a_proxy() {
    let body = error("authentication_error", "CORS requests are not allowed for this Organization");
    assert!(anthropic("{}", "{}", HELLO).http_error(401, &[], &body).message.contains("proxy"));
}

#[test]
fn refused_thinking_is_dropped_from_the_named_message_on() {
    let next = after_refusal(&thoughtful_history(), &format!("messages.3.content.0: {BOUND}")).unwrap();
    assert_eq!(reply_types(&next), ["thinking text", "text", "text"]);
}

#[test]
fn all_thinking_is_dropped_when_the_refusal_names_no_message_that_has_any() {
    for place in ["", "messages.4.content.0: ", "messages.99.content.0: "] {
        let next = after_refusal(&thoughtful_history(), &format!("{place}{BOUND}")).unwrap();
        assert_eq!(reply_types(&next), ["text"; 3]);
    }
}

#[test]
fn other_refusals_cost_no_thinking() {
    assert!(after_refusal(&thoughtful_history(), "messages.1.content.1: text is too long").is_none());
    assert!(after_refusal(HELLO, BOUND).is_none());
}

#[test]
fn refused_server_side_blocks_are_dropped() {
    let history = around(&[own_reply("1", "[{'text':'Hi'}]", "{'replay':{'layout':[{'type':'server_tool_use'}]}}")]);
    let next = after_refusal(&history, "messages.1: `web_search` tool use was found without a result").unwrap();
    assert_eq!(reply_types(&next), ["text"]);
}
