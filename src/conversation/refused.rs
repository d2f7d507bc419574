//! Content and tools that a model has refused, remembered in `modelState` so that they are not sent to it again.
//!
//! ```json
//! { "belay:refused": { "version": 1, "models": { "<the model's fingerprint>": ["<an item's fingerprint>"] } } }
//! ```

use crate::json::Json;
use crate::object;

const KEY: &str = "belay:refused";
const VERSION: u64 = 1;

/// What `model` has refused.
pub fn read<'a>(model_state: &'a Json, model: &str) -> &'a [Json] {
    models(model_state)[model].items()
}

/// The members of `modelState` that make `items` all that `model` has refused.
pub fn write(model_state: &Json, model: &str, items: Vec<Json>) -> Json {
    object! {}.with(KEY, &object! { "version": VERSION, "models": models(model_state).with(model, &items) })
}

fn models(model_state: &Json) -> &Json {
    let record = &model_state[KEY];
    if record["version"].count() == Some(VERSION) { &record["models"] } else { &Json::Absent }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::ToJson;

    #[test]
    fn each_model_has_its_own_list() {
        let state = write(&write(&Json::Absent, "a", vec!["1".to_json()]), "b", vec!["2".to_json()]);
        assert_eq!(
            [read(&state, "a"), read(&state, "b"), read(&state, "c")],
            [&["1".to_json()][..], &["2".to_json()], &[]]
        );
    }

    #[test]
    fn a_record_of_a_later_version_is_ignored() {
        let state = write(&Json::Absent, "a", vec!["1".to_json()]);
        assert!(read(&state.with(KEY, &state[KEY].with("version", &2u64)), "a").is_empty());
    }
}
