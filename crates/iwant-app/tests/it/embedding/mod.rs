//! What a program that embeds the server can do.

mod calls;
mod hooks;
mod stores;
mod tools;
mod vouching;

use std::sync::{Arc, Mutex};

use iwant_app::{
    Amount, Builder, Candidates, Currency, Event, Listing, SourceQuery, SupplySource, async_trait,
};

fn listing(id: &str, title: &str, price: u64) -> Listing {
    Listing::new(id, title, Amount(price), Currency::USD)
}

/// A source that gives one answer to every query.
struct Shelf(Candidates);

#[async_trait]
impl SupplySource for Shelf {
    fn name(&self) -> &str {
        "shelf"
    }

    async fn search(&self, _: &SourceQuery) -> iwant_core::Result<Candidates> {
        Ok(self.0.clone())
    }
}

/// The events that a hook has been given.
#[derive(Clone, Default)]
pub(crate) struct Heard(Arc<Mutex<Vec<Event>>>);

impl Heard {
    pub(crate) fn listen(&self, builder: Builder) -> Builder {
        let heard = self.clone();
        builder.on_event("test", move |event| {
            heard.0.lock().unwrap().push(event);
            async { Ok(()) }
        })
    }

    pub(crate) fn take(&self) -> Vec<Event> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
