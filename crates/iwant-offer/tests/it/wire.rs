use iwant_offer::Status;
use iwant_offer::wire::{ByCode, ExpressInterest, InterestReply, Reason};
use serde_json::{Value, from_value, json};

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
    let screened = |message: Value| {
        let arguments = json!({"offerUrl": URL, "message": message});
        from_value::<ExpressInterest>(arguments).unwrap().screened_message()
    };
    assert_eq!(screened(json!(" Still\0 there? ")), Ok(Some("Still there?".to_owned())));
    assert_eq!(screened(json!(" ")), Ok(None));
    assert_eq!(screened(Value::Null), Ok(None));
    let error = screened(json!("Still there? 202 555 0143")).unwrap_err();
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
