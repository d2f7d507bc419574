//! When a router sets its strategy's choice, *home*, aside for a model that works offline, and when it goes back.
//!
//! The browser can be wrong about being offline, and such a model can fail. So a detour never ends a call: when it has
//! nowhere left to go, home is tried as if there had been none.

#[cfg(test)]
mod tests;

/// Models are counted through nested routers.
#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    pub works_offline: &'a [bool],
    /// `None` until the strategy has been asked.
    pub home: Option<u32>,
    pub is_offline: bool,
    pub has_switches_left: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Moment {
    BeforeAttempt,
    Answered,
    Failed {
        is_network: bool,
        /// A retry is planned, and not as a wait for the connection.
        may_pass: bool,
    },
}

/// What an invocation keeps from one decision to the next.
#[derive(Clone, Debug, Default)]
pub struct Detour {
    /// The model that is used in place of home.
    pub away: Option<u32>,
    /// Left in this model call with retries to spare, since home might have answered sooner.
    pub hurried: Vec<u32>,
    /// Left for the rest of this model call.
    pub spent: Vec<u32>,
    pub is_mid_call: bool,
    /// In this model call, home has failed as it would offline.
    pub is_confirmed: bool,
    /// Home has been reached while the browser said that it was offline.
    pub is_refuted: bool,
}

impl Detour {
    pub fn advance(&mut self, now: &Situation, moment: Moment) {
        self.is_refuted &= now.is_offline;
        match (moment, self.away) {
            // Within a call only a failure changes the model, as that is when the loop renews its budgets.
            (Moment::BeforeAttempt, _) if self.is_mid_call => {}
            (Moment::BeforeAttempt, _) if !now.is_offline => self.away = None,
            (Moment::BeforeAttempt, Some(_)) => {}
            (Moment::BeforeAttempt, None) => self.away = self.next(now).filter(|_| self.leaves_when_offline(now)),
            (Moment::Answered, away) => {
                let has_come_back = away.is_none() && !(self.hurried.is_empty() && self.spent.is_empty());
                let is_refuted = now.is_offline && (self.is_refuted || has_come_back);
                *self = Detour { away, is_refuted, ..Detour::default() };
            }
            (Moment::Failed { is_network, .. }, None) => {
                self.is_mid_call = true;
                self.is_refuted = now.is_offline && !is_network;
                if now.is_offline && is_network {
                    self.is_confirmed = true;
                    self.away = self.next(now);
                }
            }
            (Moment::Failed { may_pass: true, .. }, Some(_)) if now.is_offline && self.is_confirmed => {}
            (Moment::Failed { may_pass, .. }, Some(away)) => {
                self.is_mid_call = true;
                if may_pass && !self.is_confirmed { &mut self.hurried } else { &mut self.spent }.push(away);
                self.away = self.next(now).filter(|_| now.is_offline);
            }
        }
    }

    /// Whether home is to be left, without waiting for it to fail, as soon as the browser is offline.
    pub fn leaves_when_offline(&self, now: &Situation) -> bool {
        let needs_network = match now.home {
            Some(home) => now.works_offline.get(home as usize) == Some(&false),
            None => now.works_offline.contains(&false),
        };
        needs_network && self.away.is_none() && !self.is_refuted && self.next(now).is_some()
    }

    fn next(&self, now: &Situation) -> Option<u32> {
        let is_open = |model: &u32| {
            now.home != Some(*model)
                && !self.spent.contains(model)
                && (self.is_confirmed || !self.hurried.contains(model))
        };
        let offline_models = (0..).zip(now.works_offline).filter_map(|(model, works)| works.then_some(model));
        offline_models.filter(|_| now.has_switches_left || now.home.is_none()).find(is_open)
    }
}
