//! Which segments are merged. A search looks up each of its terms in every segment, and scans
//! deleted listings too.

use tantivy::SegmentMeta;
use tantivy::indexer::{MergeCandidate, MergePolicy};

/// A segment is merged with all smaller ones when it is no more than so many times their size.
const TIMES_THE_REST: u32 = 2;
/// Small segments wait until they are so many, since a merge has a fixed cost too.
const FEW_SEGMENTS: usize = 4;
const FEW_LISTINGS: u32 = 10_000;
/// While changes are waiting, they need the processor more. One late merge also does less work than
/// many early ones.
const SEGMENTS_IF_BEHIND: usize = 24;
/// A segment is written again when one of so many of its listings is deleted.
const ONE_DELETED_IN: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Merging {
    /// Many changes are waiting.
    pub(super) is_behind: bool,
}

/// A segment's listings that are alive, and those that are deleted.
type Size = (u32, u32);

impl Merging {
    /// How many of the largest segments stay as they are. The others become one.
    pub(super) fn spared(&self, largest_first: &[Size]) -> usize {
        let is_due = |&first: &usize| {
            let (&(alive, deleted), all) = (&largest_first[first], &largest_first[first..]);
            let rest: u32 = all[1..].iter().map(|(alive, _)| alive).sum();
            let is_outgrown = alive <= rest.saturating_mul(TIMES_THE_REST);
            if self.is_behind {
                return is_outgrown && all.len() >= SEGMENTS_IF_BEHIND;
            }
            is_outgrown && (all.len() >= FEW_SEGMENTS || alive >= FEW_LISTINGS)
                || deleted > (alive + deleted) / ONE_DELETED_IN
        };
        (0..largest_first.len()).find(is_due).unwrap_or(largest_first.len())
    }
}

impl MergePolicy for Merging {
    fn compute_merge_candidates(&self, segments: &[SegmentMeta]) -> Vec<MergeCandidate> {
        let mut segments: Vec<_> = segments.iter().collect();
        segments.sort_by_key(|segment| !segment.num_docs());
        let sizes: Vec<_> =
            segments.iter().map(|it| (it.num_docs(), it.num_deleted_docs())).collect();
        let merged: Vec<_> = segments[self.spared(&sizes)..].iter().map(|it| it.id()).collect();
        Vec::from_iter((!merged.is_empty()).then_some(MergeCandidate(merged)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The segments after some commits of one size, and how many listings were merged for them.
    fn after(commits: u32, listings: u32, merging: &Merging) -> (Vec<Size>, u32) {
        let (mut segments, mut work) = (Vec::new(), 0);
        for _ in 0..commits {
            segments.push((listings, 0));
            let spared = merging.spared(&segments);
            let merged = segments.drain(spared..).map(|(alive, _)| alive).sum();
            segments.extend((merged > 0).then_some((merged, 0)));
            work += merged;
        }
        (segments, work)
    }

    #[test]
    fn a_trickle_leaves_few_segments_for_bounded_work() {
        let (segments, work) = after(10_000, 10, &Merging { is_behind: false });
        assert!(segments.len() <= 10, "{segments:?}");
        assert!(work <= 20 * 100_000, "{work}");
    }

    #[test]
    fn a_backlog_is_merged_once_at_its_end() {
        let (segments, work) = after(10, 100_000, &Merging { is_behind: true });
        assert_eq!((work, Merging { is_behind: false }.spared(&segments)), (0, 0));
    }

    #[test]
    fn a_segment_with_many_deletions_is_written_again() {
        let spared = |size| Merging { is_behind: false }.spared(&[size]);
        assert_eq!([spared((900, 100)), spared((600, 400))], [1, 0]);
    }
}
