//! A web page, as `PageReader` has walked it.

interfaces! {
    /// Nodes go by their index.
    #[wasm_bindgen(typescript_type = "PageNodes")]
    PageNodes {} & {
        line(node: u32) -> PageLine;
        reference(node: u32) -> String;
    }

    /// See [`crate::page::line::Line`].
    PageLine { role: String, name: String, states: String, text: String, }
}
