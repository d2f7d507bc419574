//! Finds out what it can about a network error, and writes that on the error.

use crate::browser::contract::Unknown;
use crate::browser::contract::run::Models;
use crate::browser::{CspWatch, has_answered, is_offline, page_origin, probe, resolve_url};
use crate::failure::{Class, NetworkKind};
use crate::retry::{Diagnosis, DiagnosisFacts, Occasion};

/// `csp` has been watching since the attempt began.
pub async fn diagnose(models: &Models, error: &Unknown, occasion: Occasion, csp: Option<&CspWatch>) {
    let Ok(Some(request)) = models.diagnosisRequest(error) else { return };
    let url = request.url().and_then(|url| resolve_url(&url).ok());
    let header_names = request.probeHeaders();
    let mut facts = DiagnosisFacts {
        origin: url.as_ref().map(|url| url.origin()),
        page: page_origin(),
        header_names: header_names.clone().unwrap_or_default(),
        has_answered: request.modelHasAnswered() || url.as_ref().is_some_and(has_answered),
    };
    let is_connect = request.kind() == Some(Class::Network(NetworkKind::Connect));

    // With no URL to match, a violation may be another script's, so it is not held against a model that has worked.
    let blocked = match csp.filter(|_| is_connect && (url.is_some() || !facts.has_answered)) {
        Some(csp) => csp.blocked_origin(url.as_ref()).await,
        None => None,
    };
    let diagnosis = match &url {
        _ if blocked.is_some() => Some(Diagnosis::Csp),
        _ if is_offline(url.as_ref()) => Some(Diagnosis::Offline),
        _ if !is_connect => return,
        Some(url) if header_names.is_some() && !facts.has_answered => {
            if facts.may_need_cors() {
                probe(url, &facts.header_names, occasion).await
            } else {
                // Where CORS does not apply, the failures themselves are the evidence.
                (occasion == Occasion::GivingUp).then_some(Diagnosis::Unreachable)
            }
        }
        _ => None,
    };

    // A guess at the causes is for the last error only. Most failures are blips.
    if diagnosis.is_some() || occasion == Occasion::GivingUp && !request.isUnsent() {
        facts.origin = blocked.or(facts.origin);
        // An error that cannot be written to, such as a frozen one, goes to the user as it is.
        let _ = request.report(&diagnosis, &facts.advice(diagnosis));
    }
}
