use super::*;

/// Among three candidates. A small letter is a failure and a capital a success: in "aB", `a` failed and `b` answered.
fn route(letters: &str) -> Route {
    let visit = |letter: u8| Visit {
        candidate: usize::from(letter.to_ascii_lowercase() - b'a'),
        failed: letter.is_ascii_lowercase(),
    };
    Route { candidates: 3, visits: letters.bytes().map(visit).collect(), switches: 0 }
}

const AFTER_A_SECOND: Failover = Failover { max_switches: u32::MAX, after_ms: 1000.0 };

/// An attempt that began at 0, and was refused at `ended_ms`.
fn failure(ended_ms: f64, retry: Option<PlannedRetry>) -> CandidateFailure {
    CandidateFailure { class: Class::Server, started_ms: 0.0, ended_ms, retry }
}

fn retry(failing_ms: f64, wait_ms: f64) -> CandidateFailure {
    failure(failing_ms, Some(PlannedRetry { wait_ms, is_servers_wish: false }))
}

#[test]
fn candidates_are_tried_as_declared_until_none_is_left() {
    assert_eq!(["", "a", "ab", "abc"].map(|letters| route(letters).fallback()), [Some(0), Some(1), Some(2), None]);
}

#[test]
fn a_success_opens_every_candidate_again_and_the_healthiest_goes_first() {
    assert_eq!(route("aBb").fallback(), Some(2));
    assert_eq!(route("aBbc").fallback(), Some(0));
    assert_eq!(route("aCcabCc").fallback(), Some(1));
}

#[test]
fn a_candidates_own_success_clears_its_failures() {
    assert_eq!(route("aBbcAaBbcACc").fallback(), Some(0));
}

#[test]
fn the_router_leaves_once_retrying_gives_up_unless_its_switches_are_spent() {
    let once = Failover { max_switches: 1, after_ms: f64::INFINITY };
    assert_eq!(once.decide(&route(""), &retry(1e9, 1e9), &mut None), Move::Stay);
    assert_eq!(once.decide(&route(""), &failure(0.0, None), &mut None), Move::Leave);
    assert_eq!(once.decide(&Route { switches: 1, ..route("a") }, &failure(0.0, None), &mut None), Move::Stay);
}

#[test]
fn a_wait_past_the_deadline_is_cut_to_end_on_it() {
    let decide = |retry| AFTER_A_SECOND.decide(&route(""), &retry, &mut None);
    assert_eq!(decide(retry(0.0, 400.0)), Move::Stay);
    assert_eq!(decide(retry(400.0, 1200.0)), Move::LastChance { wait_ms: 600.0 });
    assert_eq!(decide(retry(1000.0, 0.0)), Move::Leave);
}

#[test]
fn a_servers_delay_past_the_deadline_is_not_waited_for() {
    let wish = |wait_ms| failure(0.0, Some(PlannedRetry { wait_ms, is_servers_wish: true }));
    assert_eq!(AFTER_A_SECOND.decide(&route(""), &wish(999.0), &mut None), Move::Stay);
    assert_eq!(AFTER_A_SECOND.decide(&route(""), &wish(30e3), &mut None), Move::Leave);
}

#[test]
fn the_last_open_candidate_keeps_its_budget() {
    assert_eq!(AFTER_A_SECOND.decide(&route("ab"), &retry(5000.0, 3600.0), &mut None), Move::Stay);
}

#[test]
fn a_reply_that_broke_off_was_not_failing_while_it_streamed() {
    let dropped = CandidateFailure { class: Class::Network(NetworkKind::Dropped), ..retry(5000.0, 400.0) };
    let mut since_ms = None;
    assert_eq!(AFTER_A_SECOND.decide(&route(""), &dropped, &mut since_ms), Move::Stay);
    assert_eq!(AFTER_A_SECOND.decide(&route(""), &retry(6000.0, 400.0), &mut since_ms), Move::Leave);
}

#[test]
fn a_last_chance_is_the_last_even_if_its_timer_fires_early() {
    let mut since_ms = None;
    AFTER_A_SECOND.decide(&route(""), &retry(400.0, 1200.0), &mut since_ms);
    assert_eq!(AFTER_A_SECOND.decide(&route(""), &retry(999.0, 1200.0), &mut since_ms), Move::Leave);
}
