//! What the parser of partial JSON and the rules for attachments give.

records! {
    /// See [`crate::partial_json::Scan`].
    JsonScan { changes: String, state: String, unread: u32 }
    /// See [`crate::attachments::Plan`].
    AttachmentPlan { kind: String, format: String, mostBytes: u32, encoding: Option<String>, isTurned: bool }
}
