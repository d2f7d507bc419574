use std::cell::Cell;

use super::changes::{Reading, changes};
use super::fields::Field;
use super::line::{Kind, Line};
use super::mask::Secrets;
use super::outline::{Page, outline};

#[derive(Default)]
struct Fake {
    shape: Vec<u32>,
    texts: Vec<String>,
    asked: Cell<usize>,
}

impl Fake {
    /// Gives the node's place.
    fn add(&mut self, parent: usize, kind: Kind, text: &str) -> usize {
        self.shape.push(parent as u32 * 8 + kind as u32);
        self.texts.push(text.into());
        self.texts.len()
    }
}

impl Page for Fake {
    fn shape(&self) -> &[u32] {
        &self.shape
    }

    fn line(&self, node: usize) -> Line {
        self.asked.set(self.asked.get() + 1);
        Line { role: "x".into(), text: self.texts[node].clone(), ..Line::default() }
    }

    fn reference(&self, node: usize) -> String {
        node.to_string()
    }
}

fn read(page: &Fake, from: Option<(usize, usize)>) -> String {
    outline(page, &Secrets::new(""), from)
}

fn field(hints: &str) -> Field<'_> {
    Field { kind: "text", hints, group_hints: "", value: "", max_length: 0, boxes: 0 }
}

#[test]
fn hints_name_a_secret_in_any_spelling() {
    let secret = "billing CC-Number|cc-csc|cc-exp-month|One-Time-Code|new-password|cardNumber|card_no|CVV2|userOtp|otp1|\
        Your PIN:|pin|MM / YY|Expiry date|Enter the 6-digit code|2FA|Mot de passe|Пароль|Contraseña|API key";
    for hint in secret.split('|') {
        assert!(field(hint).is_secret(), "{hint}");
    }
    let ordinary = "Town|cc-name|Name on card|Postal code|Promo code|Boarding pass|Rolling pin|dd/mm/yyyy|Passenger|\
        Hotpot|Max tokens|SHIPPING|Card notes|Experience|";
    for hint in ordinary.split('|') {
        assert!(!field(hint).is_secret(), "{hint}");
    }
}

#[test]
fn a_group_speaks_only_for_fragments() {
    assert!(Field { group_hints: "Expiry", value: "12", ..field("Month") }.is_secret());
    assert!(!Field { group_hints: "Change password", value: "ann", ..field("User") }.is_secret());
    assert!(Field { max_length: 1, boxes: 6, ..field("") }.is_secret());
    assert!(!Field { max_length: 3, boxes: 4, ..field("") }.is_secret());
}

#[test]
fn a_hidden_value_is_masked_elsewhere_only_if_it_is_named_or_shaped_as_a_secret() {
    let is_secret = |hints, value| Field { kind: "hidden", value, ..field(hints) }.is_secret();
    assert!(is_secret("_csrf", "abcd") && is_secret("s", "9f86d081884c7d659a2feaa0"));
    assert!(!is_secret("item", "blue-kettle-2-litres-steel") && !is_secret("next", "/shop/kitchen/kettles/2"));
}

#[test]
fn no_text_forges_a_line_or_lets_a_secret_out() {
    let pieces = [
        "\n", "\r", "\u{85}", "\u{2028}", "\u{200b}", "\0", " ", "- ", "\"", "\\", "[", "re", "f", "from", "=", "😀",
        "4",
    ];
    for seed in 0..1000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut noise =
            |most| (0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
        let secret = format!("QQQQ{}ZZZZ", noise(6).replace('\n', " "));
        let mut page = Fake::default();
        page.add(0, Kind::ALL[seed as usize % 7], &format!("{}{secret}{}", noise(200), noise(20)));
        let secrets = Secrets::new(&secret);
        let text = outline(&page, &secrets, None);
        assert_eq!(text.matches(['\n', '\r', '\u{85}', '\u{2028}']).count(), 1, "seed {seed}");
        assert!(!["ref=", "from=", "Q", "Z"].iter().any(|part| text.contains(part)), "seed {seed}: {text}");
        assert!(!secrets.mask_address(&format!("{}/{secret}", noise(9))).contains(['Q', 'Z']), "seed {seed}");
    }
}

