//! The fields of trade that this server has supply for.

use iwant_core::{Result, text};
use iwant_read::{Facet, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use super::description::{attributes, plain_kinds};
use super::{Guide, Stock};
use crate::Call;
use crate::operation::NoArguments;

/// The id for listings that state no vertical.
const GENERAL: &str = "general";
const MOST_VERTICALS: usize = 30;
const NAME_CHARS: usize = 40;

#[derive(Serialize, JsonSchema)]
pub(super) struct Verticals {
    verticals: Vec<Vertical>,
}

#[derive(Serialize, JsonSchema)]
struct Vertical {
    id: String,
    display_name: String,
    description: String,
    supported_spec_keys: Vec<String>,
    /// Every source is searched under every vertical.
    active_supply_sources: Vec<String>,
}

impl Guide {
    pub(super) async fn verticals(&self, _: Call, _: NoArguments) -> Result<Verticals> {
        let imported = match &self.listings {
            Some(listings) => listings.sources().await?,
            None => Vec::new(),
        };
        let imported = imported.into_iter().filter(|it| it.listings > 0);
        let sources: Vec<_> = imported.map(|it| it.name).chain(self.live_sources()).collect();
        let (stock, reader) = (self.stock().await?, self.matcher.reader());
        let vertical = |id: &str, display_name: &str, description: &str| {
            let specs = reader.spec_keys().filter(|spec| spec.verticals.iter().any(|it| it == id));
            Vertical {
                id: id.to_owned(),
                display_name: display_name.to_owned(),
                description: description.to_owned(),
                supported_spec_keys: specs.map(|spec| spec.key.clone()).collect(),
                active_supply_sources: sources.clone(),
            }
        };

        let stated = stock.as_ref().map_or(&[][..], |it| it.summary.values(Facet::VERTICAL));
        let mut ids: Vec<_> = stated
            .iter()
            .take(MOST_VERTICALS)
            .map(|it| text::excerpt(&it.value, NAME_CHARS))
            .collect();
        // A source that we cannot count may have anything.
        let may_have_anything = self.live_sources().next().is_some();
        let mut verticals = Vec::new();
        for known in reader.verticals() {
            let is_stated = ids.extract_if(.., |id| id.eq_ignore_ascii_case(&known.id)).count() > 0;
            if is_stated || may_have_anything || !Reader::is_built_in(known) {
                verticals.push(vertical(&known.id, &known.display_name, &known.description));
            }
        }
        verticals.extend(ids.iter().map(|id| vertical(id, &id.replace('_', " "), id)));

        let Some(Stock { summary, .. }) = stock.as_deref() else {
            return Ok(Verticals { verticals });
        };
        let has_others = stated.iter().map(|it| it.products).sum::<u64>() < summary.products;
        if has_others || verticals.is_empty() {
            let kinds = plain_kinds(summary).unwrap_or_else(|| "Nothing is listed yet".into());
            let mut general = vertical(GENERAL, "The catalogue", &kinds);
            general.supported_spec_keys.extend(attributes(summary).map(|(name, _)| name));
            verticals.push(general);
        }
        Ok(Verticals { verticals })
    }
}
