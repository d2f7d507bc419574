//! Getting structured output from a model that would rather answer in prose.

/// How hard a request asks for the structured output tool.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Insistence {
    #[default]
    Offered,
    /// Forced, and asked for in words too, since some models cannot be forced and some servers ignore it.
    Forced,
    /// Only asked for in words, because the provider refused to force it.
    Asked,
}

impl Insistence {
    /// After a reply in prose. Says whether there is anything left to try.
    pub(super) fn raise(&mut self) -> bool {
        self.advance(Insistence::Offered, Insistence::Forced)
    }

    /// After a request that was refused. Says whether forcing may have been why.
    pub(super) fn relent(&mut self) -> bool {
        self.advance(Insistence::Forced, Insistence::Asked)
    }

    fn advance(&mut self, from: Insistence, to: Insistence) -> bool {
        let is_due = *self == from;
        if is_due {
            *self = to;
        }
        is_due
    }
}
