//! Whether to try again, and when. No browser, no clock: time and randomness are passed in.

mod backoff;
mod content_search;
mod detour;
mod diagnosis;
mod policy;
mod recognise;
mod route;
mod stall;
mod vercel;

pub use backoff::{Backoff, Growth, Jitter};
pub use content_search::{ContentSearch, SearchStep};
pub use detour::{Detour, Moment, Situation};
pub use diagnosis::{Diagnosis, DiagnosisFacts, Occasion, ProbeResults};
pub use policy::{BackoffContext, Budget, FailedAttempt, GiveUp, Policy, Verdict};
pub use recognise::{ErrorOutline, Place, recognise};
pub use route::{CandidateFailure, Failover, Move, PlannedRetry, Route, Visit};
pub use stall::StallPolicy;
pub use vercel::{VercelFailedAttempt, VercelPolicy, VercelVerdict};
