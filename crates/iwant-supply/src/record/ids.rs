//! The id of a listing, and what stands in for one.

use iwant_core::limits::NAME_CHARS;
use iwant_core::text::{excerpt, is_invisible};

use super::{Field, Record, USUAL_OPTIONS};
use crate::platform::Platform;
use crate::value::fold;

/// A title or link is cut to this length, to serve as an id.
const STAND_IN_CHARS: usize = 250;
/// The titles of rows that add up the others.
const SUMS: &str = "total totals grandtotal subtotal sum summe gesamt gesamtsumme totale totaal razem celkem итого всего";

impl Record {
    /// The ids that it could have, best first. A later one serves where an earlier is taken.
    pub(super) fn ids(&self, platform: &Platform) -> Vec<String> {
        let ways = if self.is_variant { platform.variant_ids } else { platform.ids };
        let mut ids = Vec::new();
        ways.iter().for_each(|way| self.add_ids(way, &mut ids));
        if let [_] = ways {
            // Two rows with one id are a mistake, unless the platform says how else to tell them.
            ids.truncate(1);
        }
        let is_sum = |title| SUMS.split(' ').any(|sum| sum == fold(title));
        if ids.is_empty() && !self.get(Field::Title).is_some_and(is_sum) {
            let name = self.get(Field::Url).or(self.get(Field::Title));
            ids.extend(name.map(|name| excerpt(&visible(name), STAND_IN_CHARS)));
            self.add_ids(&[Field::Title, Field::OptionValue], &mut ids);
            self.add_ids(&[Field::SpareId], &mut ids);
        }
        ids
    }

    /// Adds each value of one field, or the values of several fields joined.
    fn add_ids(&self, way: &[Field], ids: &mut Vec<String>) {
        let mut add = |id: String| ids.extend((!ids.contains(&id)).then_some(id));
        if let [field] = way {
            let ids = self.all(*field).filter(|id| fits(id)).map(visible);
            // A title that serves as an id has always been put on one line.
            return ids
                .map(|id| if *field == Field::Title { excerpt(&id, STAND_IN_CHARS) } else { id })
                .for_each(add);
        }
        let mut parts = Vec::new();
        for field in way {
            match (field, self.get(*field)) {
                (Field::OptionValue, _) if self.options.is_empty() && way[0] == Field::Title => {
                    parts.extend(USUAL_OPTIONS.iter().filter_map(|key| self.attribute(key)));
                }
                (Field::OptionValue, _) => {
                    parts.extend(self.options.iter().map(|(_, value)| value.as_str()))
                }
                (_, Some(text)) => parts.push(text),
                (_, None) => return,
            }
        }
        let id = visible(&parts.join("/"));
        if fits(&id) {
            return add(id);
        }
        let mut checksum = flate2::Crc::new();
        checksum.update(id.as_bytes());
        add(format!("{}{:08x}", excerpt(&id, NAME_CHARS - 16), checksum.sum()));
    }
}

fn fits(id: &str) -> bool {
    id.len() <= NAME_CHARS || id.chars().count() <= NAME_CHARS
}

fn visible(id: &str) -> String {
    if id.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return id.to_owned();
    }
    id.chars().filter(|&c| !is_invisible(c)).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
