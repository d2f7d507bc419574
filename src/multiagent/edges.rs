//! A graph's edges. Each node counts the sources that it lacks, so that a wide join costs no more than its edges.

#[derive(Clone, Copy)]
pub struct Edge {
    pub source: usize,
    pub target: usize,
    pub has_condition: bool,
}

#[derive(Clone, Default)]
struct Node {
    is_complete: bool,
    targets: Vec<usize>,
    /// The incoming edges that have a condition.
    conditions: Vec<usize>,
    /// The incoming edges whose source is not complete.
    lacking: usize,
}

pub struct Edges(Vec<Node>);

impl Edges {
    pub fn new(nodes: usize, edges: impl Iterator<Item = Edge>) -> Edges {
        let mut nodes = vec![Node::default(); nodes];
        for (index, edge) in edges.enumerate() {
            if let Some(source) = nodes.get_mut(edge.source) {
                source.targets.push(edge.target);
            }
            if let Some(target) = nodes.get_mut(edge.target) {
                target.lacking += 1;
                target.conditions.extend(edge.has_condition.then_some(index));
            }
        }
        Edges(nodes)
    }

    pub(super) fn set_complete(&mut self, node: usize, is_complete: bool) {
        let Some(source) = self.0.get_mut(node).filter(|source| source.is_complete != is_complete) else { return };
        source.is_complete = is_complete;
        for target in source.targets.clone() {
            if let Some(Node { lacking, .. }) = self.0.get_mut(target) {
                *lacking = if is_complete { lacking.saturating_sub(1) } else { *lacking + 1 };
            }
        }
    }

    pub(super) fn is_complete(&self, node: usize) -> bool {
        self.0.get(node).is_some_and(|node| node.is_complete)
    }

    pub(super) fn has_all_sources(&self, node: usize) -> bool {
        self.0.get(node).is_some_and(|node| node.lacking == 0)
    }

    pub(super) fn target(&self, node: usize, nth: usize) -> Option<usize> {
        self.0.get(node)?.targets.get(nth).copied()
    }

    pub(super) fn condition(&self, node: usize, nth: usize) -> Option<usize> {
        self.0.get(node)?.conditions.get(nth).copied()
    }
}