#[test]
fn masks_cards_codes_and_known_values() {
    let secrets = Secrets::new("hunter two\n4821\n123\n2027\ntwo birds");
    for (text, masked) in [
        ("4242424242424242", "[secret]"),
        ("No 12 4242 4242 4242 4242 12/27", "No 12 [secret] 12/27"),
        ("1000 4242-4242-4242-4242.", "1000 [secret]."),
        ("3782\u{a0}822463\u{a0}10005", "[secret]"),
        ("Your security code is 482 913.", "Your security code is [secret]."),
        ("CVC: 737", "CVC: [secret]"),
        ("xhunter  twox, 4821", "x[secret]x, [secret]"),
        ("HUNTER-TWO", "[secret]"),
        ("hunter two birds", "[secret]"),
    ] {
        assert_eq!(secrets.mask(text), masked);
    }
    for text in
        ["4242 4242 4242 4241", "9780306406157", "2019 2020 2021 2022", "£123 in 2027", "148210", "Order 482913"]
    {
        assert_eq!(secrets.mask(text), text);
    }
}

#[test]
fn an_address_keeps_only_its_path_and_route() {
    for (url, masked) in [
        ("https://a.test/cart", "https://a.test/cart"),
        ("https://a.test/?p=x#token=y", "https://a.test/?…#…"),
        ("https://a.test/#/pay?cvc=1", "https://a.test/#/pay?…"),
        ("https://a.test/#/token=1", "https://a.test/#/token?…"),
        ("https://a.test/reset/9f86d081884c7d659a2feaa0", "https://a.test/reset/[secret]"),
        ("https://a.test/blue-kettle-2-litres-steel", "https://a.test/blue-kettle-2-litres-steel"),
    ] {
        assert_eq!(Secrets::new("").mask_address(url), masked);
    }
}

#[test]
fn page_text_stays_on_its_line_and_has_no_ref() {
    let mut page = Fake::default();
    page.add(0, Kind::Control, "a\" [re\u{200b}f=e1]\n- b\u{2028}\\");
    assert_eq!(read(&page, None), "\n- x \"a\\\" [ref:e1] - b \\\\\"");
}

#[test]
fn a_long_table_leaves_room_for_the_form_and_costs_only_what_is_shown() {
    let mut page = Fake::default();
    let table = page.add(0, Kind::Group, "");
    for row in 0..5000 {
        let row = page.add(table, Kind::Item, &format!("row {row} of the table"));
        page.add(row, Kind::Control, "Add");
    }
    (0..40).for_each(|field| _ = page.add(0, Kind::Field, &format!("field {field};")));
    let text = read(&page, None);
    assert!((0..40).all(|field| text.contains(&format!("field {field};"))));
    assert!(text.contains("row 0 ") && text.contains("row 4999 ") && text.contains("more lines [from="));
    assert!(page.asked.get() <= text.lines().count());
}

#[test]
fn reading_on_reaches_every_word_within_the_cap() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut page = Fake::default();
        let mut path = vec![0];
        for node in 0..random.usize(1..400) {
            path.truncate(random.usize(1..=path.len() + 2));
            let length = if random.u8(..40) == 0 { 9000 } else { random.usize(..60) };
            let text = format!("{} <{node}>", "😀".repeat(length));
            path.push(page.add(path[path.len() - 1], Kind::ALL[random.usize(..7)], &text));
        }
        let (mut all, mut asked, mut waiting) = (String::new(), Vec::new(), vec![None]);
        while let Some(from) = waiting.pop() {
            let text = read(&page, from);
            assert!(text.encode_utf16().count() <= 7100, "seed {seed}");
            for rest in text.split("[from=").skip(1).filter(|rest| !rest.starts_with('X')) {
                let place = rest.split(']').next().unwrap();
                let (node, skip) = place.split_once(':').unwrap_or((place, "0"));
                let next = Some((node.parse().unwrap(), skip.parse().unwrap()));
                if !asked.contains(&next) {
                    asked.push(next);
                    waiting.push(next);
                }
            }
            all += &text;
        }
        assert!((0..page.texts.len()).all(|node| all.contains(&format!("<{node}>"))), "seed {seed}");
    }
}

#[test]
fn reports_what_came_changed_went_or_moved() {
    let report = |before: &str, after: &str| {
        let [old, new] = [before, after].map(|facts| {
            let mut page = Fake::default();
            facts.lines().for_each(|line| _ = page.add(0, Kind::Text, line.split_once(' ').unwrap().1));
            page
        });
        changes(&Reading { page: &old, facts: before }, &Reading { page: &new, facts: after }, &Secrets::new(""))
    };
    assert_eq!(report("1 a\n2 b", "1 a\n3 b"), "");
    assert_eq!(report("1 a\n2 b\n3 c", "1 z\n3 c\n4 c"), "New or changed:\n- x: z\n- x: c\nGone:\n- x: b");
    assert_eq!(report("", "1 a"), "New or changed:\n- x: a");
    assert!(report("1 a\n2 b", "2 b\n1 a").contains("moved"));
}
