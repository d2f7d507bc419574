//! Vertex AI can stream a call's arguments as pieces, each a JSON path with a value or with more of a string.
//!
//! Nothing says that pieces come in the order of the document, so they are put into a tree once all have come. A node
//! is found by the digest of its path, which keeps the work linear in the length of the pieces.

use crate::conversation::digest::{Digest, Tally};
use crate::json::{Json, MAX_DEPTH, Text, TextBuffer};

/// A call's pieces. A run that adds to one string is joined as it comes, so that little is left to do at the end.
#[derive(Default)]
pub struct Pieces {
    /// The first piece of each run, and the run's text.
    runs: Vec<(Json, TextBuffer)>,
    will_continue: bool,
}

impl Pieces {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn push(&mut self, piece: &Json) {
        self.will_continue = piece["willContinue"].is_true();
        let text = piece["stringValue"].text();
        let is_same_string =
            |first: &Json| first["stringValue"].text().is_some() && first["jsonPath"].tag() == piece["jsonPath"].tag();
        if text.is_none() || !self.runs.last().is_some_and(|(first, _)| is_same_string(first)) {
            self.runs.push((piece.clone(), TextBuffer::default()));
        }
        if let Some((text, (_, joined))) = text.zip(self.runs.last_mut()) {
            joined.push(&text);
        }
    }

    /// The arguments as JSON text. Where the pieces do not make a whole, words that are no JSON, so that no tool runs.
    pub fn assemble(&self, is_closed: bool) -> String {
        let mut tree = Tree { nodes: vec![Node::Object(Vec::new())], places: Tally::default() };
        let misfit = self.runs.iter().find(|(piece, joined)| tree.add(piece, joined).is_none());
        let unfinished = self.runs.last().filter(|_| !is_closed && self.will_continue);
        match misfit.or(unfinished) {
            Some((piece, _)) => ["(no whole value came for ", &piece["jsonPath"].decoded(), ")"].concat(),
            None if self.is_empty() && !is_closed => "(no arguments came)".to_owned(),
            None => tree.json(0).stringify(),
        }
    }
}

/// Children are indexes into the tree's nodes.
enum Node {
    Unset,
    Scalar(Json),
    String(TextBuffer),
    Array(Vec<usize>),
    Object(Vec<(Text, usize)>),
}

#[derive(PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
}

struct Tree {
    nodes: Vec<Node>,
    places: Tally,
}

impl Tree {
    /// `None` if the piece's path cannot be read, or contradicts an earlier one.
    fn add(&mut self, piece: &Json, joined: &TextBuffer) -> Option<()> {
        let path = piece["jsonPath"].decoded();
        let mut rest = path.strip_prefix('$')?;
        let (mut at, mut depth) = (0, 0);
        while !rest.is_empty() {
            depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
            at = self.child(at, next_step(&mut rest)?)?;
        }

        let node = self.nodes.get_mut(at)?;
        match (piece["stringValue"].text().map(|_| joined.text()), &mut *node) {
            (Some(more), Node::String(so_far)) => so_far.push(&more),
            (Some(start), Node::Unset) => {
                let mut so_far = TextBuffer::default();
                so_far.push(&start);
                *node = Node::String(so_far);
            }
            (None, Node::Unset) => {
                *node = Node::Scalar(piece["numberValue"].or(&piece["boolValue"]).or(&Json::Null).clone())
            }
            // A piece with no value only says that the string is complete.
            (None, Node::String(_)) if piece.without(&["jsonPath", "willContinue"]).members().is_empty() => {}
            _ => return None,
        }
        Some(())
    }

    /// Finds or adds a child.
    fn child(&mut self, parent: usize, step: Step) -> Option<usize> {
        let new = self.nodes.len();
        let node = self.nodes.get_mut(parent)?;
        if matches!(node, Node::Unset) {
            *node = if matches!(step, Step::Key(_)) { Node::Object(Vec::new()) } else { Node::Array(Vec::new()) };
        }
        match (node, step) {
            (Node::Array(items), Step::Index(index)) if index == items.len() => items.push(new),
            (Node::Array(items), Step::Index(index)) => return items.get(index).copied(),
            (Node::Object(members), Step::Key(key)) => {
                let place = Digest::of(&key).nth(parent);
                if let known @ 1.. = self.places.get(place) {
                    return Some(known);
                }
                self.places.add(place, new);
                members.push((key.into(), new));
            }
            _ => return None,
        }
        self.nodes.push(Node::Unset);
        Some(new)
    }

