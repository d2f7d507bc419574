//! Getting structured output from a model that would rather answer in prose.

/// How hard a request asks for the structured output tool.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum OutputForcing {
    #[default]
    Offered,
    /// Forced, and asked for in words too, since some models cannot be forced and some servers ignore it.
    Forced,
    /// Only asked for in words, because the provider refused to force it.
    Asked,
}

impl OutputForcing {
    /// After a reply in prose. Says whether there is anything left to try.
    pub(super) fn raise(&mut self) -> bool {
        self.advance(OutputForcing::Offered, OutputForcing::Forced)
    }

    /// After a request that was refused. Says whether forcing may have been why.
    pub(super) fn relent(&mut self) -> bool {
        self.advance(OutputForcing::Forced, OutputForcing::Asked)
    }

    fn advance(&mut self, from: OutputForcing, to: OutputForcing) -> bool {
        let is_due = *self == from;
        if is_due {
            *self = to;
        }
        is_due
    }
}
