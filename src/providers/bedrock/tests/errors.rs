use super::*;
use crate::failure::{Class, Failure, Repair};
use crate::wire::event_stream::encode;

fn refused(status: u16, name: &str, message: &str) -> Failure {
    let exchange = exchange(json!({ "credentials": { "renewable": true } }), hello());
    let headers = [("x-amzn-errortype", name)];
    exchange.http_error(
        status,
        if name.is_empty() { &[] } else { &headers },
        &json!({ "message": message }).to_string(),
    )
}

fn in_stream(headers: &[(&str, &str)], payload: &str) -> Failure {
    exchange(json!({}), hello()).replay(&[&encode(headers, payload.as_bytes())]).err().unwrap()
}

#[test]
fn each_error_has_its_class_over_http_and_inside_a_stream() {
    let rows = [
        (429, "ThrottlingException", "Too many tokens, please wait before trying again.", Class::Throttled),
        (429, "ThrottlingException", "The input is too long for now", Class::Throttled),
        (429, "ModelNotReadyException", "Not ready", Class::Throttled),
        (429, "ThrottlingException", "Too many tokens per day, please wait before trying again.", Class::Quota),
        (400, "ServiceQuotaExceededException", "Over quota", Class::Quota),
        (500, "InternalServerException", "Oops", Class::Server),
        (503, "ServiceUnavailableException", "Busy", Class::Server),
        (408, "ModelTimeoutException", "Slow", Class::Server),
        (424, "ModelStreamErrorException", "Broke", Class::Server),
        (424, "ModelErrorException", "Broke", Class::Server),
        (400, "ValidationException", "Malformed input request", Class::Other),
        (400, "ValidationException", "Input is too long for requested model.", Class::Overflow),
        (400, "ValidationException", "prompt is too long: 200049 tokens > 200000 maximum", Class::Overflow),
        (400, "ValidationException", "too many total text bytes", Class::Overflow),
        (404, "ResourceNotFoundException", "No such model", Class::Other),
        (403, "AccessDeniedException", "No access", Class::Auth),
        (403, "InvalidSignatureException", "The signature does not match", Class::Auth),
        (403, "UnrecognizedClientException", "The security token included in the request is invalid.", Class::Auth),
    ];
    for (status, name, message, class) in rows {
        let failure = refused(status, name, message);
        assert_eq!((failure.class, failure.details.code.as_deref()), (class, Some(name)), "{message}");
        assert!(failure.message.contains(message) && failure.details.repair.is_none(), "{failure:?}");

        let (initial, rest) = name.split_at(1);
        let name = initial.to_lowercase() + rest;
        let headers = [(":message-type", "exception"), (":exception-type", &name)];
        assert_eq!(in_stream(&headers, &json!({ "message": message }).to_string()).class, class, "{name}");
    }
}

#[test]
fn the_status_decides_when_the_page_cannot_see_the_name() {
    let rows =
        [(429, Class::Throttled), (424, Class::Server), (408, Class::Server), (403, Class::Auth), (400, Class::Other)];
    for (status, class) in rows {
        assert_eq!(refused(status, "", "No").class, class);
        for body in ["", "<html><title>No</title></html>"] {
            let failure = exchange(json!({}), hello()).http_error(status, &[], body);
            assert!(failure.class == class && failure.message.contains(&status.to_string()), "{failure:?}");
        }
    }
    assert_eq!(refused(429, "", "Too many tokens per day").class, Class::Quota);
}

#[test]
fn a_name_is_read_without_its_namespace() {
    let in_header = refused(400, "ThrottlingException:http://internal.amazon.com/coral/com.amazon.bedrock/", "No");
    let body = r#"{"__type":"com.amazon.coral#ThrottlingException","Message":"Wait"}"#;
    let in_body = exchange(json!({}), hello()).http_error(400, &[], body);
    assert!(in_body.message.ends_with("Wait"));
    for failure in [in_header, in_body] {
        assert_eq!((failure.class, failure.details.code.as_deref()), (Class::Throttled, Some("ThrottlingException")));
    }
}

