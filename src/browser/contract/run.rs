//! The agent as the loop sees it. `pkg-template/agent/host/` has a class for each job.

use crate::agent::LoopError;
use crate::conversation::Role;
use crate::failure::Class;
use crate::retry::{Diagnosis, GiveUp};

use super::convert::Nothing;
use super::model::{FailureFields, NativeCall};
use super::values::*;
use super::{Later, Unknown};

#[derive(Clone, Copy)]
pub enum CallStage {
    Waiting,
    Started,
    Paused,
    Done,
}

strings!(CallStage { Waiting = "waiting", Started = "started", Paused = "paused", Done = "done", });

interfaces! {
    #[wasm_bindgen(typescript_type = "RunHost")]
    RunHost {
        signals: Signals,
        history: History,
        models: Models,
        tools: Tools,
        checkpoints: Checkpoints,
        trace: Trace,
    } & {
        newResult(stopReason: str, lastMessage: Message) -> AgentResult;
        newError(fields: FailureFields, cause: Unknown) -> Unknown;
        newLoopError(name: LoopError) -> Unknown;
    }

    #[wasm_bindgen(typescript_type = "RunSettings")]
    RunSettings { limits: Option<InvocationLimits>, retriesRepairs: bool, wantsOutput: bool, isDurable: bool, }

    Signals { signal: AbortSignal, } & { renew() -> Nothing; }

    History { last: Option<Message>, } & {
        append(message: Message) -> Nothing;
        redactInput(replacement: str) -> Nothing;
        newText(text: str) -> Block;
        newMessage(role: Role, blocks: Vec<Block>) -> Message;
        /// The JSON text of messages or of tools' results, without the bytes of media.
        write(items: Vec<Unknown>) -> String;
        latestUsage() -> Option<LatestUsage>;
    }
    LatestUsage { usage: Usage, followedBy: u32, }

    Models {
        /// A router has a model to turn to offline, and it is not this one.
        leavesWhenOffline: bool,
    } & {
        countTokens(last: Option<f64>) -> Later<Option<f64>>;
        newBudgets() -> Budgets;
        /// `trial` is JSON text.
        newRequest(asksForOutput: bool, forcesOutput: bool, earlierStalls: u32, trial: Option<String>) -> ModelRequest;
        /// `usage` is JSON text, from a provider that has reported more than it has streamed.
        abandonAttempt(usage: Option<String>) -> Nothing;
        hasContent(batch: Batch) -> bool;
        remember(state: str) -> Nothing;
        /// Gives nothing for what is no `ModelError`.
        classOf(error: Unknown) -> Option<Class>;
        withAdvice(error: ModelError, sentence: str) -> Unknown;
        diagnosisRequest(error: Unknown) -> Option<DiagnosisRequest>;
        conclude(error: Unknown, history: Option<RetryHistory>, replace: Option<ErrorMaker>) -> Unknown;
    }
    ModelRequest {} & {
        /// Gives nothing if middleware, a subclass or a patch has to see the request go by.
        forRust() -> Option<NativeReply>;
        stream() -> ModelStream;
    }
    /// Rust makes the call itself, and has only the reply's objects built from JSON text.
    NativeReply { nativeCall: NativeCall, } & {
        decode(batch: str) -> Batch;
        finish(ending: str) -> ModelReply;
    }
    /// Goes through middleware, and the model's own methods.
    ModelStream {} & {
        next() -> Later<StreamStep>;
        close() -> Nothing;
    }
    /// A batch, or at the end the reply.
    StreamStep { batch: Option<Batch>, reply: Option<ModelReply>, }
    /// What is needed to diagnose a network error, and where the finding goes.
    DiagnosisRequest {
        kind: Option<Class>,
        url: Option<String>,
        probeHeaders: Option<Vec<String>>,
        modelHasAnswered: bool,
        /// No request was made: the function that gives the key failed.
        isUnsent: bool,
    } & {
        report(diagnosis: Option<Diagnosis>, advice: str) -> Nothing;
    }

    Tools { runInSequence: bool, outputTool: Option<Tool>, } & {
        callsIn(message: Message) -> Vec<ToolUseBlock>;
        find(name: str) -> Option<Tool>;
        start(tool: Option<Tool>, toolUse: ToolUse) -> RunningTool;
        keepOutput(toolUse: ToolUse) -> Later<Nothing>;
        errorResult(toolUseId: str, text: str) -> ToolResult;
        resultFor(toolUseId: str, result: ToolResult) -> ToolResult;
    }
    RunningTool {} & { next() -> Later<ToolStep>; }
    /// A batch, or at the end the result. With neither, the tool has paused.
    ToolStep { batch: Option<Batch>, result: Option<ToolResult>, }

    Checkpoints { turn: Option<HeldTurn>, isPaused: bool, isSteered: bool, } & {
        hold(turn: Option<TurnToHold>) -> Nothing;
        holdCall(index: u32, call: CallToHold) -> Nothing;
        workSoFar(toolUseId: str) -> String;
        takeSteering(onlyEarlier: bool) -> Option<Message>;
        stopsAt(isAfterTools: bool) -> bool;
        takeRaised() -> Vec<Interrupt>;
        /// Gives nothing if nothing is stored.
        record(isEnd: bool) -> Option<Later<Nothing>>;
    }

    Trace {} & {
        startInvocation() -> Nothing;
        startCycle() -> Nothing;
        endCycle() -> Nothing;
        addModelCall(usage: Option<Usage>, metrics: Option<Metrics>) -> Nothing;
        addRetry(waitedMs: f64) -> Nothing;
    }
}

borrowed! {
    InvocationLimits { turns: Option<f64>, totalTokens: Option<f64>, outputTokens: Option<f64> }
    ModelReply { message: Message, stopReason: String, redaction: InputRedaction }
    InputRedaction { userMessage: Option<String> }
    HeldTurn { message: Message, calls: Vec<HeldCall> }
    HeldCall { state: Option<CallStage>, result: ToolResult, idempotent: bool, resumable: bool }
}

records! {
    RetryHistory { reason: GiveUp, errors: Vec<Unknown>, elapsedMs: f64 }
    TurnToHold { message: Message, calls: Vec<CallToHold> }
    CallToHold { state: CallStage, result: Option<ToolResult>, idempotent: Option<bool>, resumable: Option<bool> }
}
