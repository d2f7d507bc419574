//! Every object that crosses between Rust and TypeScript, declared once.
//!
//! A declaration expands to Rust's accessors and to a type in the generated `belay.d.ts`, so both compilers check it. A
//! member has one name in both languages: search for it to find the other side. Nothing is registered anywhere, so what
//! an export does not use is not linked to it.
#![allow(non_snake_case, reason = "a member has one name in both languages")]

#[macro_use]
mod macros;

mod convert;
pub mod decisions;
pub mod events;
pub mod model;
pub mod page;
pub mod parts;
pub mod run;
pub mod values;

pub use convert::{FromJs, Later, Returned, Thrown, ToJs, Unknown};
