//! Finds what in a request a model refuses, by sending the request with some of the suspects changed.
//!
//! A refused trial costs nothing, and an accepted one costs its input tokens. So the likely sets come first, each by
//! itself. Once one is accepted, its members are put back, half at a time, until only the culprits are left.

#[cfg(test)]
mod tests;

use crate::conversation::refused;
use crate::json::Json;

/// After so many culprits with no innocent between them, the model is taken to refuse their whole kind.
const CULPRITS_IN_A_ROW: usize = 4;
/// After so many trials, a set that is refused is no longer halved.
const MOST_TRIALS: usize = 64;
/// How often in a row a trial has to fail to show a culprit, if its failure is of a kind that also comes by chance.
const FAILURES_AS_PROOF: usize = 3;

/// Indices of suspects, in rising order.
type Set = Vec<usize>;

pub struct ContentSearch {
    /// What `Screening::suspects` gave. Each suspect is `{ id, group, isNamed, name }`.
    facts: Json,
    /// The suspects that the next request has changed.
    trial: Set,
    /// Until a trial is accepted: the sets to try, the next one last. From then on: the sets to put back.
    agenda: Vec<Set>,
    /// The smallest set that has been accepted.
    accepted: Option<Set>,
    refused: Vec<Set>,
    culprits_in_a_row: usize,
    /// Of the current trial.
    failures: usize,
}

/// What the search calls for next.
#[derive(Debug, PartialEq)]
pub enum SearchStep {
    /// Send [`ContentSearch::trial`], and report how it went.
    Try,
    /// The culprits are known, and are [`ContentSearch::trial`].
    Found,
    /// No change helps, so the refusal is about something else.
    NotFound,
}

impl ContentSearch {
    /// `None` if there is nothing to suspect. Otherwise, the search and its first step.
    pub fn begin(facts: &Json) -> Option<(ContentSearch, SearchStep)> {
        let (trial, agenda, refused) = (Set::new(), Vec::new(), Vec::new());
        let mut search = ContentSearch {
            facts: facts.clone(),
            trial,
            agenda,
            accepted: None,
            refused,
            culprits_in_a_row: 0,
            failures: 0,
        };
        let all: Set = (0..facts["suspects"].items().len()).collect();
        let named = search.only(&all, &|suspect| suspect["isNamed"].is_true());
        if all.is_empty() {
            return None;
        }

        let mut sets = Vec::new();
        if !named.is_empty() && facts["isLasting"].is_true() {
            search.refused.push(Set::new());
            // The wording fits the only suspect, and an answer without it would be thrown away.
            if all.len() == 1 && search.suspect(0)["name"].is_present() {
                search.trial = named;
                return Some((search, SearchStep::Found));
            }
        } else if !facts["isStuck"].is_true() {
            // The same request once more: a passing fault must not be blamed on its content.
            sets.push(Set::new());
        }
        sets.extend(search.groups(&named));
        sets.extend(Some(named).filter(|named| !named.is_empty()));
        // With everything suspected, one request shows whether content is the cause at all.
        if !facts["isStuck"].is_true() {
            sets.extend(search.groups(&all));
        }
        sets.push(all);
        search.agenda = sets.into_iter().rev().collect();
        let step = search.next();
        Some((search, step))
    }

    /// Whether these facts are of the same kind of refusal as the one that is being looked into.
    pub fn covers(&self, facts: &Json) -> bool {
        facts["kind"] == self.facts["kind"]
    }

    /// The fingerprints of the changes to make.
    pub fn trial(&self) -> Json {
        self.trial.iter().map(|index| self.suspect(*index)["id"].clone()).collect()
    }

    /// Takes the outcome of the trial.
    pub fn report(&mut self, was_accepted: bool) -> SearchStep {
        self.failures += 1;
        let is_in_doubt = self.accepted.is_some() && !self.facts["isLasting"].is_true();
        if !was_accepted && is_in_doubt && self.failures < FAILURES_AS_PROOF {
            return SearchStep::Try;
        }
        self.failures = 0;
        if !was_accepted {
            self.refused.push(self.trial.clone());
        } else if self.accepted.replace(self.trial.clone()).is_none() {
            self.agenda = self.groups(&self.trial);
        } else {
            self.agenda.pop();
            self.culprits_in_a_row = 0;
        }
        self.next()
    }

    /// The members of `modelState` that put the culprits on record.
    pub fn model_state(&self) -> Json {
        let (state, model) = (&self.facts["modelState"], self.facts["model"].tag());
        refused::write(state, model, [refused::read(state, model), self.trial().items()].concat())
    }

    /// If a person has to be told of a culprit: the sentence for the error that does so.
    pub fn complaint(&self) -> Option<String> {
        let names = self.trial.iter().filter_map(|index| self.suspect(*index)["name"].text());
        let names: Vec<String> = names.map(|name| name.decode().into_owned()).collect();
        let sentence = ["The model refuses ", &names.join(" and "), ". Later requests to this model go without it."];
        (!names.is_empty()).then(|| sentence.concat())
    }

    fn next(&mut self) -> SearchStep {
        while let Some(set) = self.agenda.last().cloned() {
            self.trial = match &self.accepted {
                Some(accepted) => accepted.iter().copied().filter(|index| !has(&set, index)).collect(),
                None => set.clone(),
            };
            // What was refused is refused with fewer changes too.
            if !self.refused.iter().any(|refused| self.trial.iter().all(|index| has(refused, index))) {
                return SearchStep::Try;
            }
            self.agenda.pop();
            let may_halve = self.culprits_in_a_row < CULPRITS_IN_A_ROW && self.refused.len() < MOST_TRIALS;
            match set.split_at_checked(set.len() / 2).filter(|_| self.accepted.is_some()) {
                Some(([], _)) => self.culprits_in_a_row += 1,
                // The later half is put back first, since what is recent matters more.
                Some((earlier, later)) if may_halve => self.agenda.extend([earlier.to_vec(), later.to_vec()]),
                _ => {}
            }
        }
        self.trial = self.accepted.clone().unwrap_or_default();
        if self.accepted.is_some() { SearchStep::Found } else { SearchStep::NotFound }
    }

    /// `set` divided by group, in the groups' order.
    fn groups(&self, set: &Set) -> Vec<Set> {
        let group = |suspect: &Json| suspect["group"].count().unwrap_or(0);
        let last = set.iter().map(|index| group(self.suspect(*index))).max().unwrap_or(0);
        let groups = (0..=last).map(|number| self.only(set, &|suspect| group(suspect) == number));
        groups.filter(|members| !members.is_empty()).collect()
    }

    fn only(&self, set: &Set, is_wanted: &dyn Fn(&Json) -> bool) -> Set {
        set.iter().copied().filter(|index| is_wanted(self.suspect(*index))).collect()
    }

    fn suspect(&self, index: usize) -> &Json {
        self.facts["suspects"].items().get(index).unwrap_or(&Json::Absent)
    }
}

fn has(set: &Set, index: &usize) -> bool {
    set.binary_search(index).is_ok()
}
