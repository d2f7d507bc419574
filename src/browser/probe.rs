//! Asks an endpoint that has never answered why. Probes are empty POSTs, with no key, cookie or query.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use futures::future::join3;
use web_sys::{RequestCache, RequestCredentials, RequestMode};

use crate::race::within;
use crate::retry::{Diagnosis, Occasion, ProbeResults};
use crate::wire::{Headers, Url};

use super::http::InFlight;
use super::js::Fields;
use super::{epoch_ms, sleep};

/// How often a run looks whether another has finished the reading that both want.
const SHARED_POLL_MS: f64 = 25.0;

/// How long a reading may hold up a retry.
const USUAL_MS: f64 = 1500.0;
/// A slow link needs longer for a preflight and a POST, so it gets one such reading if the first timed out.
const PATIENT_MS: f64 = 5000.0;
/// The last reading has to fit in between the 12 s of first contact and the 13 s that are promised.
const LAST_MS: f64 = 700.0;

#[derive(Default)]
struct Endpoint {
    /// The URL and the header names.
    key: String,
    diagnosis: Option<Diagnosis>,
    /// When the latest reading ended, with a result or without.
    read_at_ms: Option<f64>,
    was_patient: bool,
    /// Alive while some run is taking a reading.
    reader: Weak<()>,
}

impl Endpoint {
    /// How long to allow for a new reading, if one is due.
    fn allowance_ms(&self, occasion: Occasion) -> Option<f64> {
        let is_stale = |max_age_ms| self.read_at_ms.is_none_or(|at_ms| epoch_ms() - at_ms >= max_age_ms);
        let has_timed_out = self.read_at_ms.is_some() && self.diagnosis.is_none();
        match occasion {
            Occasion::GivingUp => is_stale(2e3).then_some(LAST_MS),
            Occasion::FirstFailure => None,
            Occasion::Failure if has_timed_out && !self.was_patient => Some(PATIENT_MS),
            Occasion::Failure => is_stale(60e3).then_some(USUAL_MS),
        }
    }
}

thread_local! {
    static ENDPOINTS: RefCell<Vec<Rc<RefCell<Endpoint>>>> = const { RefCell::new(Vec::new()) };
}

fn endpoint_for(key: String) -> Rc<RefCell<Endpoint>> {
    ENDPOINTS.with_borrow_mut(|endpoints| {
        if let Some(known) = endpoints.iter().find(|endpoint| endpoint.borrow().key == key) {
            return Rc::clone(known);
        }
        let endpoint = Rc::new(RefCell::new(Endpoint { key, ..Endpoint::default() }));
        endpoints.push(Rc::clone(&endpoint));
        endpoint
    })
}

/// The endpoint's latest diagnosis. All the runs of a page share one reading.
pub async fn probe(url: &Url, header_names: &[String], occasion: Occasion) -> Option<Diagnosis> {
    let endpoint = endpoint_for([url.without_query(), header_names.join(" ")].join(" "));
    let Some(allowance_ms) = endpoint.borrow().allowance_ms(occasion) else { return endpoint.borrow().diagnosis };

    let is_being_read = || endpoint.borrow().reader.strong_count() > 0;
    if is_being_read() {
        let finished = async {
            while is_being_read() {
                sleep(SHARED_POLL_MS).await;
            }
        };
        within(sleep(allowance_ms), finished).await;
        return endpoint.borrow().diagnosis;
    }

    let reader = Rc::new(());
    endpoint.borrow_mut().reader = Rc::downgrade(&reader);
    let reading = within(sleep(allowance_ms), take_reading(url, header_names)).await;
    let mut endpoint = endpoint.borrow_mut();
    // Probes that time out show nothing, so what an earlier reading showed still stands.
    endpoint.diagnosis = reading.map(ProbeResults::diagnosis).or(endpoint.diagnosis);
    endpoint.read_at_ms = Some(epoch_ms());
    endpoint.was_patient |= allowance_ms > USUAL_MS;
    endpoint.diagnosis
}

async fn take_reading(url: &Url, header_names: &[String]) -> ProbeResults {
    let mut control = Headers::default();
    control.set("content-type", "application/json");
    let mut twin = control.clone();
    header_names.iter().for_each(|name| twin.set(name, ""));

    let (twin, control, reach) = join3(
        responds(url, &twin, RequestMode::Cors),
        responds(url, &control, RequestMode::Cors),
        responds(url, &Headers::default(), RequestMode::NoCors),
    )
    .await;
    ProbeResults { twin, control, reach }
}

async fn responds(url: &Url, headers: &Headers, mode: RequestMode) -> bool {
    let Ok(request) = InFlight::new(headers, &wasm_bindgen::JsValue::UNDEFINED) else { return false };
    request.init.set_mode(mode);
    request.init.set_credentials(RequestCredentials::Omit);
    // Also skips the cache of preflights.
    request.init.set_cache(RequestCache::NoStore);
    request.send(&js_sys::global().field("fetch"), &url.without_query()).await.is_ok()
}
