use iwant_core::interest::{ByCode, ExpressInterest, InterestReply, Reason, Status};
use iwant_offer::{clean_message, screened_message};
use serde_json::{from_value, json};

const URL: &str = "https://shop.example/offer/1";

#[test]
fn a_refusal_repeats_nothing_that_was_sent() {
    let secret = "jo@example.com";
    for arguments in [
        json!({"offerUrl": URL, "email": secret}),
        json!({"offerUrl": URL, secret: true}),
        json!({"offerUrl": URL, "writtenBy": secret}),
        json!({"offerUrl": URL, "message": [secret]}),
        json!({"offerUrl": URL, "message": secret.repeat(100)}),
        json!({"offerUrl": format!("mailto:{secret}")}),
        json!(secret),
    ] {
        let error = from_value::<ExpressInterest>(arguments).unwrap_err().to_string();
        assert!(!error.contains(secret), "{error}");
    }
    assert!(from_value::<ByCode>(json!({"interestCode": "a", "price": 5})).is_err());
}

#[test]
fn a_message_is_refused_by_kind_and_never_stripped() {
    assert_eq!(screened_message(" Still\0 there? "), Ok(Some("Still there?".to_owned())));
    assert_eq!(screened_message(" "), Ok(None));
    let error = screened_message("Still there? 202 555 0143").unwrap_err();
    assert!(error.message().contains("a phone number") && !error.message().contains("555"));
}

#[test]
fn statuses_are_spelled_as_in_the_profile() {
    for status in Status::ALL {
        assert_eq!(json!(status), status.as_str());
    }
    let reply = InterestReply::not_available(Reason::SellerNotReachable, URL.to_owned());
    let sent = json!(reply);
    assert_eq!([&sent["status"], &sent["reason"]], ["not_available", "seller-not-reachable"]);
    assert_eq!(from_value::<InterestReply>(sent).unwrap(), reply);
}

#[test]
fn a_message_keeps_its_paragraphs_and_joiners_and_hides_nothing() {
    for kept in [
        "Hello,\n\nis it there?\nJo",
        "👨\u{200D}👩\u{200D}👧 ❤\u{FE0F}\u{200D}🔥",
        "می\u{200C}خواهم",
    ] {
        assert_eq!(clean_message(kept), kept);
    }
    let hiding = "\r\na\u{200D}\u{202E}b\u{E0041} \r\n \r\n\r\né\u{200C}\u{200D}\u{200C}\u{FE0F}x";
    assert_eq!(clean_message(hiding), "ab\n\néx");
}
