//! The index as one commit left it.

use std::collections::BTreeSet;
use std::path::Path;

use iwant_read::{Basis, Census, Count, Role};
use tantivy::directory::META_LOCK;
use tantivy::index::SegmentId;
use tantivy::termdict::TermMerger;
use tantivy::{Directory as _, Index, Opstamp, Result, SegmentReader};

use super::integrity::Checksums;
use super::layout::LAYOUT;
use super::segment::Segment;
use crate::stamp::Stamp;

#[derive(Default)]
pub(super) struct Snapshot {
    pub(super) stamp: Stamp,
    /// The largest first, because it raises the bar for the others soonest.
    pub(super) segments: Vec<Segment>,
    pub(super) sources: BTreeSet<String>,
    pub(super) currencies: BTreeSet<String>,
    /// Tells whether a commit or a merge has changed anything.
    versions: Vec<(SegmentId, Option<Opstamp>)>,
}

impl Snapshot {
    /// The last commit in a folder, unless that is this one.
    pub(super) fn successor(
        &self,
        folder: &Path,
        checksums: &mut Checksums,
    ) -> Result<Option<Self>> {
        let index = Index::open_in_dir(folder)?;
        // It keeps the writer from deleting merged files while they are being opened.
        let _files_stay = index.directory().acquire_lock(&META_LOCK)?;
        let mut commit = index.load_metas()?;
        checksums.verify(&index, folder, &commit)?;
        commit.segments.sort_by_key(|segment| (!segment.num_docs(), segment.id()));
        let mut next = Self {
            stamp: serde_json::from_str(&commit.payload.unwrap_or_default())?,
            versions: commit
                .segments
                .iter()
                .map(|meta| (meta.id(), meta.delete_opstamp()))
                .collect(),
            ..Self::default()
        };
        if (&next.stamp, &next.versions) == (&self.stamp, &self.versions) {
            return Ok(None);
        }
        for meta in commit.segments {
            let segment =
                Segment::open(SegmentReader::open(&index.segment(meta))?, &self.segments)?;
            next.sources.extend(segment.values(LAYOUT.source)?);
            next.currencies.extend(segment.values(LAYOUT.currency)?);
            next.segments.push(segment);
        }
        Ok(Some(next))
    }

    pub(super) fn listings(&self) -> u64 {
        self.segments.iter().map(|segment| u64::from(segment.reader.num_docs())).sum()
    }

    /// Whether all [lookups](super::lookups) are built that a search by words may need.
    pub(super) fn is_warm(&self) -> bool {
        self.segments.iter().all(|segment| segment.is_warm(self.may_have_twins()))
    }

    pub(super) fn warm_up(&self) {
        self.segments.iter().for_each(|segment| segment.warm_up(self.may_have_twins()));
    }

    pub(super) fn may_have_twins(&self) -> bool {
        self.sources.len() > 1
    }

    /// Whether a listing of this key is here, or was.
    pub(super) fn may_have(&self, key: &[u8]) -> Result<bool> {
        for segment in &self.segments {
            if segment.keys.terms().term_ord(key)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Counts the listings that have each term, in any role.
    pub(super) fn census(&self, basis: Basis) -> Result<Census> {
        let mut counts = Vec::<(Box<str>, Count)>::new();
        let streams = self.segments.iter().map(|segment| segment.terms.terms().stream());
        let mut terms = TermMerger::new(streams.collect::<std::io::Result<_>>()?);
        let listings = self.listings();
        let is_kept = |(term, count): &mut (Box<str>, Count)| Census::keeps(term, *count, listings);
        while terms.advance() {
            let mut count = 0;
            for (segment, term) in terms.current_segment_ords_and_term_infos() {
                let segment = &self.segments[segment];
                count += if segment.reader.has_deletes() {
                    segment.alive(&segment.terms, &term)?.count() as u32
                } else {
                    term.doc_freq
                };
            }
            let Some((&role, text)) = terms.key().split_last() else { continue };
            if counts.last().is_none_or(|(last, _)| last.as_bytes() != text) {
                counts.pop_if(|last| !is_kept(last));
                counts.push((String::from_utf8_lossy(text).into(), Count::default()));
            }
            if let Some(((_, total), role)) = counts.last_mut().zip(Role::from_byte(role)) {
                total.add(role, count);
            }
        }
        Ok(Census::from_counts(listings, counts, basis))
    }
}
