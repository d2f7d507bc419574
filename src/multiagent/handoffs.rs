//! A swarm's recent handoffs, which tell when it is going round in circles.

use std::collections::VecDeque;

pub struct Handoffs {
    /// With 0, nothing is looked for.
    window: usize,
    least_distinct: usize,
    recent: VecDeque<usize>,
}

impl Handoffs {
    pub fn new(window: usize, least_distinct: usize) -> Handoffs {
        Handoffs { window, least_distinct, recent: VecDeque::new() }
    }

    pub(super) fn remember(&mut self, node: usize) {
        self.recent.push_back(node);
        if self.recent.len() > self.window {
            self.recent.pop_front();
        }
    }

    /// How many nodes a full window has, if that is too few.
    pub(super) fn too_few(&self) -> Option<usize> {
        let is_first = |(place, node): &(usize, &usize)| !self.recent.iter().take(*place).any(|other| other == *node);
        let distinct = self.recent.iter().enumerate().filter(is_first).take(self.least_distinct).count();
        (self.recent.len() == self.window && distinct < self.least_distinct).then_some(distinct)
    }
}
