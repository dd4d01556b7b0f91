//! The demand report over a long history, which reaches the store as a backup.

use std::fs::File;
use std::io::{BufRead as _, BufReader, BufWriter, Write as _};
use std::path::Path;
use std::time::{Instant, SystemTime};

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use iwant_core::Timestamp;
use serde_json::{Value, json};

use crate::installation::{Installation, output};

const DAY_MILLIS: u64 = 24 * 60 * 60 * 1000;
/// Any key will do, as long as the store is made and opened with the same.
const SECRET_KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Wants over 20 days. Half are unmet, and of the rest half are viewed and a fifth bought
    #[arg(long, default_value_t = 1_000_000)]
    wants: u64,
}

pub(crate) async fn run(&Arguments { wants }: &Arguments) -> Result<()> {
    let (blank, installation) = (Installation::new()?, Installation::new()?);
    let [empty, history] = ["empty", "history"].map(|name| blank.folder().join(name));
    for arguments in [["key", "list"], ["backup", "empty"]] {
        let mut command = blank.command("iwant")?;
        command.env_remove("IWANT_DATABASE_URL").env("IWANT_SECRET_KEY", SECRET_KEY);
        output(command.current_dir(blank.folder()).args(arguments)).await?;
    }
    write_history(&empty, &history, wants)?;

    let timed = async |arguments: [&str; 2]| {
        let (mut command, began) = (installation.command("iwant")?, Instant::now());
        command.env("IWANT_SECRET_KEY", SECRET_KEY).current_dir(blank.folder());
        let printed = output(command.args(arguments)).await;
        println!("iwant {}: {:.1} s", arguments[0], began.elapsed().as_secs_f64());
        printed
    };
    timed(["restore", "history"]).await?;
    let report: Value = serde_json::from_str(&timed(["report", "--json"]).await?)?;
    let (unmet, bought) = (wants / 2, wants.div_ceil(10));
    ensure!(report["wants"] == json!({"total": wants, "unmet": unmet}), "Wants were miscounted");
    ensure!(report["sources"][0]["purchased"] == bought, "purchases were miscounted");
    timed(["backup", "history"]).await.map(drop)
}

/// Copies the backup of an empty store, with rows after the line of each table that has some.
fn write_history(empty: &Path, history: &Path, wants: u64) -> Result<()> {
    let mut file = BufWriter::new(GzEncoder::new(File::create(history)?, Compression::fast()));
    let now = u64::try_from(Timestamp::from(SystemTime::now()).unix_millis())?;
    for line in BufReader::new(GzDecoder::new(File::open(empty)?)).lines() {
        let part: Value = serde_json::from_str(&line?)?;
        writeln!(file, "{part}")?;
        let (Some(table), Some(columns)) = (part["name"].as_str(), part["columns"].as_array())
        else {
            continue;
        };
        for row in (0..wants).flat_map(|number| rows(table, number, now)) {
            let cells = columns.iter().map(|column| &row[column[0].as_str().unwrap_or_default()]);
            serde_json::to_writer(&mut file, &cells.collect::<Vec<_>>())?;
            writeln!(file)?;
        }
    }
    Ok(file.into_inner()?.finish().map(drop)?)
}

/// What one Want has in a table. Its body is left empty, because a report never reads it.
fn rows(table: &str, number: u64, now: u64) -> Vec<Value> {
    let scattered = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let (id, agent) = (|| format!("{scattered:036x}"), || format!("agent {}", scattered % 101));
    let (at, is_met) = (now - number % 20 * DAY_MILLIS, number.is_multiple_of(2));
    let outcome = |event| {
        json!({
            "want_id": id(), "match_id": "m", "event": event, "agent": agent(), "end_user": "",
            "source": "shop", "value_cents": 9000, "occurred_at": at, "recorded_at": at,
        })
    };
    match table {
        "iwant_wants" => vec![json!({
            "id": id(), "agent": agent(), "end_user": "", "status": "open", "body": "{}",
            "created_at": at, "updated_at": at, "expires_at": now + DAY_MILLIS,
        })],
        "iwant_demand" => vec![json!({
            "want_id": id(), "day": at / DAY_MILLIS, "agent": agent(), "end_user": "",
            "kind": format!("kind {}", scattered % 20_011), "currency": "USD", "budget": scattered % 99_991,
            "emptied_by": (number % 4 == 1).then_some("price_max"),
            "sources": is_met.then_some(r#"["shop"]"#),
        })],
        "iwant_outcomes" => {
            let events = [("viewed", 4), ("purchased", 10)].into_iter();
            events
                .filter(|(_, one_in)| number.is_multiple_of(*one_in))
                .map(|(event, _)| outcome(event))
                .collect()
        }
        _ => Vec::new(),
    }
}
