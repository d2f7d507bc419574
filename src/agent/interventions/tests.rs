use super::Stage::*;
use super::*;

const BEFORE: [Stage; 3] = [BeforeInvocation, BeforeModelCall, BeforeToolCall];
const AFTER: [Stage; 2] = [AfterModelCall, AfterToolCall];

fn ruling(stage: Stage, answer: HandlerOutcome) -> Ruling {
    rule(stage, "guard", OnError::Throw, &answer)
}

#[test]
fn a_denial_cancels_a_step_that_has_not_happened_and_only_warns_afterwards() {
    for stage in BEFORE {
        assert_eq!(ruling(stage, HandlerOutcome::Deny("no")), Ruling::Cancel("DENIED: no".into()));
    }
    for stage in AFTER {
        let warning = format!("handler=<guard>, event=<{}> | deny has no effect", stage.name());
        assert_eq!(ruling(stage, HandlerOutcome::Deny("no")), Ruling::Warn(warning));
    }
}

#[test]
fn guidance_is_signed_by_its_handler_and_has_no_place_after_a_tool() {
    assert_eq!(ruling(AfterModelCall, HandlerOutcome::Guide("shorter")), Ruling::Collect("[guard] shorter".into()));
    assert!(matches!(ruling(AfterToolCall, HandlerOutcome::Guide("shorter")), Ruling::Warn(_)));
}

#[test]
fn guidance_replaces_a_tool_call_and_is_told_to_a_model() {
    let lines = ["[a] one".to_owned(), "[b] two".to_owned()];
    let tell = |retry| Delivery::Tell { text: "[a] one\n[b] two".into(), retry };
    assert_eq!(deliver_guidance(BeforeToolCall, &lines), Delivery::Cancel("GUIDANCE: [a] one\n[b] two".into()));
    assert_eq!(deliver_guidance(BeforeModelCall, &lines), tell(false));
    assert_eq!(deliver_guidance(AfterModelCall, &lines), tell(true));
}

#[test]
fn a_handler_that_throws_gets_what_it_asked_for() {
    let thrown = |on_error| rule(BeforeToolCall, "guard", on_error, &HandlerOutcome::Threw("boom"));
    assert_eq!(thrown(OnError::Throw), Ruling::Rethrow);
    assert_eq!(thrown(OnError::Deny), Ruling::Cancel("DENIED: Handler threw: boom".into()));
    assert!(matches!(thrown(OnError::Proceed), Ruling::Warn(warning) if warning.ends_with("boom")));
}

#[test]
fn an_answer_that_is_no_action_always_fails_the_run() {
    for stage in BEFORE.into_iter().chain(AFTER) {
        for on_error in [OnError::Throw, OnError::Deny, OnError::Proceed] {
            assert!(matches!(rule(stage, "guard", on_error, &HandlerOutcome::Invalid("undefined")), Ruling::Fail(_)));
        }
    }
}

#[test]
fn a_guard_that_would_deny_but_fails_too_late_stops_the_run() {
    for stage in AFTER {
        assert_eq!(rule(stage, "guard", OnError::Deny, &HandlerOutcome::Threw("boom")), Ruling::Rethrow);
    }
}

#[test]
fn only_a_clear_yes_approves() {
    let approved = |response: &str| approves(&Json::parse(response).unwrap_or_default());
    assert!(["true", r#""y""#, r#"" YES\r\n""#].into_iter().all(approved));
    assert!(!["1", "null", r#""""#, r#""ye""#, r#""true""#, r#"["yes"]"#, "{"].into_iter().any(approved));
}

#[test]
fn a_negated_tool_is_asked_about_whatever_else_lists_it() {
    let names = |list: &str| Json::parse(list).unwrap_or_default().items().to_vec();
    let of = |tool| standing(tool, &names(r#"["a", "b", "!b"]"#), &names(r#"["b", "c"]"#));
    assert_eq!(["a", "b", "c", "d"].map(of), [Standing::Free, Standing::AlwaysAsk, Standing::Free, Standing::Unlisted]);
}
