//! The keys that Rust reads out of the package's JSON text. `pkg-template/boundary.ts` holds each list to its type.

keys! {
    /// All that a request needs but its messages.
    CallSettings { protocol, config, connection, credentials, options }

    /// What a model that speaks through a library adds to its [`CallSettings`].
    ForeignSettings {
        label,
        /// Those of the library's settings that some models refuse.
        given,
    }
    GivenSettings { sampling, ttl, providerOptions }

    /// A model's options, under their public names.
    ModelConfig {
        modelId, maxTokens, temperature, topP, stopSequences, params, cacheConfig, strictTools, structuredOutput,
        maxEventBytes, maxReplyBytes, diagnose,
        // Anthropic
        anthropicTools, betas,
        // Bedrock
        additionalArgs, additionalRequestFields, additionalResponseFieldPaths, guardrailConfig, includeToolResultStatus,
        stream,
        // Google
        builtInTools,
        // OpenAI
        frequencyPenalty, presencePenalty, requireFinishReason, stateful,
    }
    CacheConfig { strategy, ttl, toolsTTL, systemPromptTTL, messagesTTL, cacheKey }
    GuardrailConfig { guardrailIdentifier, guardrailVersion, trace, streamProcessingMode, guardLatestUserMessage, redaction }
    GuardrailRedaction { input, inputMessage, output, outputMessage }

    Connection {
        baseUrl,
        /// One whose value is null is not sent.
        headers,
        region, userAgent, vertex, project, location, apiVersion,
        /// The provider that a library's replies are recorded as coming from.
        library,
        hidesKey,
    }
    Credentials {
        apiKey, authToken, accessKeyId, secretAccessKey, sessionToken,
        /// A function gave them.
        renewable,
    }

    StreamOptions { systemPrompt, toolSpecs, toolChoice, modelState, dynamicTrailingBlocks, agentMetadata, trial, isWatched }
    AgentMetadata { sessionId }

    /// Where keys may be found.
    Secrets { credentials, headers, url, options, onlyKnown }
    /// A refusal that a library met. It has no status if it came inside a stream.
    Refusal { status, headers, body }
    /// A message, as the conversation managers' decisions see it.
    Outline { role, pinned, calls, results }
    /// The tools that `HumanInTheLoop` need not ask about.
    ToolLists { allowed, trusted }
}
