//! The runtime of `belay-agents`.
