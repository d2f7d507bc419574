//! What Bedrock's errors mean, over HTTP and inside a stream.

use crate::conversation::rejected::Rejected;
use crate::failure::{Class, Failure, Repair};
use crate::providers::{Call, Refusal};
use crate::wire::date::{parse_http_date, parse_timestamp};

use super::request;

/// How models word reasoning that they will not take back, in lower case.
const REFUSED_REASONING: [&str; 4] =
    ["bound to a different conversation", "invalid `signature`", "reasoningcontent", "reasoning content"];

pub fn classify(call: &Call, refusal: &Refusal) -> Failure {
    let code = code(refusal);
    // Inside a stream the same names start in lower case.
    let name = code.to_ascii_lowercase();
    let name = name.strip_suffix("exception").unwrap_or(&name);
    let class = match name {
        "throttling" | "modelnotready" => Class::Throttled,
        "servicequotaexceeded" => Class::Quota,
        "accessdenied" | "invalidsignature" | "expiredtoken" | "unrecognizedclient" | "incompletesignature" => {
            Class::Auth
        }
        _ => refusal.class_by_status(telling_status(name, refusal)),
    };
    match class {
        Class::Throttled if refusal.says("tokens per day") => refusal.failure(Class::Quota, &code),
        Class::Auth if refusal.says("signature expired") || refusal.says("signature not yet current") => refusal
            .failure(class, &code)
            .with_repair(server_time_ms(refusal).map(|server_time_ms| Repair::Clock { server_time_ms }))
            .advising("This device's clock is probably wrong."),
        Class::Auth if name == "expiredtoken" || refusal.says("expired") => {
            refusal.failure(class, &code).with_repair(Some(Repair::Credentials))
        }
        Class::Other if REFUSED_REASONING.iter().any(|wording| refusal.says(wording)) => {
            refusal.failure(class, &code).with_repair(without_reasoning(call, refusal))
        }
        _ => refusal.failure(class, &code),
    }
}

/// Takes out the reasoning from the message that the error names, as in `messages.3.content.0`, and from later ones.
fn without_reasoning(call: &Call, refusal: &Refusal) -> Option<Repair> {
    let sent = request::history(call);
    let named = refusal.message.split("messages.").nth(1).and_then(|path| path.split('.').next()?.parse().ok());
    let rejected = Rejected::read(call.options().modelState());
    let from = |first: usize| rejected.adding(sent.get(first..)?, &call.messages);
    named.and_then(from).or_else(|| from(0))
}

/// The error's name, out of a form such as `Name:http://…` or `com.amazon.coral#Name`.
fn code(refusal: &Refusal) -> String {
    let in_body = || refusal.body["__type"].or(&refusal.body["code"]).decoded();
    let qualified = refusal.headers.get("x-amzn-errortype").map_or_else(in_body, str::to_owned);
    let name = qualified.split([':', ',']).next().and_then(|name| name.rsplit('#').next());
    name.unwrap_or_default().to_owned()
}

/// The status that says whose fault the error is. A stream has none, and 424 only says that the model failed.
fn telling_status(name: &str, refusal: &Refusal) -> Option<u16> {
    match (name, refusal.status) {
        ("validation", _) => Some(400),
        ("resourcenotfound", _) => Some(404),
        ("internalserver" | "serviceunavailable" | "modeltimeout" | "modelstreamerror", _) => Some(500),
        ("modelerror", _) | (_, Some(424)) => {
            refusal.body["originalStatusCode"].count().map_or(Some(500), |status| u16::try_from(status).ok())
        }
        (_, status) => status,
    }
}

/// The message ends as in `… (20260101T120000Z - 5 min.)`, which a page can read even where `Date` is hidden.
fn server_time_ms(refusal: &Refusal) -> Option<u64> {
    let in_message = refusal.message.rsplit('(').next().and_then(parse_timestamp);
    in_message.or_else(|| parse_http_date(refusal.headers.get("date")?))
}
