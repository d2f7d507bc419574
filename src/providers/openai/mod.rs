//! OpenAI's two APIs, as OpenAI and the many servers that imitate it speak them.

mod body;
mod chat;
mod content;
mod dialect;
mod errors;
mod reply;
mod responses;
#[cfg(test)]
mod tests;

use crate::options::Credentials;
use crate::wire::HttpRequest;

use super::Call;
use dialect::Server;

pub use body::library_options;
pub use chat::Chat;
pub use responses::Responses;

fn authorize(call: &Call, request: &mut HttpRequest) {
    let Some(key) = call.credential(Credentials::apiKey) else { return };
    // Azure takes a key in a header of its own, and an Entra token (a JWT) as everyone else does.
    if Server::of(call) == Server::Azure && !key.starts_with("eyJ") {
        request.headers.set("api-key", &key);
    } else {
        request.headers.set("authorization", &["Bearer ", &key].concat());
    }
}
