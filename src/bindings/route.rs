//! The decisions that the model router forwards.
