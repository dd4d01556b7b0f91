//! The first few in an order, with at most one variant of each product.

/// The first `limit` of the things that it is offered. A page is short, so a sorted list will do.
#[derive(Debug)]
pub struct Shortlist<Place, Thing> {
    limit: usize,
    entries: Vec<(Place, Option<u64>, Thing)>,
}

impl<Place: Ord, Thing> Shortlist<Place, Thing> {
    /// An empty one.
    pub fn new(limit: usize) -> Self {
        Self { limit, entries: Vec::with_capacity(limit + 1) }
    }

    /// The last place, once the list is full. Nothing behind it can get in.
    pub fn last(&self) -> Option<&Place> {
        self.entries.get(self.limit.checked_sub(1)?).map(|(place, ..)| place)
    }

    /// The thing in that place.
    pub fn last_thing(&self) -> Option<&Thing> {
        self.entries.get(self.limit.checked_sub(1)?).map(|(.., thing)| thing)
    }

    /// Takes a thing in if it is among the first, and ahead of any other of its product.
    pub fn offer(&mut self, place: Place, product: Option<u64>, thing: impl FnOnce() -> Thing) {
        let at = self.entries.partition_point(|(other, ..)| *other <= place);
        let rival =
            product.and_then(|_| self.entries.iter().position(|(_, other, _)| *other == product));
        if at < rival.map_or(self.limit, |rival| rival + 1) {
            rival.map(|rival| self.entries.remove(rival));
            self.entries.insert(at, (place, product, thing()));
            self.entries.truncate(self.limit);
        }
    }

    /// Each thing with its place and product, in order.
    pub fn into_entries(self) -> Vec<(Place, Option<u64>, Thing)> {
        self.entries
    }
}
