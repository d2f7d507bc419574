//! An attempt that follows a refusal of content. It makes the trials of a [`ContentSearch`], and keeps the one answer
//! that leaves out no more than it has to.

use crate::json::Json;
use crate::retry::{ContentSearch, SearchStep};

use super::host::Host;
use super::sender::{Sender, Started};
use super::values::{Outcome, Pulled};

pub(super) struct Trials<V> {
    search: ContentSearch,
    step: SearchStep,
    /// The error that began the search.
    refusal: V,
}

impl<V: Clone> Trials<V> {
    pub fn begin(suspects: &Json, refusal: &V) -> Option<Trials<V>> {
        ContentSearch::begin(suspects).map(|(search, step)| Trials { search, step, refusal: refusal.clone() })
    }

    /// Whether the search has its result, which after [`Trials::run`] it lacks only if another failure cut it short.
    pub fn is_over(&self) -> bool {
        self.step != SearchStep::Try
    }

    /// Once the culprits are known, puts them on record. Fails if a person has to be told of one.
    pub fn conclude<H: Host<Error = V>>(&self, host: &H) -> Outcome<(), H> {
        if self.step == SearchStep::NotFound {
            return Err(self.refusal.clone());
        }
        if !self.search.trial().items().is_empty() {
            host.remember(&self.search.model_state())?;
        }
        self.search.complaint().map_or(Ok(()), |complaint| Err(host.with_advice(&self.refusal, &complaint)))
    }

    /// Fails with the attempt's error.
    pub async fn run<H: Host<Error = V>>(&mut self, host: &H, sender: &mut Sender<'_, H>) -> Outcome<Started<H>, H> {
        while self.step == SearchStep::Try {
            let started = match until_content(host, sender, &self.search.trial()).await {
                Ok(started) => Some(started),
                Err(error) if host.inspect(&error).suspects.is_some_and(|facts| self.search.covers(&facts)) => None,
                Err(error) => return Err(error),
            };
            self.step = self.search.report(started.is_some());
            if let Some(started) = started.filter(|_| self.is_over()) {
                return self.conclude(host).map(|()| started);
            }
        }
        self.conclude(host)?;
        sender.send(&Json::Absent)
    }
}

/// A provider may start its reply and only then refuse the request, so nothing short of content shows that it took it.
async fn until_content<H: Host>(host: &H, sender: &mut Sender<'_, H>, trial: &Json) -> Outcome<Started<H>, H> {
    let mut started = sender.send(trial)?;
    loop {
        let pulled = sender.pull(&mut started.attempt).await?;
        let is_accepted = !matches!(&pulled, Pulled::Update(batch) if !host.has_content(batch));
        started.pulled.push(pulled);
        if is_accepted {
            return Ok(started);
        }
    }
}
