use super::*;
use crate::failure::Class;
use crate::providers::Head;

fn head(status: u16, headers: &[(&str, &str)]) -> Head {
    let mut head = Head { status, ..Head::default() };
    headers.iter().for_each(|(name, value)| head.headers.set(name, value));
    head
}

/// The first 40 bytes of 100.
fn begun(headers: &[(&str, &str)]) -> Partial {
    let mut partial = Partial::default();
    let first = head(200, &[&[("content-length", "100")], headers].concat());
    assert_eq!(partial.accept(&first, 0).unwrap(), Answer::Whole);
    partial.add(40);
    partial
}

const TAG: (&str, &str) = ("etag", "\"a\"");
const DATE: (&str, &str) = ("last-modified", "Tue, 01 Dec 2026 00:00:00 GMT");

#[test]
fn only_a_file_with_a_known_version_and_length_is_resumed() {
    for headers in [&[TAG][..], &[DATE], &[DATE, ("etag", "W/\"a\"")]] {
        assert_eq!(begun(headers).range().as_deref(), Some("bytes=40-"), "{headers:?}");
    }
    for headers in [&[][..], &[("etag", "W/\"a\"")], &[TAG, ("content-encoding", "gzip")]] {
        assert_eq!(begun(headers).range(), None, "{headers:?}");
    }
}

#[test]
fn the_rest_is_taken_only_from_the_same_version_at_the_same_place() {
    let range = |text| ("content-range", text);
    for (status, headers, expected) in [
        (206, &[TAG, range("bytes 40-99/100")][..], Answer::Rest),
        (206, &[TAG, range("bytes 40-59/100")], Answer::Rest),
        (206, &[TAG, ("content-length", "60")], Answer::Rest),
        (206, &[TAG, ("content-length", "61")], Answer::Unusable),
        (206, &[TAG, range("bytes 39-99/100")], Answer::Unusable),
        (206, &[TAG, range("bytes 40-100/101")], Answer::Unusable),
        (206, &[TAG, range("bytes 40-99/*")], Answer::Unusable),
        (206, &[TAG], Answer::Unusable),
        (206, &[("etag", "\"b\""), range("bytes 40-99/100")], Answer::Unusable),
        (206, &[range("bytes 40-99/100")], Answer::Unusable),
        (416, &[TAG], Answer::Unusable),
        (200, &[TAG, ("content-length", "100")], Answer::Whole),
    ] {
        let mut partial = begun(&[TAG]);
        assert_eq!(partial.accept(&head(status, headers), 0).unwrap(), expected, "{status} {headers:?}");
        assert_eq!(partial.bytes, if expected == Answer::Rest { 40 } else { 0 });
    }
}

#[test]
fn a_part_that_was_not_asked_for_is_refused() {
    assert!(Partial::default().accept(&head(206, &[TAG]), 0).is_err());
}

#[test]
fn a_refusal_keeps_what_has_arrived() {
    let mut partial = begun(&[TAG]);
    let failure = partial.accept(&head(503, &[("retry-after", "2")]), 0).unwrap_err();
    assert_eq!((failure.class, failure.details.retry_after_ms), (Class::Server, Some(2000)));
    assert_eq!(partial, begun(&[TAG]));
}

#[test]
fn a_body_that_ends_early_is_not_the_file() {
    let mut partial = begun(&[TAG]);
    assert!(partial.check_end().is_err());
    partial.add(60);
    assert!(partial.check_end().is_ok());
    partial.add(1);
    assert_eq!((partial.total_bytes, partial.range()), (None, None));
}

#[test]
fn a_wrong_file_is_named_for_what_it_is() {
    let said = |start: &str| Format::Gguf.check_start(start.as_bytes()).unwrap_err().message;
    assert!(said("\u{feff}\r\n<!DOCTYPE html>").contains("HTML page"));
    assert!(said("version https://git-lfs.github.c").contains("LFS pointer"));
    assert_eq!([said(""), said("GGU")], ["It is empty.", "It is not a GGUF file."]);
    assert!(Format::Gguf.check_size((1 << 31) - 1).is_ok() && Format::Gguf.check_size(1 << 31).is_err());
}

#[test]
fn an_address_is_shown_without_what_may_be_a_token() {
    let shown = |path: &str| {
        describe(&Url { scheme: "https".into(), host: "a.test".into(), path: path.into(), query: "t=dummy".into() })
    };
    assert_eq!(shown("/m.gguf"), "https://a.test/m.gguf");
    assert_eq!(shown("/dummy/m.GGUF"), "https://a.test/…/m.GGUF");
    assert_eq!(shown("/files/dummy"), "https://a.test");
}
