//! The wiring of what an operator needs: the console, sign-in for assistants, metrics and checks.

pub(crate) mod console;
pub(crate) mod oauth;

use std::sync::Arc;

use iwant_service::Doctor;
use iwant_service::monitor::Monitor;
use iwant_service::operation::Operation;
use iwant_service::price_check::PriceCheck;

use crate::matching::Matching;
use crate::parts::Parts;
use crate::{Base, Result, market};

/// Comes after all that adds an operation.
pub(crate) fn install(base: &Base, parts: &mut Parts, matching: &Matching) -> Result<Doctor> {
    parts.operations.push(PriceCheck::operation(matching.search.clone()));
    market::install(base, parts, &matching.search)?;
    let tokens = oauth::access_tokens(base)?.map(Arc::new);
    if let Some(tokens) = &tokens {
        parts.authenticators.push(tokens.clone());
    }
    if base.settings.keyless_search {
        parts
            .notices
            .push("anyone may search without a key, which the protocol (§14) forbids".into());
    }
    let operations = std::mem::take(&mut parts.operations);
    let adapt = |operation: Operation| {
        let is_open = base.settings.keyless_search && operation.reads_only_catalogue;
        parts.overseen(if is_open { operation.open_to_anyone() } else { operation })
    };
    parts.operations = operations.into_iter().map(adapt).collect();

    let index = matching.index.clone();
    let monitor = Arc::new(Monitor {
        metrics: parts.metrics.clone(),
        clock: base.context.clock.clone(),
        store: base.stores.whole.clone().map(|store| store as _),
        changes: base.store.clone(),
        index_position: Box::new(move || index.as_ref().map(|index| index.position())),
        model: matching.model.clone(),
    });
    if base.is_whole() {
        console::install(base, parts, matching, monitor.clone());
    }
    let (search, store) = (matching.search.clone(), &base.store);
    let (values, feeds, mail) = (base.stores.values.clone(), store.clone(), store.clone());
    Ok(Doctor { monitor, keys: base.keys(), values, feeds, mail, search, tokens })
}
