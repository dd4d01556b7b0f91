//! The wiring of an embedder's hooks.

use std::sync::Arc;

use iwant_service::hooks::{Handler, Hook};

use crate::parts::Parts;
use crate::{Base, Error, Result, interests};

pub(crate) async fn install(
    base: &Base,
    parts: &mut Parts,
    hooks: Vec<(String, Arc<Handler>)>,
) -> Result<()> {
    for (place, (name, handler)) in hooks.iter().enumerate() {
        if hooks[..place].iter().any(|(other, _)| other == name) {
            return Err(Error::new(format!("two hooks are named {name:?}; rename one")));
        }
        let store = base.stores.hooks.clone();
        let store =
            store.ok_or_else(|| Error::new("a hook needs the store's capability `hooks`"))?;
        let (clock, interests) = (base.context.clock.clone(), interests::open(base));
        let hook = Hook::register(name.clone(), handler.clone(), clock, store, interests).await?;
        // No worker elsewhere has the embedder's code.
        parts.upkeep.push(Arc::new(hook));
    }
    Ok(())
}
