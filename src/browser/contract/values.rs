//! The package's own objects, which Rust passes along and reads little of.

use super::Unknown;

borrowed! {
    #[wasm_bindgen(typescript_type = "Message")]
    Message { metadata: MessageMetadata }
    MessageMetadata { usage: Option<Usage>, metrics: Option<Metrics> }
    Usage {}
    Metrics {}
    Block {}
    Tool { idempotent: bool, resumable: bool, delegates: bool }
    ToolInput {}
    ToolUseBlock { toolUseId: String, name: String, input: ToolInput }
    ToolResult { status: String, content: Vec<Block>, error: Unknown }
    /// Stream updates and finished blocks.
    Batch {}
    Interrupt {}
    AgentResult {}
    AbortSignal { aborted: bool, reason: Unknown }
    Fetch {}
    /// Makes what a retry strategy wants thrown in place of the last error.
    ErrorMaker {}
    Budgets {}
    #[wasm_bindgen(typescript_type = "ModelError")]
    ModelError { isRetryable: bool, statusCode: Option<f64>, retryAfterMs: Option<f64>, retryHints: RetryHints }
    /// `suspects` is JSON text.
    RetryHints { repair: Option<String>, suspects: Option<String> }
}

records! {
    ToolUse { name: String, toolUseId: String, input: ToolInput }
    Redaction { userMessage: String }
}
