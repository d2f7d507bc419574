use fastrand::Rng;

use super::*;
use crate::conversation::{Media, MediaKind, Source, ToolUse};

const SAFE: ToolIds = ToolIds::Safe { max_len: 40 };

fn text(text: &str) -> Block {
    Block::Text(text.into())
}

fn call(id: &str) -> Block {
    Block::ToolUse(ToolUse { id: id.into(), name: "tool".into(), input: object! {}, signature: None })
}

fn result(id: &str, output: &str) -> Block {
    Block::ToolResult(ToolResult { id: id.into(), is_error: false, content: vec![text(output)] })
}

fn thought(signature: Option<&str>) -> Block {
    Block::Reasoning(Reasoning { text: Some("hm".into()), signature: signature.map(Text::from), redacted: None })
}

fn document(name: &str) -> Block {
    let (format, source) = ("txt".into(), Source::Text("text".into()));
    let (kind, name) = (MediaKind::Document, name.into());
    Block::Media(Box::new(Media { kind, format, source, name, context: None, citations: Json::Absent }))
}

fn user<const N: usize>(content: [Block; N]) -> Message {
    Message::new(Role::User, content.into())
}

fn reply<const N: usize>(content: [Block; N]) -> Message {
    Message::new(Role::Assistant, content.into())
}

fn repair(history: &[Message], rules: &Rules) -> Vec<Message> {
    let history: Messages = history.iter().cloned().map(Rc::new).collect();
    Repairer::default().repair(&history, rules).into_iter().map(Rc::unwrap_or_clone).collect()
}

/// The repaired history in short, with a bar between turns.
fn repaired(history: &[Message], rules: &Rules) -> String {
    fn short(blocks: &[Block]) -> String {
        let each = blocks.iter().map(|block| match block {
            Block::Text(text) => text.decode().into_owned(),
            Block::ToolUse(call) => format!("{}?", call.id.decode()),
            Block::ToolResult(result) => format!("{}={}", result.id.decode(), short(&result.content)),
            Block::Media(media) => media.name.decode().into_owned(),
            other => other.name().to_owned(),
        });
        each.collect::<Vec<_>>().join(",")
    }
    repair(history, rules).iter().map(|turn| short(&turn.content)).collect::<Vec<_>>().join("|")
}

#[test]
fn blank_text_goes_and_the_neighbours_that_it_kept_apart_merge() {
    let history = [user([text("a"), text(" \n")]), reply([text("")]), user([text("b")]), reply([text("c \n")])];
    assert_eq!(repaired(&history, &Rules::default()), "a,b|c");
    assert_eq!(repaired(&history, &Rules { ends_with_user: true, ..Rules::default() }), "a,b|c \n|Continue.");
    assert_eq!(repaired(&[user([text(" ")])], &Rules::default()), BLANK);
}

#[test]
fn blank_text_between_signed_reasoning_stays() {
    let history = [user([text("a")]), reply([thought(Some("1")), text(""), thought(Some("2")), text("b")])];
    assert_eq!(repaired(&history, &Rules::default()), "a|reasoning,,reasoning,b");
}

#[test]
fn results_are_gathered_in_the_order_of_their_calls_and_ahead_of_text() {
    let calls = reply([call("1"), call("2"), call("3")]);
    let history = [calls, user([text("and"), result("3", "")]), user([result("1", "x")])];
    let expected = format!("{EARLIER_TURNS}|1?,2?,3?|1=x,2={NO_RESULT},3={BLANK},and");
    assert_eq!(repaired(&history, &Rules::default()), expected);
}

#[test]
fn a_result_without_a_call_is_told_in_words() {
    assert_eq!(repaired(&[user([result("1", "x")])], &Rules::default()), "Result of an earlier tool call:,x");
}

#[test]
fn a_reply_with_provenance_is_kept_apart_from_its_neighbour() {
    let record = object! { "version": 1u64, "provider": "p", "replay": "r" };
    let second = Message { metadata: object! { "custom": object! { "belay": record } }, ..reply([text("c")]) };
    let history = [user([text("a")]), reply([text("b")]), second];
    assert_eq!(repaired(&history, &Rules::default()), "a|b|Continue.|c");
    assert_eq!(repair(&history, &Rules::default())[3].provenance(), &record);
}

#[test]
fn reasoning_goes_back_only_as_the_rules_allow() {
    let history = [user([text("a")]), reply([thought(None), thought(Some("1"))]), user([text("b")])];
    assert_eq!(repaired(&history, &Rules::default()), "a|reasoning,reasoning|b");
    assert_eq!(repaired(&history, &Rules { signed_reasoning_only: true, ..Rules::default() }), "a|reasoning|b");
    assert_eq!(repaired(&history, &Rules { keeps_reasoning: &|_| false, ..Rules::default() }), "a,b");
}

