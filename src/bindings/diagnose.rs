//! Finds out what it can about a network error, and writes that on the error.

use crate::browser::contract::Unknown;
use crate::browser::contract::run::Models;
use crate::browser::{CspWatch, has_answered, is_offline, page_origin, probe, resolve_url};
use crate::failure::{Class, NetworkKind};
use crate::retry::{Diagnosis, DiagnosisFacts, Occasion};
use crate::wire::Url;

pub struct FailedRequest {
    pub url: Option<Url>,
    /// The names of its headers, if its endpoint may be probed.
    pub probe_headers: Option<Vec<String>>,
    pub is_connect: bool,
    pub has_answered: bool,
    /// It was never made: the function that gives the key failed.
    pub is_unsent: bool,
}

pub struct Finding {
    pub diagnosis: Option<Diagnosis>,
    pub advice: String,
}

pub async fn diagnose(models: &Models, error: &Unknown, occasion: Occasion, csp: Option<&CspWatch>) {
    let Ok(Some(request)) = models.diagnosisRequest(error) else { return };
    let url = request.url().and_then(|url| resolve_url(&url).ok());
    let failed = FailedRequest {
        has_answered: request.modelHasAnswered() || url.as_ref().is_some_and(has_answered),
        url,
        probe_headers: request.probeHeaders(),
        is_connect: request.kind() == Some(Class::Network(NetworkKind::Connect)),
        is_unsent: request.isUnsent(),
    };
    if let Some(Finding { diagnosis, advice }) = examine(failed, occasion, csp).await {
        // An error that cannot be written to, such as a frozen one, goes to the user as it is.
        let _ = request.report(&diagnosis, &advice);
    }
}

/// `csp` has been watching since the attempt began.
pub async fn examine(request: FailedRequest, occasion: Occasion, csp: Option<&CspWatch>) -> Option<Finding> {
    let FailedRequest { url, probe_headers, is_connect, has_answered, is_unsent } = request;
    let may_probe = probe_headers.is_some();
    let mut facts = DiagnosisFacts {
        origin: url.as_ref().map(|url| url.origin()),
        page: page_origin(),
        header_names: probe_headers.unwrap_or_default(),
        has_answered,
    };

    // With no URL to match, a violation may be another script's, so it is not held against a model that has worked.
    let blocked = match csp.filter(|_| is_connect && (url.is_some() || !facts.has_answered)) {
        Some(csp) => csp.blocked_origin(url.as_ref()).await,
        None => None,
    };
    let diagnosis = match &url {
        _ if blocked.is_some() => Some(Diagnosis::Csp),
        _ if is_offline(url.as_ref()) => Some(Diagnosis::Offline),
        _ if !is_connect => return None,
        Some(url) if may_probe && !facts.has_answered => {
            if facts.may_need_cors() {
                probe(url, &facts.header_names, occasion).await
            } else {
                // Where CORS does not apply, the failures themselves are the evidence.
                (occasion == Occasion::GivingUp).then_some(Diagnosis::Unreachable)
            }
        }
        _ => None,
    };

    facts.origin = blocked.or(facts.origin);
    // A guess at the causes is for the last error only. Most failures are blips.
    let is_worth_saying = diagnosis.is_some() || occasion == Occasion::GivingUp && !is_unsent;
    is_worth_saying.then(|| Finding { diagnosis, advice: facts.advice(diagnosis) })
}
