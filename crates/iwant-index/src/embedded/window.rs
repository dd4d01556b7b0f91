//! A run of neighbouring listings, which a scan deals with together.

/// Listings in a window. Their answers stay in the processor's cache.
pub(super) const WINDOW: usize = 4096;
const WORD: usize = u64::BITS as usize;

/// Some listings of a window, by their offset in it.
#[derive(Clone)]
pub(super) struct Offsets([u64; WINDOW / WORD]);

impl Offsets {
    pub(super) const NONE: Self = Self([0; _]);

    pub(super) fn insert(&mut self, offset: usize) {
        self.0[offset % WINDOW / WORD] |= 1 << (offset % WORD);
    }

    pub(super) fn remove(&mut self, offset: usize) {
        self.0[offset % WINDOW / WORD] &= !(1 << (offset % WORD));
    }

    pub(super) fn contains(&self, offset: usize) -> bool {
        self.0[offset % WINDOW / WORD] >> (offset % WORD) & 1 == 1
    }

    pub(super) fn insert_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    /// The first at or after an offset, or the size of a window.
    pub(super) fn first_from(&self, offset: usize) -> usize {
        let mut unseen = u64::MAX << (offset % WORD);
        for (index, word) in self.0.iter().enumerate().skip(offset / WORD) {
            if word & unseen != 0 {
                return index * WORD + (word & unseen).trailing_zeros() as usize;
            }
            unseen = u64::MAX;
        }
        WINDOW
    }

    /// Puts them in a list, in order.
    pub(super) fn list_in(&self, list: &mut Vec<usize>) {
        list.clear();
        for (index, mut word) in self.0.into_iter().enumerate() {
            while word != 0 {
                list.push(index * WORD + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }
}
