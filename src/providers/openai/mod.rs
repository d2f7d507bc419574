//! OpenAI's two APIs, as OpenAI and the many servers that imitate it speak them.

mod auth;
mod body;
mod chat;
mod content;
mod dialect;
mod errors;
mod reply;
mod responses;
#[cfg(test)]
mod tests;

pub use body::library_options;
pub use chat::Chat;
pub use responses::Responses;
