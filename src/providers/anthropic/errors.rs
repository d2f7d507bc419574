//! What Anthropic's errors mean.

use crate::failure::{Class, Failure, Repair};
use crate::providers::{Call, Refusal};

use super::request::SentHistory;

pub fn classify(call: &Call, refusal: &Refusal) -> Failure {
    let error = refusal.error();
    let code = error["type"].tag();
    let status = match code {
        // Compatible servers use these two loosely, so a status that came with them says more.
        "invalid_request_error" => refusal.status.or(Some(400)),
        "api_error" => refusal.status.or(Some(500)),
        "authentication_error" => Some(401),
        "billing_error" => Some(402),
        "permission_error" => Some(403),
        "not_found_error" => Some(404),
        "request_too_large" => Some(413),
        "rate_limit_error" => Some(429),
        "timeout_error" => Some(504),
        "overloaded_error" => Some(529),
        _ => refusal.status.or(error["code"].count().and_then(|status| status.try_into().ok())),
    };
    let is_out_of_credit =
        [code, error["details"]["error_code"].tag()].iter().any(|code| code.ends_with("spend_limit_reached"))
            || refusal.says("credit balance is too low")
            || refusal.says("reached your specified") && refusal.says("usage limits");
    let class = if is_out_of_credit { Class::Quota } else { refusal.class_by_status(status) };

    let failure = refusal.failure(class, code);
    match class {
        Class::Auth if refusal.says("cors requests are not allowed") => failure
            .advising("This organization does not let pages call Anthropic: point clientConfig.baseURL at a proxy."),
        Class::Auth if refusal.says("expired") => failure.with_repair(Some(Repair::Credentials)),
        Class::Other if status == Some(413) => failure.advising("Send fewer or smaller images and documents."),
        Class::Other if status == Some(400) => failure.with_repair(without_refused_blocks(call, refusal)),
        _ => failure,
    }
}

/// If the complaint is about blocks that Anthropic itself wrote, the repair that stops sending them.
fn without_refused_blocks(call: &Call, refusal: &Refusal) -> Option<Repair> {
    let SentHistory { turns, rejected } = SentHistory::of(call);
    let from_named = named_message(&refusal.message).and_then(|index| turns.get(index..));
    let is_about_thinking = refusal.says("bound to a different conversation")
        || refusal.says("thinking")
            && ["signature", "cannot be modified", "invalid `data`"].iter().any(|w| refusal.says(w));
    if is_about_thinking {
        // Later thinking is bound to the refused block. A gateway may number messages in its own way.
        let named = from_named.filter(|turns| turns.first().is_some_and(|turn| turn.has_reasoning()));
        return rejected.adding(named.unwrap_or(&turns), &call.messages);
    }
    // A server-side call and its result can be in two replies, so all of them go.
    let has_server_blocks = from_named?.first()?.provenance()["replay"].is_present();
    has_server_blocks.then(|| rejected.adding(&turns, &call.messages))?
}

/// The index in a complaint such as `messages.3.content.0: …`.
fn named_message(complaint: &str) -> Option<usize> {
    complaint.split_once("messages.")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
