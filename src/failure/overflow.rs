//! Tells an input that does not fit the context window by its wording, which is often all that there is to go by.

/// In lower case.
const WORDINGS: [&str; 25] = [
    // Anthropic and Bedrock
    "prompt is too long",
    "input is too long",
    "input too long",
    "exceed context limit",
    "exceed your context limit",
    "exceeds context window",
    "too many total text bytes",
    // OpenAI, vLLM, OpenRouter and Mistral
    "maximum context length",
    "exceeds the context",
    "context_length_exceeded",
    "context length exceeded",
    "exceed customer model maximum",
    "exceeds the maximum number of tokens", // Gemini
    "reduce the length of the messages",    // Groq
    "maximum prompt length",                // xAI
    "greater than the context length",      // LM Studio
    "than the model's context length",      // Together and SGLang
    "than the maximum model length",        // vLLM
    "exceeded model token limit",           // Moonshot
    "context window exceeds limit",         // MiniMax
    "prompt exceeds max length",            // Z.ai
    "prompt too long",                      // Ollama
    // llama.cpp
    "exceed_context_size_error",
    "exceeds the available context size",
    "context size has been exceeded",
];

pub fn is_said_in(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    WORDINGS.iter().any(|wording| message.contains(wording))
}
