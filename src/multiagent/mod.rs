//! The schedule of a graph or a swarm: which node runs next, and when the run is over.
//!
//! It is a state machine over the indices of nodes. Its driver asks for the [`Action`] that is due, does it, and reports
//! back. A run that was paused or cut off gets a new schedule, which is told each node's [`Mark`].

mod edges;
mod handoffs;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

pub use edges::{Edge, Edges};
pub use handoffs::Handoffs;

/// What the driver has to do.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// Run the node, as a new step.
    Start(usize),
    /// Run the node, whose step was counted before the run was cut off.
    CarryOn(usize),
    /// Evaluate the edge's condition, and call [`Schedule::open`].
    Test(usize),
    /// Read whom the node named, and call [`Schedule::hand_off`].
    Choose(usize),
    /// The node has led to these, which are now queued. There may be none.
    Followed(usize, Vec<usize>),
    /// Announce that the node's call is over.
    Close(usize),
    /// Wait for a node to end, and call [`Schedule::finish`].
    Wait,
    End,
    TooManySteps,
    /// The last handoffs were among only this many nodes.
    Repeats(usize),
}

/// What is known of a node. It may be `Complete` and have another mark or two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// Its last run went well.
    Complete,
    /// What it leads to has not been worked out.
    Unfollowed,
    /// The same, as far as a snapshot with no schedule can tell. So it leads to no node that is complete.
    MaybeUnfollowed,
    Queued,
    Running,
    Paused,
    Answered,
    /// It failed or was cancelled.
    Stopped,
}

strings!(Mark {
    Complete = "complete",
    Unfollowed = "unfollowed",
    MaybeUnfollowed = "maybeUnfollowed",
    Queued = "queued",
    Running = "running",
    Paused = "paused",
    Answered = "answered",
    Stopped = "stopped",
});

/// How one node leads to others.
pub enum Routes {
    Edges(Edges),
    Handoffs(Handoffs),
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub steps_left: usize,
    pub concurrency: usize,
}

/// A node whose targets are being worked out.
struct Following {
    node: usize,
    skips_complete: bool,
    /// How many of its outgoing edges have been dealt with.
    edges_done: usize,
    /// How many conditions of the next edge's target have held.
    conditions_met: usize,
    targets: Vec<usize>,
}

pub struct Schedule {
    routes: Routes,
    limits: Limits,
    /// Queued, running or paused. Such a node is not queued again.
    is_busy: Vec<bool>,
    queue: VecDeque<usize>,
    /// Those that an earlier invocation began, and whether to go on is a new step.
    begun: VecDeque<(usize, bool)>,
    following: VecDeque<Following>,
    closing: Option<usize>,
    running: usize,
    /// While a node is paused, what has begun goes on and nothing else does.
    is_paused: bool,
}

impl Schedule {
    pub fn new(nodes: usize, routes: Routes, limits: Limits) -> Schedule {
        Schedule {
            routes,
            limits,
            is_busy: vec![false; nodes],
            queue: VecDeque::new(),
            begun: VecDeque::new(),
            following: VecDeque::new(),
            closing: None,
            running: 0,
            is_paused: false,
        }
    }

    /// Nodes with one mark are taken in the order in which they got it.
    pub fn mark(&mut self, node: usize, mark: Mark) {
        match mark {
            Mark::Complete => match &mut self.routes {
                Routes::Edges(edges) => edges.set_complete(node, true),
                Routes::Handoffs(handoffs) => handoffs.remember(node),
            },
            Mark::Unfollowed | Mark::MaybeUnfollowed => {
                let skips_complete = mark == Mark::MaybeUnfollowed;
                let targets = Vec::new();
                self.following.push_back(Following { node, skips_complete, edges_done: 0, conditions_met: 0, targets });
            }
            Mark::Queued => self.queue.push_back(node),
            Mark::Running | Mark::Answered => self.begun.push_back((node, mark == Mark::Answered)),
            Mark::Paused => self.is_paused = true,
            Mark::Stopped => {}
        }
        if matches!(mark, Mark::Queued | Mark::Running | Mark::Answered | Mark::Paused) {
            self.set_busy(node, true);
        }
    }

