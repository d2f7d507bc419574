//! The protocols that this instance can speak.
//!
//! Each is a part of the wasm, and installs itself here when it is linked. Code that named one directly would draw it
//! into the core.

use std::cell::Cell;

use crate::failure::Failure;
use crate::json::Json;

use super::anthropic::Anthropic;
use super::bedrock::Bedrock;
use super::google::Google;
use super::openai::{Chat, Responses};
use super::{Call, Emitter, MediaLimits, Protocol, Reader, Refusal, Rejection, Request};

type Installed = Vec<(&'static str, &'static dyn Protocol)>;

thread_local! {
    static INSTALLED: Cell<Installed> = const { Cell::new(Vec::new()) };
}

pub fn protocol_named(name: &str) -> Option<&'static dyn Protocol> {
    let find = |installed: &mut Installed| installed.iter().find(|each| each.0 == name).map(|each| each.1);
    // Only the package's wasm comes in parts.
    if cfg!(not(target_arch = "wasm32")) && with_installed(find).is_none() {
        all();
    }
    with_installed(find)
}

pub fn all() {
    anthropic();
    bedrock();
    google();
    openai_chat();
    openai_responses();
}

pub fn anthropic() {
    install("anthropic", &Anthropic);
}

pub fn bedrock() {
    install("bedrock", &Bedrock);
}

pub fn google() {
    install("google", &Google);
}

pub fn openai_chat() {
    install("openai-chat", &Chat);
}

pub fn openai_responses() {
    install("openai-responses", &Responses);
}

/// What a JavaScript library borrows of each protocol. These come last, so that they never hide a whole one.
pub fn for_libraries() {
    let borrowed: [(_, &dyn Protocol); 5] = [
        ("anthropic", &Borrowed(Anthropic)),
        ("bedrock", &Borrowed(Bedrock)),
        ("google", &Borrowed(Google)),
        ("openai-chat", &Borrowed(Chat)),
        ("openai-responses", &Borrowed(Responses)),
    ];
    with_installed(|installed| installed.extend(borrowed));
}

fn install(name: &'static str, protocol: &'static dyn Protocol) {
    with_installed(|installed| installed.insert(0, (name, protocol)));
}

fn with_installed<T>(action: impl FnOnce(&mut Installed) -> T) -> T {
    let mut installed = INSTALLED.take();
    let result = action(&mut installed);
    INSTALLED.set(installed);
    result
}

/// A protocol's limits and errors, without the code that writes its requests and reads its replies.
struct Borrowed<P>(P);

impl<P: Protocol> Protocol for Borrowed<P> {
    fn label(&self) -> &'static str {
        self.0.label()
    }

    fn media_limits(&self) -> MediaLimits {
        self.0.media_limits()
    }

    fn classify(&self, call: &Call, refusal: &Refusal) -> Failure {
        self.0.classify(call, refusal)
    }

    fn request(&self, _: &Call) -> Result<Request, Failure> {
        Err(left_to_the_library())
    }

    fn reader(&self, _: &Call, _: &Request) -> Box<dyn Reader> {
        Box::new(NoReader)
    }
}

struct NoReader;

impl Reader for NoReader {
    fn read(&mut self, _: &str, _: &Json, _: &mut Emitter) -> Result<(), Rejection> {
        Err(left_to_the_library().into())
    }
}

fn left_to_the_library() -> Failure {
    Failure::other("Only the library speaks this protocol.")
}