#[test]
fn a_models_own_error_is_the_servers_fault_only_if_its_status_says_so() {
    for (original, class) in [(503, Class::Server), (400, Class::Other), (429, Class::Throttled)] {
        let body = json!({ "message": "No", "originalStatusCode": original }).to_string();
        for headers in [&[("x-amzn-errortype", "ModelErrorException")][..], &[]] {
            assert_eq!(exchange(json!({}), hello()).http_error(424, headers, &body).class, class);
        }
    }
}

#[test]
fn an_error_frame_says_everything_in_its_headers() {
    let failure =
        in_stream(&[(":message-type", "error"), (":error-code", "InternalFailure"), (":error-message", "Oops")], "");
    assert_eq!((failure.class, failure.details.code.as_deref()), (Class::Server, Some("InternalFailure")));
    assert!(failure.message.ends_with("Oops"));
}

#[test]
fn a_wrong_clock_is_set_from_the_message_or_else_from_the_date_header() {
    let repair = Some(Repair::Clock { server_time_ms: 1_440_938_160_000 });
    let slow = "Signature expired: 20150830T100000Z is now earlier than 20150830T123100Z (20150830T123600Z - 5 min.)";
    let fast =
        "Signature not yet current: 20150831T000000Z is still later than 20150830T124100Z (20150830T123600Z + 5 min.)";
    for (name, message) in [("InvalidSignatureException", slow), ("", slow), ("", fast)] {
        let failure = refused(403, name, message);
        assert_eq!((failure.class, &failure.details.repair), (Class::Auth, &repair));
        assert!(failure.message.contains("clock"));
    }
    let date = [("date", "Sun, 30 Aug 2015 12:36:00 GMT")];
    assert_eq!(
        exchange(json!({}), hello()).http_error(403, &date, r#"{"message":"Signature expired"}"#).details.repair,
        repair
    );
    assert_eq!(refused(403, "", "Signature expired").details.repair, None);
}

#[test]
fn expired_credentials_are_asked_for_again_only_if_a_function_gave_them() {
    let expired = "The security token included in the request is expired";
    for (name, message) in [
        ("ExpiredTokenException", "No"),
        ("ExpiredToken", "No"),
        ("", expired),
        ("AccessDeniedException", "Bearer Token has expired"),
    ] {
        assert_eq!(refused(403, name, message).details.repair, Some(Repair::Credentials), "{name}");
    }
    let fixed = exchange(json!({}), hello()).http_error(403, &[], &json!({ "message": expired }).to_string());
    assert_eq!((fixed.class, fixed.details.repair), (Class::Auth, None));
}

/// The signatures that are still sent after this refusal; `None` if it has no repair.
fn after_refusal(state: Value, message: &str) -> Option<(String, Value)> {
    let history = dialogue(&["a", "b", "c"].map(|signature| thoughtful_reply(signature, "bedrock", CLAUDE)));
    let call = |state: &Value| exchange(json!({ "options": { "modelState": state } }), history.clone());
    let failure = call(&state).http_error(400, &[], &json!({ "message": message }).to_string());
    let Repair::Request(state) = failure.details.repair? else { panic!("another repair") };
    Some((signatures(&call(&value(&state))), value(&state)))
}

#[test]
fn reasoning_that_is_refused_stays_out_from_the_named_message_on() {
    let bound = "messages.3.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
    let (kept, state) = after_refusal(json!({}), bound).unwrap();
    assert_eq!(kept, "a");

    let (kept, state) = after_refusal(state, bound).unwrap();
    assert_eq!(kept, "", "all of it goes when the place that is named has none");
    assert_eq!(after_refusal(state, bound), None);
}

#[test]
fn all_reasoning_goes_when_a_model_takes_none_and_none_goes_for_other_mistakes() {
    for message in [
        "The block is bound to a different conversation.",
        "messages.99.content.0: Invalid `signature` in `thinking` block",
        "This model doesn't support the reasoningContent.reasoningText.signature field.",
        "User messages cannot contain reasoning content.",
    ] {
        assert_eq!(after_refusal(json!({}), message).unwrap().0, "", "{message}");
    }
    assert_eq!(after_refusal(json!({}), "messages.1.content.0: text is blank"), None);
}
