//! `iwant backup`, `iwant restore` and `iwant secret-key`.

use std::path::Path;

use anyhow::Result;
use clap::Subcommand;
use iwant_app::ops::backup;
use iwant_app::{Base, Settings};
use iwant_service::{SecretKey, SystemRandom};

use crate::output::print;

pub(crate) async fn backup(settings: Settings, file: &Path) -> Result<()> {
    let rows = backup::backup(&settings, file).await?;
    let key = backup::key_file(&settings)
        .map_or("IWANT_SECRET_KEY".into(), |key| key.display().to_string());
    print(format_args!(
        "Wrote {rows} rows to {}.\nThe secret key ({key}) is not in it, and is needed too. Keep a copy apart from the backup.",
        file.display()
    ))
}

pub(crate) async fn restore(settings: Settings, file: &Path) -> Result<()> {
    let rows = backup::restore(&settings, file).await?;
    print(format_args!("Restored {rows} rows from {}.", file.display()))?;
    if let Err(problem) = Base::open(settings).await {
        eprintln!("Before the server can start: {problem}");
    }
    Ok(())
}

#[derive(Subcommand)]
pub(crate) enum SecretKeyCommand {
    /// Replace the key file or, if the key is a setting, print the new key. Servers may go on running
    Rotate,
}

impl SecretKeyCommand {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        if let Some(path) = backup::key_file(&settings) {
            let kept = backup::rotate_key_file(&settings, &path).await?;
            eprintln!(
                "The new key is in {}. Copy it to any other host, and to where you keep it safe.\n\
                 Earlier backups need the old key: move {} off this host, or delete it with them.",
                path.display(),
                kept.display()
            );
        } else if let Some(old) = &settings.secret_key {
            // The old key is tried first, and the new one is out before the store needs it.
            backup::rotate_secret_key(&settings, old, old).await?;
            let new = SecretKey::generate(&SystemRandom);
            print(new.expose())
                .map_err(|cause| anyhow::anyhow!("cannot print the new key: {cause}"))?;
            backup::rotate_secret_key(&settings, old, &new).await?;
            eprintln!(
                "Set IWANT_SECRET_KEY to this key on every host before it next starts.\n\
                 Earlier backups need the old key."
            );
        }
        Ok(())
    }
}
