//! Which of `temperature` and `topP` a request may have. Claude's rules hold on every protocol that it is served through.
//!
//! They are told from the model's id. Where that hides the model, as an inference profile or a gateway's alias does, its
//! first refusal shows them, and is remembered in `modelState`.

use crate::failure::Repair;
use crate::json::Json;
use crate::object;

use super::claude::Claude;
use super::{Call, Refusal};

pub const STATE_KEY: &str = "belay:sampling";
const VERSION: u64 = 1;

/// `settings` without those that the model would refuse. `top_p` is their spelling of that option.
pub fn allowed(call: &Call, settings: &Json, top_p: &str, thinks: bool) -> Json {
    let given = u64::from(settings["temperature"].is_present()) + u64::from(settings[top_p].is_present());
    let (model_id, most) = (call.model_id(), most_settings(call));
    // Only Claude takes just one.
    let is_claude = most == 1 || Claude::named(&model_id).is_claude();
    if given > 0 && most == 0 {
        call.warn_no_sampling();
    } else if given > 0 && thinks && is_claude {
        call.warn(&format!("{model_id} takes no temperature or topP while it thinks, so they were left out."));
    } else if given > most {
        call.warn(&format!("{model_id} takes temperature or topP but not both, so topP was left out."));
        return settings.without(&[top_p]);
    } else {
        return settings.clone();
    }
    settings.without(&["temperature", top_p])
}

/// The repair for a refusal of the two together, or of either; `None` for any other, and if it teaches nothing new.
pub fn repair(call: &Call, refusal: &Refusal) -> Option<Repair> {
    let most = match (refusal.says("temperature"), refusal.says("top_p") || refusal.says("topp")) {
        (false, false) => return None,
        _ if refusal.says("thinking") || refusal.says("is deprecated") => 0,
        (true, true) if refusal.says("both") || refusal.says("only one") => 1,
        _ => return None,
    };
    let record = object! { "version": VERSION, "model": call.model_id(), "most": most };
    (most < most_settings(call)).then(|| Repair::Request(object! {}.with(STATE_KEY, &record)))
}

/// How many of the two the model takes at once.
fn most_settings(call: &Call) -> u64 {
    let (model_id, record) = (call.model_id(), &call.options().modelState()[STATE_KEY]);
    let applies = record["version"].count() == Some(VERSION) && record["model"].decoded() == model_id;
    record["most"].count().filter(|_| applies).unwrap_or_else(|| Claude::named(&model_id).most_sampling_settings())
}
