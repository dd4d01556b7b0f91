//! Finding and loading the sentence model that the settings name.

use std::path::PathBuf;
use std::sync::Arc;

use iwant_match::{Meaning, parallel};
use iwant_meaning::{DEFAULT_MODEL, Hub, MULTILINGUAL_MODEL, Model, SentenceModel};
use iwant_service::meaning::Preference;

use crate::{Base, Error, Result};

/// Is told how many bytes of a download are there, and of how many.
pub(crate) type OnProgress = Box<dyn FnMut(u64, u64) + Send + Sync>;

/// Where the model comes from.
#[derive(Default)]
pub(crate) enum Origin {
    /// A folder, or the Hugging Face cache.
    #[default]
    AtHand,
    /// Those, or else the hub.
    Download(OnProgress),
    /// The embedder.
    Own(Arc<dyn Model>),
}

/// A model that the operator named must exist. The default one is merely missed, and so is any
/// while the hub is out of reach.
pub(crate) async fn preference(base: &Base, origin: Origin) -> Result<Preference> {
    let with = |model| Preference::Model(Arc::new(Meaning::new(model, base.store.clone())));
    let named = base.settings.meaning.as_deref().map(str::trim);
    let download = match origin {
        _ if named.is_some_and(is_off) => return Ok(Preference::Words),
        _ if !base.is_whole() => {
            return Ok(Preference::Unavailable("a partial store keeps no vectors".into()));
        }
        Origin::Own(model) => return Ok(with(model)),
        Origin::Download(on_progress) => Some(on_progress),
        Origin::AtHand => None,
    };
    let is_english = base.settings.reading.language == "en";
    let name = named.unwrap_or(if is_english { DEFAULT_MODEL } else { MULTILINGUAL_MODEL });
    let loaded = match locate(base, name, download).await? {
        Ok(Some(folder)) => parallel::compute(move || SentenceModel::load(folder)).await?,
        Ok(None) => {
            let cause = format!("{name} is not downloaded yet, which starting iwant-server does");
            return Ok(Preference::Unavailable(cause));
        }
        Err(cause) => Err(cause),
    };
    use iwant_meaning::Error::{Offline, Unreachable};
    match loaded {
        Ok(model) => Ok(with(Arc::new(model))),
        Err(cause) if named.is_none() || matches!(cause, Offline(_) | Unreachable { .. }) => {
            Ok(Preference::Unavailable(cause.to_string()))
        }
        Err(cause) => Err(Error::setting("meaning", cause)),
    }
}

fn is_off(setting: &str) -> bool {
    setting.eq_ignore_ascii_case("off")
}

async fn locate(
    base: &Base,
    name: &str,
    download: Option<OnProgress>,
) -> Result<Result<Option<PathBuf>, iwant_meaning::Error>> {
    let (hub, own_name) = (Hub::from_env(), name.to_owned());
    let (found, hub) = parallel::compute(move || (hub.find(&own_name), hub)).await?;
    Ok(match (found, download) {
        (Ok(None) | Err(iwant_meaning::Error::Damaged(_)), Some(on_progress)) => {
            tracing::info!("downloading the sentence model {name}; IWANT_MEANING=off does without");
            match base.roots()?.client_builder() {
                Ok(client) => hub.download(name, client, on_progress).await.map(Some),
                Err(cause) => Err(iwant_meaning::Error::Unreachable {
                    endpoint: "Hugging Face".into(),
                    cause: cause.to_string(),
                }),
            }
        }
        (found, _) => found,
    })
}
