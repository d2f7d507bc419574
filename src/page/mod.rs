//! What a model is told of a web page. TypeScript walks the DOM, and what it found is decided on here.

pub mod arrival;
pub mod changes;
pub mod fields;
pub mod line;
pub mod mask;
pub mod outline;
#[cfg(test)]
mod tests;
