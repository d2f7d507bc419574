//! Parses one frame of a reply after another.
//!
//! A frame mostly differs from the one before only in a few strings and numbers. Then the tree of that one is kept, and
//! only those are read, which spares most of the parsing and nearly all of the allocation.

use std::rc::Rc;

use super::parse::{Parser, parse};
use super::scan::common_run;
use super::{Json, JsonError, MAX_DEPTH};

#[derive(Default)]
pub struct Series {
    source: Rc<String>,
    tree: Json,
}

impl Series {
    /// Gives what [`Json::parse`] would.
    pub fn parse(&mut self, source: &str) -> Result<&Json, JsonError> {
        let earlier = std::mem::replace(&mut self.source, Rc::new(source.to_owned()));
        let (earlier, parser) = (earlier.as_bytes(), Parser::new(&self.source));
        let mut refill = Refill { parser, earlier, passed: 0, unchanged: common_run(earlier, source.as_bytes()) };
        let is_refilled = self.tree.is_present()
            && refill.value(&mut self.tree).and_then(|()| refill.pass(earlier.len())).is_some()
            && refill.parser.at == source.len();
        if !is_refilled {
            self.tree = Json::Absent;
            self.tree = parse(&self.source, MAX_DEPTH)?;
        }
        Ok(&self.tree)
    }
}

/// Goes through two sources side by side. Between their strings and numbers, they have to be the same byte for byte.
struct Refill<'a> {
    parser: Parser<'a>,
    earlier: &'a [u8],
    /// How much of `earlier` corresponds to what the parser has passed.
    passed: usize,
    /// How many bytes the two start with.
    unchanged: usize,
}

impl Refill<'_> {
    fn value(&mut self, value: &mut Json) -> Option<()> {
        let quotes = usize::from(matches!(value, Json::String(_)));
        match value {
            Json::Object(members) => {
                for (_, member) in Rc::make_mut(members) {
                    self.value(member)?;
                }
            }
            Json::Array(items) => {
                for item in Rc::get_mut(items)? {
                    self.value(item)?;
                }
            }
            Json::String(text) | Json::Number(text) => {
                let (start, end) = text.place()?;
                if end < self.unchanged {
                    (self.passed, self.parser.at) = (end + quotes, end + quotes);
                } else {
                    self.pass(start - quotes)?;
                    *text = if quotes == 1 { self.parser.string()? } else { self.parser.number()? };
                    self.passed = end + quotes;
                }
            }
            _ => {}
        }
        Some(())
    }

    #[inline(always)]
    fn pass(&mut self, end: usize) -> Option<()> {
        let between = self.earlier.get(self.passed..end)?;
        let is_same = common_run(between, self.parser.bytes.get(self.parser.at..)?) == between.len();
        self.parser.at += between.len();
        is_same.then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_series_of_edits_reads_as_if_each_stood_alone() {
        const FRAME: &str = r#"{"id":"a-long-id","n":12,"c":[{"d":{"t":"é\n"},"f":null}, -1.5e3,""],"u":{"k":7}}"#;
        const EDITS: [&str; 14] = ["", "", "\"", "\\", "0", "7", "x", "é", " ", ",", "}", "[", ".", "\n"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut series = Series::default();
        for whole in [FRAME, "12", r#""text""#, "[]", "null"] {
            let mut kept = (Json::Absent, Json::Absent.stringify());
            for _ in 0..20_000 {
                let mut source = whole.to_owned();
                for _ in 0..random.usize(..3) {
                    let start = source.floor_char_boundary(random.usize(..=source.len()));
                    let end = source.ceil_char_boundary(start + random.usize(..2));
                    source.replace_range(start..end, random.choice(EDITS).unwrap());
                }
                let parsed = series.parse(&source);
                assert_eq!(parsed.map(Json::stringify), Json::parse(&source).map(|json| json.stringify()), "{source}");
                assert_eq!(kept.0.stringify(), kept.1, "what a reader keeps must not change");
                let part = parsed.map_or(&Json::Absent, |json| &json[random.choice(["u", "u", "c", "id"]).unwrap()]);
                kept = (part.clone(), part.stringify());
            }
        }
    }
}
