//! `iwant doctor`.

use anyhow::{Result, ensure};
use iwant_app::Settings;
use iwant_app::ops::doctor::examine;
use iwant_service::monitor::State;

use crate::output::{print, print_json, table};

pub(crate) async fn run(settings: Result<Settings, String>, json: bool) -> Result<()> {
    let findings = examine(settings).await;
    if json {
        print_json(&findings)?;
    } else {
        let mut table = table(["STATE", "PART", "DETAIL"]);
        for finding in &findings {
            let state = match finding.state {
                State::Ok => "ok",
                State::Warning => "warning",
                State::Failed => "FAILED",
            };
            table.add_row([state, &finding.subject, &finding.detail]);
        }
        print(table.trim_fmt())?;
    }
    let failures = findings.iter().filter(|finding| finding.state == State::Failed).count();
    ensure!(failures == 0, "{failures} of {} checks failed", findings.len());
    Ok(())
}
