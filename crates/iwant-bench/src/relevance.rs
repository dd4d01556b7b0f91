//! How well `demand.search` agrees with judgments of relevance.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::input::lines;
use crate::installation::{Installation, call, client};

/// The depth of nDCG.
const DEPTH: usize = 10;
/// The size and number of the pages in which judged listings are looked for.
const PAGE: usize = 50;
const PAGES: usize = 10;
/// The score that means "the kind of thing that was asked for".
const THRESHOLD: f64 = 0.5;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder with listings.jsonl or listings.jsonl.gz, queries.tsv (query_id, query, and
    /// perhaps wordy) and qrels.tsv (query_id, source_id, gain); both tables have a header
    folder: PathBuf,
    /// Fail if nDCG@10 is below this for either wording
    #[arg(long, value_name = "NDCG", default_value_t = 0.0)]
    min: f64,
}

/// The gain of each judged listing, by its id.
type Gains = HashMap<String, f64>;

/// A match's `source_id` and score.
type Ranked = (String, f64);

/// The results of one wording of the queries.
#[derive(Default)]
struct Tally {
    ndcg: Vec<f64>,
    /// For each judged listing, 1 if it came back with at least the threshold.
    relevant: Vec<f64>,
    irrelevant: Vec<f64>,
}

pub(crate) async fn run(Arguments { folder, min }: &Arguments) -> Result<()> {
    let queries = rows(&folder.join("queries.tsv"), 2)?;
    let judgments = judgments(&folder.join("qrels.tsv"))?;
    let top_gain = judgments.values().flat_map(Gains::values).copied().fold(0.0, f64::max);
    let packed = folder.join("listings.jsonl.gz");
    let listings = if packed.exists() { packed } else { folder.join("listings.jsonl") };

    let installation = Installation::with_meaning()?;
    installation.import(&listings, "bench").await?;
    installation.work().await?;
    let (key, server) = (installation.create_key().await?, installation.serve().await?);
    let (client, url) = (client()?, format!("{}/v1/search", server.url));

    let mut tallies = [Tally::default(), Tally::default()];
    for query in &queries {
        let Some(gains) = judgments.get(&query[0]) else { continue };
        for (title, tally) in
            query[1..].iter().zip(&mut tallies).filter(|(title, _)| !title.is_empty())
        {
            let ranking = ranking(title, || client.post(&url).bearer_auth(&key)).await;
            tally.add(&ranking.with_context(|| format!("query {}", query[0]))?, gains, top_gain);
        }
    }
    ensure!(!tallies[0].ndcg.is_empty(), "qrels.tsv judges none of the queries in queries.tsv");

    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header([
        "Wording",
        "Queries",
        "nDCG@10",
        "Odd rows",
        "Even rows",
        "Relevant at 0.5",
        "Irrelevant at 0.5",
    ]);
    let measured =
        || ["plain", "wordy"].into_iter().zip(&tallies).filter(|(_, tally)| !tally.ndcg.is_empty());
    for (wording, tally) in measured() {
        table.add_row(
            [wording.to_owned(), tally.ndcg.len().to_string()].into_iter().chain(tally.figures()),
        );
    }
    println!("{table}");
    for (wording, tally) in measured() {
        let ndcg = mean(&tally.ndcg).unwrap_or_default();
        ensure!(ndcg >= *min, "nDCG@10 of the {wording} queries is {ndcg:.4}, below {min}");
    }
    Ok(())
}

impl Tally {
    /// A listing is relevant with more than half of the top gain, and irrelevant with none.
    fn add(&mut self, ranking: &[Ranked], gains: &Gains, top_gain: f64) {
        self.ndcg.push(ndcg(ranking, gains));
        for (id, &gain) in gains {
            let reached = ranking.iter().any(|(found, score)| found == id && *score >= THRESHOLD);
            self.relevant.extend((gain > top_gain / 2.0).then_some(f64::from(reached)));
            self.irrelevant.extend((gain == 0.0).then_some(f64::from(reached)));
        }
    }

