//! The schedule of one invocation of a `Graph` or a `Swarm`.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;

use crate::multiagent::{self, Action, Edge, Edges, Handoffs, Limits, Mark, Routes};
use crate::object;

typescript!(
    "export type ScheduleAction =",
    " | { kind: 'start' | 'carryOn' | 'choose' | 'close'; node: number }",
    " | { kind: 'test'; edge: number }",
    " | { kind: 'followed'; node: number; targets: number[] }",
    " | { kind: 'repeats'; distinct: number }",
    " | { kind: 'wait' | 'end' | 'tooManySteps' }",
);

#[wasm_bindgen]
pub struct Schedule(RefCell<multiagent::Schedule>);

#[wasm_bindgen]
impl Schedule {
    /// A graph has `edges`, with three numbers for each: its source, its target, and 1 if it has a condition.
    /// A swarm has none, and may have a `window` in which to look for repeats. The limits may be infinite.
    #[wasm_bindgen(constructor)]
    pub fn new(
        nodes: usize,
        steps_left: f64,
        concurrency: f64,
        edges: Option<Vec<u32>>,
        window: usize,
        least_distinct: usize,
    ) -> Schedule {
        let read_edge = |numbers: &[u32]| match *numbers {
            [source, target, flag] => {
                Some(Edge { source: source as usize, target: target as usize, has_condition: flag == 1 })
            }
            _ => None,
        };
        let routes = match edges {
            Some(edges) => Routes::Edges(Edges::new(nodes, edges.chunks(3).filter_map(read_edge))),
            None => Routes::Handoffs(Handoffs::new(window, least_distinct)),
        };
        let limits = Limits { steps_left: steps_left as usize, concurrency: concurrency as usize };
        Schedule(multiagent::Schedule::new(nodes, routes, limits).into())
    }

    pub fn mark(&self, node: usize, #[wasm_bindgen(unchecked_param_type = "Mark")] mark: &str) {
        self.0.borrow_mut().mark(node, Mark::from_name(mark).unwrap_or(Mark::Stopped));
    }

    pub fn finish(&self, node: usize, #[wasm_bindgen(unchecked_param_type = "Mark")] mark: &str) {
        self.0.borrow_mut().finish(node, Mark::from_name(mark).unwrap_or(Mark::Stopped));
    }

    pub fn open(&self, is_open: bool) {
        self.0.borrow_mut().open(is_open);
    }

    #[wasm_bindgen(js_name = handOff)]
    pub fn hand_off(&self, target: Option<usize>) {
        self.0.borrow_mut().hand_off(target);
    }

    /// The JSON text of a `ScheduleAction`.
    #[wasm_bindgen(js_name = nextAction)]
    pub fn next_action(&self) -> String {
        match self.0.borrow_mut().next_action() {
            Action::Start(node) => object! { "kind": "start", "node": node },
            Action::CarryOn(node) => object! { "kind": "carryOn", "node": node },
            Action::Choose(node) => object! { "kind": "choose", "node": node },
            Action::Close(node) => object! { "kind": "close", "node": node },
            Action::Test(edge) => object! { "kind": "test", "edge": edge },
            Action::Followed(node, targets) => object! { "kind": "followed", "node": node, "targets": targets },
            Action::Repeats(distinct) => object! { "kind": "repeats", "distinct": distinct },
            Action::Wait => object! { "kind": "wait" },
            Action::End => object! { "kind": "end" },
            Action::TooManySteps => object! { "kind": "tooManySteps" },
        }
        .stringify()
    }
}
