//! A file of which some has arrived.
//!
//! The reply to a `Range` is checked here, and not by the server. `If-Range` would need a CORS preflight, which many
//! file hosts refuse, and some servers ignore it.

use crate::failure::{Class, Failure};
use crate::providers::{Head, Refusal, delay_in_headers};
use crate::wire::Headers;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partial {
    pub bytes: u64,
    /// What tells this version of the file from any other, if the server gave the page such a thing.
    pub validator: Option<String>,
    pub total_bytes: Option<u64>,
}

/// What a reply's body is.
#[derive(Debug, PartialEq)]
pub enum Answer {
    /// The bytes that come next.
    Rest,
    /// The file from its start. What had arrived is void.
    Whole,
    /// Not provably of the same file. What had arrived is void, and the file has to be asked for again.
    Unusable,
}

impl Partial {
    /// The value of the `Range` header, if the download can go on from where it is.
    pub fn range(&self) -> Option<String> {
        let can_resume = self.validator.is_some() && (1..self.total_bytes?).contains(&self.bytes);
        can_resume.then(|| format!("bytes={}-", self.bytes))
    }

    /// Takes in the head of the reply to a request that had [`Partial::range`].
    pub fn accept(&mut self, head: &Head, now_ms: u64) -> Result<Answer, Failure> {
        match head.status {
            200 => {
                // An encoded body's length and ranges are not those of the bytes that the page reads.
                let is_encoded = head.headers.get("content-encoding").is_some_and(|name| name != "identity");
                let total_bytes = length(&head.headers).filter(|_| !is_encoded);
                *self = Partial { bytes: 0, validator: validator(&head.headers), total_bytes };
                Ok(Answer::Whole)
            }
            206 if self.range().is_some() && self.is_continued_by(&head.headers) => Ok(Answer::Rest),
            206 | 416 if self.range().is_some() => {
                *self = Partial::default();
                Ok(Answer::Unusable)
            }
            _ => Err(refused(head, now_ms)),
        }
    }

    pub fn add(&mut self, bytes: u64) {
        self.bytes += bytes;
        // More than was promised: CORS has hidden the encoding.
        self.total_bytes.take_if(|total| *total < self.bytes);
    }

    /// The body has ended with no error.
    pub fn check_end(&self) -> Result<(), Failure> {
        match self.total_bytes {
            Some(total) if self.bytes < total => {
                Err(Failure::truncated(&format!("It ended after {} of its {total} bytes.", self.bytes)))
            }
            _ => Ok(()),
        }
    }

    fn is_continued_by(&self, headers: &Headers) -> bool {
        // CORS hides Content-Range unless the server exposes it. The length of the rest then says the same.
        let place = match headers.get("content-range") {
            Some(range) => start_and_total(range),
            None => length(headers).map(|rest| (self.bytes, self.bytes.saturating_add(rest))),
        };
        validator(headers) == self.validator && place == self.total_bytes.map(|total| (self.bytes, total))
    }
}

fn length(headers: &Headers) -> Option<u64> {
    headers.get("content-length")?.trim().parse().ok()
}

/// A weak ETag promises nothing of the bytes, so it only adds to a date.
fn validator(headers: &Headers) -> Option<String> {
    match headers.get("etag") {
        Some(tag) if !tag.starts_with("W/") => Some(tag.to_owned()),
        weak => Some([headers.get("last-modified")?, weak.unwrap_or_default()].concat()),
    }
}

/// Reads `bytes 10-99/100`.
fn start_and_total(range: &str) -> Option<(u64, u64)> {
    let (span, total) = range.trim().split_once(' ')?.1.split_once('/')?;
    Some((span.split_once('-')?.0.parse().ok()?, total.parse().ok()?))
}

fn refused(head: &Head, now_ms: u64) -> Failure {
    let class = Refusal::new(Some(head.status), &head.headers, "").class_by_status(Some(head.status));
    let advice = match (class, head.status) {
        (Class::Auth, _) => " The file is private, or its link has expired.",
        (_, 404 | 410) => " Check the address.",
        _ => "",
    };
    let mut failure = Failure::new(class, &format!("The server answered HTTP {}.{advice}", head.status));
    failure.details.status = Some(head.status);
    failure.with_retry_after(delay_in_headers(&head.headers, now_ms))
}
