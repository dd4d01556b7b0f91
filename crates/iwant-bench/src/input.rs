//! The files that benchmarks read.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use flate2::read::MultiGzDecoder;

/// The lines of a file that are not blank. A name that ends in `.gz` means gzip.
pub(crate) fn lines(path: &Path) -> Result<Vec<String>> {
    let read = || {
        let file = File::open(path)?;
        let is_packed = path.extension().is_some_and(|extension| extension == "gz");
        let bytes: Box<dyn Read> =
            if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        BufReader::new(bytes).lines().collect::<Result<Vec<_>, _>>()
    };
    let mut lines = read().with_context(|| format!("cannot read {}", path.display()))?;
    lines.retain(|line| !line.trim().is_empty());
    Ok(lines)
}

/// One query a line, or in the second column of a tab-separated file, which may have a header.
pub(crate) fn queries(path: &Path) -> Result<Vec<String>> {
    let lines = lines(path)?;
    let has_header = lines.first().is_some_and(|line| line.split('\t').nth(1) == Some("query"));
    let query = |line: &String| line.split('\t').nth(1).unwrap_or(line).to_owned();
    let queries: Vec<_> = lines.iter().skip(has_header.into()).map(query).collect();
    ensure!(!queries.is_empty(), "{} has no query", path.display());
    Ok(queries)
}
