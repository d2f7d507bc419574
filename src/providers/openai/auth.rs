//! Where the key goes.

use crate::options::Credentials;
use crate::providers::Call;
use crate::wire::HttpRequest;

use super::dialect::Server;

pub fn authorize(call: &Call, request: &mut HttpRequest) {
    let Some(key) = call.credential(Credentials::apiKey) else { return };
    // Azure takes a key in a header of its own, and an Entra token (a JWT) as everyone else does.
    if Server::of(call) == Server::Azure && !key.starts_with("eyJ") {
        request.headers.set("api-key", &key);
    } else {
        request.headers.set("authorization", &["Bearer ", &key].concat());
    }
}