    fn figures(&self) -> [String; 5] {
        let half = |first| self.ndcg.iter().copied().skip(first).step_by(2).collect::<Vec<_>>();
        let ndcg = |values: &[f64]| mean(values).map_or("-".into(), |mean| format!("{mean:.4}"));
        let share = |values: &[f64]| {
            mean(values)
                .map_or("-".into(), |mean| format!("{:.1}% of {}", mean * 100.0, values.len()))
        };
        [
            ndcg(&self.ndcg),
            ndcg(&half(0)),
            ndcg(&half(1)),
            share(&self.relevant),
            share(&self.irrelevant),
        ]
    }
}

/// With linear gain, and none for a listing that was not judged.
fn ndcg(ranking: &[Ranked], gains: &Gains) -> f64 {
    fn discounted(gains: impl Iterator<Item = f64>) -> f64 {
        gains.take(DEPTH).zip(2..).map(|(gain, rank)| gain / f64::from(rank).log2()).sum()
    }
    let mut best: Vec<_> = gains.values().copied().collect();
    best.sort_by(|a, b| b.total_cmp(a));
    let reached = discounted(ranking.iter().map(|(id, _)| gains.get(id).copied().unwrap_or(0.0)));
    if reached > 0.0 { reached / discounted(best.into_iter()) } else { 0.0 }
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The first page of a search, and further ones while their scores reach the threshold.
async fn ranking(title: &str, search: impl Fn() -> RequestBuilder) -> Result<Vec<Ranked>> {
    let (mut ranking, mut cursor) = (Vec::new(), Value::Null);
    for _ in 0..PAGES {
        let arguments = json!({"title": title, "limit": PAGE, "cursor": cursor});
        let mut reply = call(search().json(&arguments)).await?;
        for found in reply["matches"].as_array().context("the reply has no matches")? {
            let ranked = found["source_id"].as_str().map(String::from).zip(found["score"].as_f64());
            ranking.push(ranked.context("a match lacks its source_id or score")?);
        }
        cursor = reply["next_cursor"].take();
        if cursor.is_null() || ranking.last().is_none_or(|(_, score)| *score < THRESHOLD) {
            break;
        }
    }
    Ok(ranking)
}

fn judgments(path: &Path) -> Result<HashMap<String, Gains>> {
    let mut judgments = HashMap::<_, Gains>::new();
    for row in rows(path, 3)? {
        let gain = row[2].parse().ok().filter(|gain: &f64| gain.is_finite() && *gain >= 0.0);
        let gain = gain.with_context(|| {
            format!(
                "{}: the gain {:?} of query {} is no number such as 0 or 1.5",
                path.display(),
                row[2],
                row[0]
            )
        })?;
        judgments.entry(row[0].clone()).or_default().insert(row[1].clone(), gain);
    }
    Ok(judgments)
}

/// The rows under a table's header.
fn rows(path: &Path, columns: usize) -> Result<Vec<Vec<String>>> {
    let (lines, name) = (lines(path)?, path.display());
    let has_header = lines.first().is_some_and(|header| header.to_lowercase().contains("query_id"));
    ensure!(has_header, "{name} must begin with a header whose first column is query_id");
    let row = |line: &String| {
        let cells: Vec<_> = line.split('\t').map(|cell| cell.trim().to_owned()).collect();
        ensure!(
            cells.len() >= columns,
            "{name}: {line:?} needs {columns} columns, with tabs between them"
        );
        Ok(cells)
    };
    lines[1..].iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ranking_is_measured_against_the_best_one() {
        let gains = Gains::from([
            ("a".into(), 2.0),
            ("b".into(), 1.0),
            ("c".into(), 0.0),
            ("d".into(), 2.0),
        ]);
        let ranking =
            [("c", 0.9), ("unjudged", 0.8), ("a", 0.6)].map(|(id, score)| (id.to_owned(), score));
        let mut tally = Tally::default();
        tally.add(&ranking, &gains, 2.0);
        // 2 / log2(4), of 2 + 2 / log2(3) + 1 / log2(4).
        assert_eq!(tally.figures(), ["0.2658", "0.2658", "-", "50.0% of 2", "100.0% of 1"]);
    }
}