#[test]
fn calls_that_share_an_id_keep_their_own_results() {
    let history = [user([text("a")]), reply([call("0"), call("0")]), user([result("0", "x"), result("0", "y")])];
    assert_eq!(repaired(&history, &Rules::default()), "a|0?,0?|0=x,0=y");
    // The hash is pinned: were it to change, so would the start of every stored conversation that needed it.
    assert_eq!(repaired(&history, &Rules { tool_ids: SAFE, ..Rules::default() }), "a|0?,fGavW2Sd1?|0=x,fGavW2Sd1=y");
}

#[test]
fn document_names_become_plain_and_unique() {
    let history = [user(["a.pdf", "a  pdf", "a pdf (2)", "文書"].map(document))];
    let rules = Rules { plain_document_names: true, ..Rules::default() };
    assert_eq!(repaired(&history, &rules), "a pdf,a pdf (2),a pdf (2) (2),document");
}

#[test]
fn a_made_up_tool_name_becomes_one_that_providers_take() {
    for (name, expected) in [("get-time_2", "get-time_2"), ("a.b é", "a_b__"), ("", "_")] {
        assert_eq!(tool_name(&name.into()).decode(), expected);
    }
    assert_eq!(tool_name(&"x".repeat(65).into()).decode().len(), 64);
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn any_block(random: &mut Rng) -> Block {
    let long = "x".repeat(70);
    let id = pick(random, &["a", "b", "", "a.b:c", "123456789", &long]);
    let words = pick(random, &["", " \n", "words", "words "]);
    match random.u8(..10) {
        0 | 1 => text(words),
        2 | 3 => Block::ToolUse(ToolUse {
            id: id.into(),
            name: pick(random, &["tool", "", "a b", &long]).into(),
            input: Json::parse(pick(random, &["{}", "null", "[1]", "\"s\""])).unwrap(),
            signature: random.bool().then(|| "signed".into()),
        }),
        4 | 5 => result(id, words),
        6 => thought(random.bool().then_some("signed")),
        7 => document(pick(random, &["a", "a (2)", "a.b", ""])),
        8 => Block::Citations(object! { "content": [object! { "text": words }] }),
        _ => Block::CachePoint { ttl: None },
    }
}

fn any_history(random: &mut Rng) -> Vec<Message> {
    let message = |_| {
        let role = if random.bool() { Role::User } else { Role::Assistant };
        Message::new(role, (0..random.usize(..5)).map(|_| any_block(random)).collect())
    };
    (0..8).map(message).collect()
}

fn any_rules(random: &mut Rng) -> Rules<'static> {
    Rules {
        tool_ids: [ToolIds::Unchanged, SAFE, ToolIds::NineAlphanumeric][random.usize(..3)],
        keeps_reasoning: if random.bool() { &|_| true } else { &|_| false },
        signed_reasoning_only: random.bool(),
        ends_with_user: random.bool(),
        plain_document_names: random.bool(),
    }
}

