use std::io::Write;

use iwant_store::listings::ListingStore;

use crate::{Error, Result};

const PAGE: usize = 1000;

/// Writes a source's listings as JSON Lines, in the order of their ids. Returns how many.
///
/// # Errors
///
/// When the store or `output` fails.
pub async fn export(store: &dyn ListingStore, source: &str, mut output: impl Write) -> Result<u64> {
    let (mut count, mut after, mut lines) = (0, None, Vec::new());
    loop {
        let mut page = store.listings(source, after.as_deref(), PAGE).await?;
        for listing in &page {
            serde_json::to_writer(&mut lines, listing).map_err(|error| Error::Io(error.into()))?;
            lines.push(b'\n');
            count += 1;
        }
        output.write_all(&lines).map_err(Error::Io)?;
        lines.clear();
        match page.pop() {
            Some(last) => after = Some(last.source_id),
            None => return output.flush().map(|()| count).map_err(Error::Io),
        }
    }
}
