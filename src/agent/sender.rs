//! The requests of one model call, trials included, and what each one's failure means for the next.

use crate::failure::{Class, NetworkKind};
use crate::json::Json;
use crate::retry::Occasion;

use super::host::Host;
use super::output::OutputForcing;
use super::values::{ModelReply, Outcome, Pulled};

pub(super) struct Sender<'a, H> {
    host: &'a H,
    pub forcing: &'a mut OutputForcing,
    /// Since the latest reply. Each gives the next request longer.
    stalls: u32,
    /// The latest pull ended in a network error.
    is_failing: bool,
}

/// An attempt, and what has been pulled from it already.
pub(super) struct Started<H: Host> {
    pub attempt: H::Attempt,
    pub pulled: Vec<Pulled<H::Batch, ModelReply<H::Message>>>,
}

impl<'a, H: Host> Sender<'a, H> {
    pub fn new(host: &'a H, forcing: &'a mut OutputForcing) -> Self {
        Sender { host, forcing, stalls: 0, is_failing: false }
    }

    pub fn send(&self, trial: &Json) -> Outcome<Started<H>, H> {
        Ok(Started { attempt: self.host.start_attempt(*self.forcing, self.stalls, trial)?, pulled: Vec::new() })
    }

    /// A network error comes out diagnosed, as far as that is worth the time yet.
    pub async fn pull(&mut self, attempt: &mut H::Attempt) -> Outcome<Pulled<H::Batch, ModelReply<H::Message>>, H> {
        let pulled = self.host.pull(attempt).await;
        let occasion = if std::mem::take(&mut self.is_failing) { Occasion::Failure } else { Occasion::FirstFailure };
        match &pulled {
            Ok(Pulled::Update(_)) => {}
            Ok(Pulled::End(_)) => self.stalls = 0,
            Err(error) => {
                if let Some(Class::Network(kind)) = self.host.inspect(error).class {
                    self.stalls += u32::from(kind == NetworkKind::Stalled);
                    self.is_failing = kind != NetworkKind::Blocked;
                }
                self.host.diagnose(error, occasion, Some(attempt)).await;
            }
        }
        pulled
    }
}
