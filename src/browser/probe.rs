//! Asks an endpoint that has never answered why. Probes are empty POSTs, with no key, cookie or query.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use futures::future::join3;
use web_sys::{RequestCache, RequestCredentials, RequestMode};

use crate::retry::{Diagnosis, Reading};
use crate::wire::{Headers, Url};

use super::http::InFlight;
use super::js::Fields;
use super::{epoch_ms, sleep, within};

/// How often a run looks whether another has finished the reading that both want.
const SHARED_POLL_MS: f64 = 25.0;

/// When in a model call a reading is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// An attempt has failed. One failure is probably a blip, and is worth no probes.
    Failure,
    GivingUp,
}

impl Occasion {
    /// How old a reading may be, and how long a new one may take. The last has to fit in after the 12 s of first contact.
    fn limits_ms(self) -> (f64, f64) {
        match self {
            Occasion::Failure => (60e3, 1500.0),
            Occasion::GivingUp => (2e3, 700.0),
        }
    }
}

#[derive(Default)]
struct Endpoint {
    /// The URL and the header names.
    key: String,
    failures: u32,
    diagnosis: Option<Diagnosis>,
    read_at_ms: f64,
    /// Alive while some run is taking a reading.
    reader: Weak<()>,
}

thread_local! {
    static ENDPOINTS: RefCell<Vec<Endpoint>> = const { RefCell::new(Vec::new()) };
}

fn with_endpoint(key: &str, update: &mut dyn FnMut(&mut Endpoint)) {
    ENDPOINTS.with_borrow_mut(|endpoints| {
        if !endpoints.iter().any(|endpoint| endpoint.key == key) {
            endpoints.push(Endpoint { key: key.to_owned(), ..Endpoint::default() });
        }
        endpoints.iter_mut().filter(|endpoint| endpoint.key == key).for_each(update);
    });
}

/// The endpoint's latest diagnosis. All the runs of a page share one reading.
pub async fn probe(url: &Url, header_names: &[String], occasion: Occasion) -> Option<Diagnosis> {
    let key = [url.without_query(), header_names.join(" ")].join(" ");
    let (max_age_ms, timeout_ms) = occasion.limits_ms();
    with_endpoint(&key, &mut |endpoint| endpoint.failures += u32::from(occasion == Occasion::Failure));

    let reader = Rc::new(());
    loop {
        let (mut is_settled, mut diagnosis) = (false, None);
        with_endpoint(&key, &mut |endpoint| {
            let is_blip = occasion == Occasion::Failure && endpoint.failures < 2;
            is_settled = is_blip || epoch_ms() - endpoint.read_at_ms < max_age_ms;
            diagnosis = endpoint.diagnosis;
            if !is_settled && endpoint.reader.strong_count() == 0 {
                endpoint.reader = Rc::downgrade(&reader);
            }
        });
        if is_settled {
            return diagnosis;
        }
        if Rc::weak_count(&reader) == 0 {
            sleep(SHARED_POLL_MS).await;
            continue;
        }
        let reading = within(sleep(timeout_ms), take_reading(url, header_names)).await;
        // Probes that time out show nothing, so what an earlier reading showed still stands.
        let diagnosis = reading.map(Reading::diagnosis).or(diagnosis);
        with_endpoint(&key, &mut |endpoint| (endpoint.diagnosis, endpoint.read_at_ms) = (diagnosis, epoch_ms()));
        return diagnosis;
    }
}

async fn take_reading(url: &Url, header_names: &[String]) -> Reading {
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
    Reading { twin, control, reach }
}

async fn responds(url: &Url, headers: &Headers, mode: RequestMode) -> bool {
    let Ok(request) = InFlight::new(headers, &wasm_bindgen::JsValue::UNDEFINED) else { return false };
    request.init.set_mode(mode);
    request.init.set_credentials(RequestCredentials::Omit);
    // Also skips the cache of preflights.
    request.init.set_cache(RequestCache::NoStore);
    request.send(&js_sys::global().field("fetch"), &url.without_query()).await.is_ok()
}
