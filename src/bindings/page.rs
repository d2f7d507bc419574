//! What `PageReader` forwards. `secrets` is what the page's secret fields hold, one on each line.

use std::cell::Cell;

use wasm_bindgen::prelude::*;

use crate::browser::contract::Thrown;
use crate::browser::contract::page::PageNodes;
use crate::page::changes::{Reading, changes};
use crate::page::fields::Field;
use crate::page::line::{Line, plain, short};
use crate::page::mask::Secrets;
use crate::page::outline::{Page, outline};

struct Walked<'a> {
    nodes: &'a PageNodes,
    shape: &'a [u32],
    /// What JavaScript threw, which the export throws in its turn.
    thrown: &'a Cell<Option<JsValue>>,
}

impl Walked<'_> {
    fn or_default<T: Default>(&self, result: Thrown<T>) -> T {
        result.map_err(|thrown| self.thrown.set(Some(thrown))).unwrap_or_default()
    }
}

impl Page for Walked<'_> {
    fn shape(&self) -> &[u32] {
        self.shape
    }

    fn line(&self, node: usize) -> Line {
        let line = self.nodes.line(&(node as u32));
        self.or_default(line.map(|line| Line {
            role: line.role(),
            name: line.name(),
            states: line.states(),
            text: line.text(),
        }))
    }

    fn reference(&self, node: usize) -> String {
        self.or_default(self.nodes.reference(&(node as u32)))
    }
}

#[wasm_bindgen(js_name = writeOutline)]
pub fn write_outline(
    nodes: &PageNodes,
    shape: &[u32],
    secrets: &str,
    from: Option<u32>,
    skip: usize,
) -> Thrown<String> {
    let thrown = &Cell::new(None);
    let from = from.map(|node| (node as usize, skip));
    let text = outline(&Walked { nodes, shape, thrown }, &Secrets::new(secrets), from);
    thrown.take().map_or(Ok(text), Err)
}

#[wasm_bindgen(js_name = writeChanges)]
pub fn write_changes(
    old_nodes: &PageNodes,
    old_shape: &[u32],
    old_facts: &str,
    nodes: &PageNodes,
    shape: &[u32],
    facts: &str,
    secrets: &str,
) -> Thrown<String> {
    let thrown = &Cell::new(None);
    let before = Reading { page: &Walked { nodes: old_nodes, shape: old_shape, thrown }, facts: old_facts };
    let after = Reading { page: &Walked { nodes, shape, thrown }, facts };
    let text = changes(&before, &after, &Secrets::new(secrets));
    thrown.take().map_or(Ok(text), Err)
}

#[wasm_bindgen(js_name = isSecretField)]
pub fn is_secret_field(kind: &str, hints: &str, group_hints: &str, value: &str, max_length: u32, boxes: u32) -> bool {
    Field { kind, hints, group_hints, value, max_length, boxes }.is_secret()
}

#[wasm_bindgen(js_name = maskText)]
pub fn mask_text(text: &str, secrets: &str) -> String {
    plain(text, &Secrets::new(secrets))
}

#[wasm_bindgen(js_name = maskName)]
pub fn mask_name(name: &str, secrets: &str) -> String {
    short(name, &Secrets::new(secrets))
}

#[wasm_bindgen(js_name = maskAddress)]
pub fn mask_address(url: &str, secrets: &str) -> String {
    let secrets = Secrets::new(secrets);
    short(&secrets.mask_address(url), &secrets)
}
