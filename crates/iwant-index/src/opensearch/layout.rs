//! How a listing lies in the cluster.

use std::collections::BTreeMap;

use iwant_match::catalogue::{Entry, Keys};
use iwant_match::meaning::key_of;
use iwant_read::{Reader, Role};
use iwant_store::listings::{Change, Seq};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::stamp::Stamp;

/// Raise it with any change to this file or to `Facts::columns`, and indexes are built again.
pub(super) const VERSION: u32 = 4;
/// The id of the one document that is no listing.
pub(super) const CONTENTS_ID: &str = "contents";

/// What an index has. It is kept inside it, so that the two are lost or restored together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Contents {
    pub(super) stamp: Stamp,
    pub(super) listings: u64,
    pub(super) sources: Vec<String>,
    pub(super) currencies: Vec<String>,
}

/// Shards and replicas are left to the cluster's defaults, or the operator's index template.
pub(super) fn definition(alias: &str) -> Value {
    let keyword = json!({"type": "keyword"});
    let unsorted = json!({"type": "keyword", "doc_values": false});
    json!({
        "aliases": {alias: {}},
        // A deletion is remembered for longer than a writer can be late.
        "settings": {"refresh_interval": "30s", "gc_deletes": "10m"},
        "mappings": {
            "dynamic": false,
            "dynamic_templates": [{"facts": {"path_match": "facts.*", "mapping": {"type": "double"}}}],
            "properties": {
                "source": keyword, "currency": keyword,
                "terms": unsorted, "marks": unsorted, "product": unsorted, "offer": unsorted, "gist": unsorted,
                // With an index, a range of keys would be answered by listing half of them.
                "key": {"type": "keyword", "index": false},
                "title_words": {"type": "short", "index": false}, "added": {"type": "long"},
                "id_start": {"type": "long"},
                "facts": {"type": "object", "dynamic": true},
            },
        },
    })
}

/// Names a listing. Keys sort as ties are settled: by source, then id.
pub(super) fn key(source: &str, source_id: &str) -> String {
    format!("{source}\0{source_id}")
}

/// The first bytes of an id as a number, which never sorts the other way than the id.
pub(super) fn id_start(source_id: &str) -> u64 {
    let bytes = std::array::from_fn(|at| source_id.as_bytes().get(at).copied().unwrap_or(0));
    // A cluster's numbers have a sign.
    u64::from_be_bytes(bytes) >> 1
}

pub(super) fn hash(hash: u64) -> String {
    format!("{hash:x}")
}

pub(super) fn term(text: &str, role: Role) -> String {
    format!("{text} {}", role.byte())
}

/// A change as lines of a bulk request. Its position is its version, so one that comes late from
/// a writer that lost its lease changes nothing.
pub(super) fn action(change: Change, added: Seq, reader: &Reader) -> String {
    let Change { seq, source, source_id, listing, changed_at } = change;
    let key = key(&source, &source_id);
    // A key can be longer than an id may be.
    let id = hex::encode(&digest(&SHA256, key.as_bytes()).as_ref()[..16]);
    let target = json!({"_id": id, "version": seq, "version_type": "external"});
    let Some(listing) = listing else { return format!("{}\n", json!({"delete": target})) };

    let reading = reader.read_listing(&listing);
    let mut facts = BTreeMap::<_, Vec<_>>::new();
    for (column, value) in reading.facts().columns() {
        facts.entry(column).or_default().push(value);
    }
    let Keys { product, offer } = Keys::of(&source, &listing);
    let document = json!({
        "key": key,
        "source": source,
        "id_start": id_start(&source_id),
        "currency": listing.price_currency,
        "terms": reading.terms().map(|(text, role)| term(text, role)).collect::<Vec<_>>(),
        "marks": reading.facts().marks(),
        "product": hash(product),
        "offer": hash(offer),
        "gist": hash(key_of(reading.gist())),
        "title_words": reading.title_words(),
        "added": added,
        "facts": facts,
        // As text, so that no seller's field names reach the cluster's parser.
        "entry": json!(Entry { source, added, changed_at, listing }).to_string(),
    });
    format!("{}\n{document}\n", json!({"index": target}))
}
