//! The reader's settings.

use iwant_read::Reader;
use serde_json::{Value, json};

use crate::READER;

fn reader(settings: Value) -> iwant_core::Result<Reader> {
    Reader::new(&serde_json::from_value(settings).unwrap())
}

#[test]
fn the_version_changes_only_with_how_listings_are_read() {
    let differs = |settings| reader(settings).unwrap().version() != READER.version();
    assert!(differs(json!({"language": "sv"})));
    assert!(differs(json!({"spec_keys": [{"key": "teeth"}]})));
    assert!(!differs(json!({"synonyms": [["hoover", "vacuum"]]})));
}

#[test]
fn wrong_settings_are_named() {
    for (settings, part) in [
        (json!({"language": "english"}), "use a code such as en"),
        (json!({"synonyms": [["tv", "big flat screen"]]}), "must be one or two words"),
        (json!({"spec_keys": [{"key": "teeth"}, {"key": "teeth"}]}), "declared already"),
        (json!({"spec_keys": [{"key": "depth", "unit": "fathoms"}]}), "not a known unit"),
        (json!({"spec_keys": [{"key": "depth", "verticals": ["boats"]}]}), "no vertical is named"),
    ] {
        let error = reader(settings).unwrap_err();
        assert!(error.message().contains(part), "{error}");
    }
}
