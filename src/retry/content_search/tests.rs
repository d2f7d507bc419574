use super::*;
use crate::object;

/// Each letter is a suspect, with its group as a digit in `groups`. A capital is one that the wording points to.
fn facts(suspects: &str, groups: &str, is_stuck: bool) -> Json {
    let suspect = |(letter, group): (char, char)| {
        let (id, group) = (letter.to_ascii_lowercase().to_string(), u64::from(group.to_digit(10).unwrap()));
        object! { "id": id, "group": group, "isNamed": letter.is_uppercase(), "name": (group == 8).then_some(&id) }
    };
    let suspects: Json = suspects.chars().zip(groups.chars()).map(suspect).collect();
    object! { "suspects": suspects, "isLasting": true, "isStuck": is_stuck, "model": "m" }
}

/// The culprits, if they are found, and each trial with a `+` if it was accepted.
fn search(facts: &Json, accepts: impl Fn(&str) -> bool) -> (Option<String>, Vec<String>) {
    let (mut search, mut step) = ContentSearch::begin(facts).unwrap();
    let changed = |search: &ContentSearch| search.trial().items().iter().map(Json::tag).collect::<String>();
    let mut trials = Vec::new();
    while step == SearchStep::Try {
        let is_accepted = accepts(&changed(&search));
        trials.push(changed(&search) + if is_accepted { "+" } else { "" });
        step = search.report(is_accepted);
    }
    ((step == SearchStep::Found).then(|| changed(&search)), trials)
}

fn without(culprits: &str) -> impl Fn(&str) -> bool {
    move |changed| culprits.chars().all(|culprit| changed.contains(culprit))
}

#[test]
fn one_named_suspect_takes_one_trial_whose_answer_is_kept() {
    assert_eq!(search(&facts("aB", "02", false), without("b")), (Some("b".into()), vec!["b+".into()]));
}

#[test]
fn a_new_attachment_that_is_the_only_suspect_and_fits_the_wording_takes_no_trial() {
    assert_eq!(search(&facts("B", "8", false), without("b")), (Some("b".into()), vec![]));
}

#[test]
fn a_fault_that_passes_is_blamed_on_nothing() {
    for is_stuck in [false, true] {
        assert_eq!(search(&facts("abc", "228", is_stuck), |_| true).0, Some(String::new()));
    }
}

#[test]
fn a_refusal_of_something_else_takes_one_trial_when_everything_is_suspected() {
    assert_eq!(search(&facts("abcd", "1467", true), |_| false), (None, vec!["abcd".into()]));
}

#[test]
fn under_a_limit_on_their_number_the_oldest_go() {
    assert_eq!(search(&facts("ABCD", "2228", false), |changed| changed.len() >= 2).0, Some("ab".into()));
}

#[test]
fn a_model_that_refuses_a_whole_kind_is_not_asked_about_each() {
    let all = "abcdefghijklmnopqrstuvwxyz";
    let (found, trials) = search(&facts(all, &"2".repeat(26), false), without(all));
    assert_eq!(found.as_deref(), Some(all));
    assert!(trials.len() < 16, "{trials:?}");
}

#[test]
fn up_to_three_culprits_are_found_exactly_whatever_the_wording() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let letters: Vec<char> = ('a'..='z').take(random.usize(1..=26)).collect();
        let groups: String = letters.iter().map(|_| random.char('0'..='7')).collect();
        let named = |letter: &char| if random.u8(..4) == 0 { letter.to_ascii_uppercase() } else { *letter };
        let suspects: String = letters.iter().map(named).collect();
        let picked: Vec<char> = (0..3).map(|_| letters[random.usize(..letters.len())]).collect();
        let culprits: String = letters.iter().filter(|letter| picked.contains(letter)).collect();
        let (found, trials) = search(&facts(&suspects, &groups, random.bool()), without(&culprits));
        assert_eq!(found, Some(culprits), "{suspects} {groups} {trials:?}");
    }
}