    fn json(&self, at: usize) -> Json {
        match self.nodes.get(at) {
            Some(Node::Scalar(value)) => value.clone(),
            Some(Node::String(text)) => Json::String(text.text()),
            Some(Node::Array(items)) => items.iter().map(|item| self.json(*item)).collect(),
            Some(Node::Object(members)) => {
                Json::Object(members.iter().map(|(key, member)| (key.clone(), self.json(*member))).collect())
            }
            Some(Node::Unset) | None => Json::Null,
        }
    }
}

/// Takes `.key`, `[0]`, `['key']` or `["key"]` off the front of a path.
pub fn next_step(path: &mut &str) -> Option<Step> {
    let (step, rest) = match path.as_bytes() {
        [b'.', ..] => {
            let name = path.get(1..)?;
            let (key, rest) = name.split_at_checked(name.find(['.', '[']).unwrap_or(name.len()))?;
            (Step::Key((!key.is_empty()).then_some(key)?.to_owned()), rest)
        }
        [b'[', quote @ (b'\'' | b'"'), ..] => {
            let (mut key, mut characters) = (String::new(), path.get(2..)?.chars());
            loop {
                match characters.next()? {
                    end if end == char::from(*quote) => break,
                    '\\' => key.push(characters.next().filter(|escaped| "\\/'\"".contains(*escaped))?),
                    plain => key.push(plain),
                }
            }
            (Step::Key(key), characters.as_str().strip_prefix(']')?)
        }
        _ => {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            (Step::Index(index.parse().ok()?), rest)
        }
    };
    *path = rest;
    Some(step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object;

    fn assemble(list: &[Json], is_closed: bool) -> String {
        let mut pieces = Pieces::default();
        list.iter().for_each(|piece| pieces.push(piece));
        pieces.assemble(is_closed)
    }

    fn assembled(pieces: &str) -> String {
        assemble(Json::parse(pieces).unwrap().items(), true)
    }

    #[test]
    fn pieces_of_every_kind_make_one_value_in_whatever_order_they_come() {
        let pieces = r#"[
            {"jsonPath":"$.z.say","stringValue":"a\"\ud83d","willContinue":true},
            {"jsonPath":"$.list[0].n","numberValue":1.50},
            {"jsonPath":"$.z.say","stringValue":"\ude00","willContinue":true},
            {"jsonPath":"$.z.say"},
            {"jsonPath":"$.list[1][0]","boolValue":false},
            {"jsonPath":"$['z'][\"a.b\"]","nullValue":"NULL_VALUE"},
            {"jsonPath":"$.list[0]['it\\'s']","nullValue":null}
        ]"#;
        assert_eq!(assembled(pieces), r#"{"z":{"say":"a\"😀","a.b":null},"list":[{"n":1.50,"it's":null},[false]]}"#);
        assert_eq!(assembled("[]"), "{}");
    }

    #[test]
    fn pieces_that_do_not_fit_give_no_json() {
        let too_deep = format!("${}", ".a".repeat(MAX_DEPTH + 1));
        for path in ["a", "$", "$.", "$[0]", "$.b[4000000000]", "$.b[x]", "$['b", "$.a", "$.a.b", &too_deep] {
            let pieces =
                [object! { "jsonPath": "$.a", "boolValue": true }, object! { "jsonPath": path, "stringValue": "" }];
            assert!(Json::parse(&assemble(&pieces, true)).is_err(), "{path}");
        }
    }

    #[test]
    fn a_string_that_was_to_continue_is_whole_only_if_the_call_was_closed() {
        let pieces = [object! { "jsonPath": "$.path", "stringValue": "/tmp", "willContinue": true }];
        assert_eq!(assemble(&pieces, true), r#"{"path":"/tmp"}"#);
        assert_eq!(assemble(&pieces, false), "(no whole value came for $.path)");
    }

    #[test]
    fn many_keys_stay_apart() {
        let piece = |n: usize| object! { "jsonPath": format!("$.k{}.k{n}", n % 2), "numberValue": n };
        let args = Json::parse(&assemble(&(0..50_000).map(piece).collect::<Vec<_>>(), true)).unwrap();
        assert_eq!((args["k0"].members().len(), args["k1"]["k49999"].count()), (25_000, Some(49_999)));
    }
}