/// What providers check, written apart from the code under test.
fn assert_valid(turns: &[Message], rules: &Rules) {
    let is_word = |text: &Text, lengths: std::ops::RangeInclusive<usize>, extra: &str| {
        lengths.contains(&text.decode().len())
            && text.decode().chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
    };
    let (mut open, mut ids, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (index, turn) in turns.iter().enumerate() {
        assert_eq!(turn.role, [Role::User, Role::Assistant][index % 2]);
        assert!(turn.content.iter().any(|block| block.name() != "cachePoint"));
        assert_eq!(turn.tool_results().map(|result| result.id.clone()).collect::<Vec<_>>(), open);
        assert!(turn.content[..open.len()].iter().all(|block| block.name() == "toolResult"));
        open = turn.tool_uses().map(|call| call.id.clone()).collect();
        for (at, block) in turn.content.iter().enumerate() {
            match block {
                Block::Text(text) if text.is_blank() => {
                    assert_eq!([turn.content[at - 1].name(), turn.content[at + 1].name()], ["reasoning"; 2]);
                }
                Block::ToolUse(call) => {
                    assert!(
                        turn.role == Role::Assistant && call.input.is_object() && is_word(&call.name, 1..=64, "_-")
                    );
                    assert!(call.signature.is_none() || (rules.keeps_reasoning)(turn));
                    assert!(match rules.tool_ids {
                        ToolIds::Unchanged => true,
                        ToolIds::Safe { max_len } => is_word(&call.id, 1..=max_len, "_-") && !ids.contains(&&call.id),
                        ToolIds::NineAlphanumeric => is_word(&call.id, 9..=9, "") && !ids.contains(&&call.id),
                    });
                    ids.push(&call.id);
                }
                Block::ToolResult(result) => {
                    assert!(matches!(&result.content[..], [Block::Text(text)] if !text.is_blank()));
                }
                Block::Reasoning(reasoning) => {
                    assert!(turn.role == Role::Assistant && (rules.keeps_reasoning)(turn));
                    assert!(reasoning.signature.is_some() || !rules.signed_reasoning_only);
                }
                Block::Media(media) if rules.plain_document_names => {
                    assert!(is_word(&media.name, 1..=200, " -()[]") && !names.contains(&&media.name));
                    names.push(&media.name);
                }
                _ => {}
            }
        }
    }
    assert!(open.is_empty());
    if let Some(last) = turns.last().filter(|last| last.role == Role::Assistant) {
        let end = last.content.iter().rfind(|block| block.name() != "cachePoint");
        assert!(
            !rules.ends_with_user && matches!(end, Some(Block::Text(text)) if !text.decode().ends_with([' ', '\n']))
        );
    }
}

#[test]
fn any_history_comes_out_valid_and_needs_no_second_repair() {
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let rules = any_rules(random);
        let turns = repair(&any_history(random), &rules);
        assert_valid(&turns, &rules);
        assert_eq!(repair(&turns, &rules), turns, "seed {seed}");
    }
}

#[test]
fn a_valid_history_comes_out_unchanged() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let mut history = vec![user([text(" first\n"), document("notes")])];
        for turn in 0..random.usize(..6) {
            let ids: Vec<String> = (0..random.usize(..4)).map(|index| format!("call{turn}n{index}id")).collect();
            let (mut asking, mut answering) = (reply([thought(Some("signed")), text("said ")]), user([]));
            asking.content.extend(ids.iter().map(|id| call(id)));
            answering.content.extend(ids.iter().map(|id| result(id, "out")).chain([text("next")]));
            history.extend([asking, answering]);
        }
        assert_eq!(repair(&history, &Rules { keeps_reasoning: &|_| true, ..any_rules(random) }), history);
    }
}

#[test]
fn what_was_sent_is_the_start_of_what_is_sent_next() {
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let rules = any_rules(random);
        let mut history = [any_history(random), vec![user([any_block(random)])]].concat();
        let sent = repair(&history, &rules);
        history.push(reply([text("answer")]));
        history.extend(any_history(random));
        assert_eq!(repair(&history, &rules)[..sent.len()], sent, "seed {seed}");
    }
}

#[test]
fn a_repair_that_carries_on_equals_a_fresh_one_under_random_edits() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let (rules, mut repairer, mut history) = (any_rules(random), Repairer::default(), Messages::new());
        for step in 0..12 {
            let at = random.usize(..=history.len());
            match (random.u8(..6), history.get_mut(at)) {
                (0, Some(message)) => Rc::make_mut(message).content.push(any_block(random)),
                (1, Some(_)) => drop(history.remove(at)),
                (2, _) => history.truncate(at),
                _ => history.extend(any_history(random).into_iter().take(3).map(Rc::new)),
            }
            let fresh = Repairer::default().repair(&history, &rules);
            assert_eq!(repairer.repair(&history, &rules), fresh, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn only_what_is_new_is_repaired_again() {
    let round = |id: &str| [reply([call(id)]), user([result(id, "out")])].map(Rc::new);
    let (mut repairer, mut history) = (Repairer::default(), vec![Rc::new(user([text("go")]))]);
    let mut sent = Messages::new();
    for id in ["a", "b", "c"] {
        history.extend(round(id));
        let earlier = std::mem::replace(&mut sent, repairer.repair(&history, &Rules::default()));
        // All but the last turn, which was still open.
        assert_eq!(shared_start(&earlier, &sent), earlier.len().saturating_sub(1));
    }
}

#[test]
fn tens_of_thousands_of_calls_with_one_id_all_get_their_own() {
    let many = |role: Role, block: Block| Message::new(role, vec![block; 20_000]);
    let history = [many(Role::Assistant, call("0")), many(Role::User, result("0", "x"))];
    let turns = repair(&history, &Rules { tool_ids: SAFE, ..Rules::default() });
    let ids: std::collections::HashSet<_> = turns[2].tool_results().map(|result| result.id.escaped()).collect();
    assert_eq!(ids.len(), 20_000);
}
