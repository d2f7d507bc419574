use super::*;
use crate::wire::Url;

/// The time of AWS's published test suite, whose example credentials these are too.
const SUITE_TIME_MS: u64 = 1_440_938_160_000;
const SUITE: Signer = Signer {
    access_key_id: "AKIDEXAMPLE",
    secret_access_key: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
    session_token: None,
    region: "us-east-1",
    service: "service",
};

fn request(query: &str) -> HttpRequest {
    let url =
        Url { scheme: "https".into(), host: "example.amazonaws.com".into(), path: "/".into(), query: query.into() };
    HttpRequest { url, body_digest: Hash::hash(b"").to_vec(), ..HttpRequest::default() }
}

fn authorization(signer: &Signer, mut request: HttpRequest) -> String {
    signer.sign(&mut request, SUITE_TIME_MS);
    request.headers.get("authorization").unwrap().to_owned()
}

#[test]
fn signatures_are_those_of_the_aws_test_suite() {
    assert_eq!(
        authorization(&SUITE, request("")),
        "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, \
         SignedHeaders=host;x-amz-date, Signature=5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b"
    );
    let with_query = authorization(&SUITE, request("Param1=value1"));
    assert!(with_query.ends_with("28038455d6de14eafc1f9222cf5aa6f1a96197d7deb8263271d420d138af7f11"));

    let mut form = HttpRequest { body_digest: Hash::hash(b"Param1=value1").to_vec(), ..request("") };
    form.headers.set("content-type", "application/x-www-form-urlencoded");
    assert!(authorization(&SUITE, form).ends_with("ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a"));
}

#[test]
fn a_session_token_is_sent_and_signed_and_the_host_is_only_signed() {
    let mut request = request("");
    Signer { session_token: Some("token"), ..SUITE }.sign(&mut request, SUITE_TIME_MS);
    assert_eq!(request.headers.get("x-amz-security-token"), Some("token"));
    assert_eq!(request.headers.get("x-amz-date"), Some("20150830T123600Z"));
    assert_eq!(request.headers.get("host"), None);
    assert!(request.headers.get("authorization").unwrap().contains("=host;x-amz-date;x-amz-security-token,"));
}

#[test]
fn a_path_is_encoded_a_second_time() {
    assert_eq!(canonical_path("/model/a%3Ab%2Fc/converse"), "/model/a%253Ab%252Fc/converse");
    assert_eq!(canonical_path("//a//b(1)/"), "/a/b%281%29/");
    assert_eq!(canonical_path("/"), "/");
}

#[test]
fn a_query_is_ordered_by_name_before_value_and_encoded_one_way() {
    assert_eq!(canonical_query("b=2&a-1=x&a=z&a=y&&flag"), "a=y&a=z&a-1=x&b=2&flag=");
    assert_eq!(canonical_query("k=%7e%2f/+%2B%ff=%zz%"), "k=~%2F%2F%20%2B%FF%3D%25zz%25");
}
