use super::*;

const BEGIN: Moment = Moment::BeforeAttempt;
const CUT: Moment = Moment::Failed { is_network: true, may_pass: false };
const BUSY: Moment = Moment::Failed { is_network: false, may_pass: true };
const BROKEN: Moment = Moment::Failed { is_network: false, may_pass: false };

const OFFLINE: Situation =
    Situation { works_offline: &[false, true, false, true], home: Some(0), is_offline: true, has_switches_left: true };
const ONLINE: Situation = Situation { is_offline: false, ..OFFLINE };

/// The model after each moment, with `-` for home.
fn way(detour: &mut Detour, now: Situation, moments: &[Moment]) -> String {
    let step = |moment: &Moment| {
        detour.advance(&now, *moment);
        detour.away.map_or("-".into(), |model| model.to_string())
    };
    moments.iter().map(step).collect()
}

#[test]
fn offline_it_leaves_at_once_and_comes_back_with_the_browser() {
    let detour = &mut Detour::default();
    assert_eq!(way(detour, OFFLINE, &[BEGIN, Moment::Answered, BEGIN, Moment::Answered]), "1111");
    assert_eq!(way(detour, ONLINE, &[BEGIN, CUT, BEGIN]), "---");
}

#[test]
fn a_home_that_works_offline_is_left_only_once_it_cannot_be_reached() {
    let local = Situation { home: Some(1), ..OFFLINE };
    assert_eq!(way(&mut Detour::default(), local, &[BEGIN, BUSY, BEGIN, CUT]), "---3");
}

#[test]
fn the_strategy_is_asked_if_every_model_works_offline() {
    let all_local = Situation { works_offline: &[true, true], home: None, ..OFFLINE };
    assert_eq!(way(&mut Detour::default(), all_local, &[BEGIN]), "-");
}

#[test]
fn a_model_keeps_its_retries_only_once_home_has_failed_too() {
    let moments = [BEGIN, BUSY, BROKEN, CUT, BUSY, BUSY, BROKEN, BEGIN, CUT];
    assert_eq!(way(&mut Detour::default(), OFFLINE, &moments), "13-111---");
}

#[test]
fn a_browser_that_was_wrong_is_not_believed_until_home_fails() {
    let moments = [BEGIN, BROKEN, BROKEN, Moment::Answered, BEGIN, Moment::Answered, BEGIN, CUT];
    assert_eq!(way(&mut Detour::default(), OFFLINE, &moments), "13-----1");
}

#[test]
fn with_no_switch_left_only_the_opening_goes_elsewhere() {
    let fixed = Situation { has_switches_left: false, ..OFFLINE };
    assert_eq!(way(&mut Detour::default(), fixed, &[BEGIN, CUT]), "--");
    assert_eq!(way(&mut Detour::default(), Situation { home: None, ..fixed }, &[BEGIN]), "1");
}
