use super::*;

const CONNECT: Class = Class::Network(NetworkKind::Connect);
const EXHAUSTED: GiveUp = GiveUp::Exhausted;

fn failed(class: Class) -> FailedAttempt {
    let is_retryable = class.is_retryable();
    FailedAttempt {
        attempt: 0,
        class,
        is_retryable,
        retry_after_ms: None,
        elapsed_ms: 0.0,
        has_answered: true,
        is_offline: false,
    }
}

/// Fails at once, again and again, as `at(elapsed)` says. Gives the waits, and why they ended.
fn waits(policy: Policy, random: f64, at: impl Fn(f64) -> FailedAttempt) -> (Vec<f64>, GiveUp) {
    let (mut budget, mut waits) = (Budget::default(), Vec::new());
    loop {
        let elapsed_ms = waits.iter().sum();
        let failed = FailedAttempt { attempt: waits.len() as u32 + 1, elapsed_ms, ..at(elapsed_ms) };
        match policy.decide(&mut budget, &failed, random, &mut |_| None) {
            Verdict::RetryAfter { wait_ms } | Verdict::RetryOnline { wait_ms } => waits.push(wait_ms),
            Verdict::GiveUp(reason) => return (waits, reason),
        }
    }
}

#[test]
fn a_throttle_waits_from_four_seconds_doubling() {
    let expected = vec![4e3, 8e3, 16e3, 32e3, 64e3];
    assert_eq!(waits(Policy::default(), 1.0, |_| failed(Class::Throttled)), (expected, EXHAUSTED));
}

#[test]
fn a_flaky_network_is_retried_soon_and_outlasts_twenty_seconds() {
    for class in [CONNECT, Class::Server] {
        assert_eq!(waits(Policy::default(), 0.0, |_| failed(class)).0, [200.0, 600.0, 1800.0, 5400.0, 15e3]);
        assert_eq!(waits(Policy::default(), 1.0, |_| failed(class)).0, [400.0, 1200.0, 3600.0, 10800.0, 30e3]);
    }
}

#[test]
fn what_is_not_retryable_is_not_retried() {
    for class in [Class::Auth, Class::Quota, Class::Overflow, Class::Other, Class::Network(NetworkKind::Blocked)] {
        assert_eq!(waits(Policy::default(), 0.5, |_| failed(class)), (vec![], GiveUp::NotRetryable));
    }
}

#[test]
fn the_servers_delay_is_kept_up_to_a_minute() {
    let asking = |delay| move |_| FailedAttempt { retry_after_ms: Some(delay), ..failed(Class::Throttled) };
    assert_eq!(waits(Policy::default(), 0.4, asking(60e3)).0, [60_100.0; 5]);
    assert_eq!(waits(Policy::default(), 0.4, asking(60_001.0)), (vec![], GiveUp::NotRetryable));
}

#[test]
fn first_contact_ends_with_an_attempt_at_the_deadline() {
    for max_attempts in [6, 50] {
        for random in [0.0, 0.3, 0.99] {
            let policy = Policy { max_attempts, ..Policy::default() };
            let (waits, reason) = waits(policy, random, |_| FailedAttempt { has_answered: false, ..failed(CONNECT) });
            assert_eq!((waits.iter().sum::<f64>(), reason), (12e3, EXHAUSTED));
        }
    }
}

#[test]
fn an_offline_spell_spends_no_attempts_and_stops_the_first_contact_clock() {
    let at = |elapsed| FailedAttempt { has_answered: false, is_offline: elapsed < 60e3, ..failed(CONNECT) };
    let (waits, _) = waits(Policy::default(), 0.0, at);
    assert_eq!(waits[..20], [3e3; 20]);
    assert_eq!(waits[20..], [200.0, 600.0, 1800.0, 5400.0, 4000.0]);
}

#[test]
fn staying_offline_ends_after_five_minutes() {
    let (waits, reason) = waits(Policy::default(), 0.0, |_| FailedAttempt { is_offline: true, ..failed(CONNECT) });
    assert_eq!((waits.iter().sum::<f64>(), reason), (300e3, EXHAUSTED));
}

#[test]
fn a_server_that_answers_is_not_offline() {
    assert_eq!(
        waits(Policy::default(), 0.0, |_| FailedAttempt { is_offline: true, ..failed(Class::Server) }).0.len(),
        5
    );
}

#[test]
fn no_wait_starts_that_would_end_past_the_time_budget() {
    let policy = Policy { max_elapsed_ms: 7e3, ..Policy::default() };
    assert_eq!(waits(policy, 0.0, |_| failed(CONNECT)), (vec![200.0, 600.0, 1800.0], EXHAUSTED));
    assert_eq!(waits(policy, 0.0, |_| FailedAttempt { is_offline: true, ..failed(CONNECT) }).0, [3e3, 3e3]);
}

#[test]
fn a_custom_backoff_replaces_both_schedules_and_learns_its_last_delay() {
    let mut budget = Budget::default();
    let mut plus_seven = |context: BackoffContext| Some(context.last_delay_ms.unwrap_or(0.0) + 7.0);
    for (attempt, class, wait_ms) in [(1, Class::Throttled, 7.0), (2, CONNECT, 14.0)] {
        let verdict =
            Policy::default().decide(&mut budget, &FailedAttempt { attempt, ..failed(class) }, 0.5, &mut plus_seven);
        assert_eq!(verdict, Verdict::RetryAfter { wait_ms });
    }
}