    /// A node has ended as `Complete`, `Paused` or `Stopped`.
    pub fn finish(&mut self, node: usize, mark: Mark) {
        self.running = self.running.saturating_sub(1);
        self.closing = Some(node);
        self.set_busy(node, false);
        self.mark(node, mark);
        if mark == Mark::Complete {
            self.mark(node, Mark::Unfollowed);
        }
    }

    /// The answer to [`Action::Test`].
    pub fn open(&mut self, is_open: bool) {
        let Some(following) = self.following.front_mut() else { return };
        if is_open {
            following.conditions_met += 1;
        } else {
            following.next_edge();
        }
    }

    /// The answer to [`Action::Choose`].
    pub fn hand_off(&mut self, target: Option<usize>) {
        let Some(following) = self.following.front_mut() else { return };
        following.next_edge();
        following.targets.extend(target);
        if let Some(target) = target {
            self.mark(target, Mark::Queued);
        }
    }

    pub fn next_action(&mut self) -> Action {
        // As in Strands, a swarm's handoff comes after the node's call, and a graph's within it.
        let closes_first = matches!(self.routes, Routes::Handoffs(_));
        let close = |node: &mut Option<usize>, is_due: bool| node.take_if(|_| is_due).map(Action::Close);
        close(&mut self.closing, closes_first)
            .or_else(|| self.follow())
            .or_else(|| close(&mut self.closing, true))
            .or_else(|| self.start())
            .unwrap_or(if self.running > 0 { Action::Wait } else { Action::End })
    }

    fn follow(&mut self) -> Option<Action> {
        let following = self.following.front_mut().filter(|_| !self.is_paused)?;
        match &self.routes {
            Routes::Handoffs(_) if following.edges_done == 0 => return Some(Action::Choose(following.node)),
            Routes::Handoffs(_) => {}
            Routes::Edges(edges) => {
                while let Some(target) = edges.target(following.node, following.edges_done) {
                    let is_ready =
                        edges.has_all_sources(target) && !(following.skips_complete && edges.is_complete(target));
                    if let Some(is_busy) = self.is_busy.get_mut(target).filter(|is_busy| is_ready && !**is_busy) {
                        if let Some(edge) = edges.condition(target, following.conditions_met) {
                            return Some(Action::Test(edge));
                        }
                        *is_busy = true;
                        self.queue.push_back(target);
                        following.targets.push(target);
                    }
                    following.next_edge();
                }
            }
        }
        self.following.pop_front().map(|Following { node, targets, .. }| Action::Followed(node, targets))
    }

    fn start(&mut self) -> Option<Action> {
        if self.running >= self.limits.concurrency {
            return None;
        }
        let (node, is_step) = match self.begun.pop_front() {
            Some(begun) => begun,
            None if self.is_paused => return None,
            None => (self.queue.pop_front()?, true),
        };
        match &mut self.routes {
            Routes::Edges(edges) => edges.set_complete(node, false),
            Routes::Handoffs(handoffs) => {
                if let Some(distinct) = handoffs.too_few() {
                    return Some(Action::Repeats(distinct));
                }
            }
        }
        if is_step {
            let Some(left) = self.limits.steps_left.checked_sub(1) else { return Some(Action::TooManySteps) };
            self.limits.steps_left = left;
        }
        self.running += 1;
        Some(if is_step { Action::Start(node) } else { Action::CarryOn(node) })
    }

    fn set_busy(&mut self, node: usize, is_busy: bool) {
        if let Some(place) = self.is_busy.get_mut(node) {
            *place = is_busy;
        }
    }
}

impl Following {
    fn next_edge(&mut self) {
        self.edges_done += 1;
        self.conditions_met = 0;
    }
}
