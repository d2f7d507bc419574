//! Amazon Bedrock's Converse and ConverseStream.

mod citations;
mod content;
mod errors;
mod events;
mod guardrail;
mod request;
#[cfg(test)]
mod tests;

use crate::failure::{Class, Failure};
use crate::object;
use crate::options::Credentials;
use crate::wire::sigv4::{self, BodyHasher, Signer};
use crate::wire::{HttpRequest, percent_encode};

use super::{Call, Framing, MediaLimits, Protocol, Reader, Refusal, Request, eager_input};

pub struct Bedrock;

impl Protocol for Bedrock {
    fn label(&self) -> &'static str {
        content::LABEL
    }

    fn request(&self, call: &Call) -> Result<Request, Failure> {
        check_credentials(call)?;
        let streams = !call.config().stream().is_false();
        let (operation, framing) =
            if streams { ("converse-stream", Framing::AWS_EVENT_STREAM) } else { ("converse", Framing::JSON) };
        Ok(Request::new(&path(call, operation)?, request::body(call, streams), framing))
    }

    fn media_limits(&self) -> MediaLimits {
        MediaLimits {
            documents: 5,
            document_bytes: 4608 << 10,
            images: 20,
            image_bytes: 3840 << 10,
            image_side_pixels: 8000,
            takes_text_files: true,
        }
    }

    fn reader(&self, call: &Call, _request: &Request) -> Box<dyn Reader> {
        Box::new(events::ConverseReader::new(call))
    }

    fn classify(&self, call: &Call, refusal: &Refusal) -> Failure {
        eager_input::with_repair(call, refusal, errors::classify(call, refusal))
    }

    fn body_hasher(&self, call: &Call) -> Option<Box<dyn BodyHasher>> {
        let has = |key| call.credential(key).is_some();
        (has(Credentials::accessKeyId) && !has(Credentials::apiKey)).then(sigv4::body_hasher)
    }

    fn authorize(&self, call: &Call, request: &mut HttpRequest, now_ms: u64) {
        // A page cannot set `user-agent`. This is the header that the AWS SDK sends there instead.
        if let Some(agent) = call.connection().userAgent().filled() {
            request.headers.set("x-amz-user-agent", &agent.decode());
        }
        if let Some(key) = call.credential(Credentials::apiKey) {
            request.headers.set("authorization", &["Bearer ", &key].concat());
        } else if let (Some(id), Some(secret)) =
            (call.credential(Credentials::accessKeyId), call.credential(Credentials::secretAccessKey))
        {
            let (token, region) = (call.credential(Credentials::sessionToken), call.connection().region().tag());
            // Not "bedrock-runtime", as the host's name would suggest.
            let service = "bedrock";
            Signer { access_key_id: &id, secret_access_key: &secret, session_token: token.as_deref(), region, service }
                .sign(request, now_ms);
        }
    }

    fn count_request(&self, call: &Call) -> Option<(Request, &'static str)> {
        check_credentials(call).ok()?;
        let body = object! { "input": object! { "converse": request::prompt(call) } };
        Some((Request::new(&path(call, "count-tokens").ok()?, body, Framing::JSON), "inputTokens"))
    }
}

fn path(call: &Call, operation: &str) -> Result<String, Failure> {
    let id = call.model_id();
    // No encoding keeps a URL from reading these as a step along its path.
    if matches!(id.as_str(), "" | "." | "..") {
        return Err(Failure::other(&format!("\"{id}\" is not the id of a Bedrock model.")));
    }
    Ok(["/model/", &percent_encode(&id), "/", operation].concat())
}

/// AWS would refuse a request with no credentials, in words that do not say what to pass.
fn check_credentials(call: &Call) -> Result<(), Failure> {
    let has = |key| call.credential(key).is_some();
    let headers = call.connection().headers().members();
    let has_header = headers.iter().any(|(name, _)| name.escaped().eq_ignore_ascii_case("authorization"));
    if has(Credentials::apiKey) || has(Credentials::accessKeyId) && has(Credentials::secretAccessKey) || has_header {
        Ok(())
    } else if has(Credentials::accessKeyId) || has(Credentials::secretAccessKey) {
        Err(Failure::new(Class::Auth, "BedrockModel's credentials need both an accessKeyId and a secretAccessKey."))
    } else if is_run_by_aws(call.connection().baseUrl().tag()) {
        Err(Failure::no_bedrock_credentials())
    } else {
        Ok(())
    }
}

/// By the whole name, since a user's own proxy may be under `amazonaws.com` too.
fn is_run_by_aws(base_url: &str) -> bool {
    let host = base_url.trim().split(['/', '?']).nth(2).unwrap_or_default().to_ascii_lowercase();
    let domains = [".amazonaws.com", ".amazonaws.com.cn", ".amazonaws.eu", ".api.aws"];
    host.starts_with("bedrock-runtime") && domains.iter().any(|domain| host.ends_with(domain))
}
