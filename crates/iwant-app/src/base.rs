use std::fmt;
use std::sync::Arc;

use iwant_service::{Clock, Context, Keys, Random, SystemClock, SystemRandom};
use iwant_store::interests::OfferStore;
use iwant_store_sql::{ConnectOptions, SqlStore};
use iwant_webhook::outbound::{AddressGuard, Roots};

use crate::capabilities::Stores;
use crate::{Error, Result, Settings, Store, data_dir};

/// What every part of the application stands on. It opens quickly, so commands that need no more
/// use it alone.
#[derive(Clone)]
pub struct Base {
    /// The operator's settings.
    pub settings: Arc<Settings>,
    /// The database. If the embedder's store has only some capabilities, each call of this fails.
    pub store: Arc<dyn Store>,
    /// The features that are on.
    pub stores: Stores,
    /// The clock, the vault and the public address.
    pub context: Context,
}

impl Base {
    /// Opens the database and the vault that the settings name.
    ///
    /// # Errors
    ///
    /// If a setting is wrong, the database is unreachable, or the secret key is not its own.
    pub async fn open(settings: Settings) -> Result<Self> {
        Self::open_with(settings, None, Arc::new(SystemClock), Arc::new(SystemRandom)).await
    }

    pub(crate) async fn open_with(
        settings: Settings,
        stores: Option<Stores>,
        clock: Arc<dyn Clock>,
        random: Arc<dyn Random>,
    ) -> Result<Self> {
        settings.check()?;
        let stores = match stores {
            Some(stores) => stores,
            None => Stores::all(Arc::new(Self::open_database(&settings).await?)),
        };
        let store = stores.whole.clone().unwrap_or_else(|| Arc::new(SqlStore::absent()));
        let vault = data_dir::open_vault(&settings, stores.values.as_ref(), random.clone()).await?;
        let public_url = settings.public_url();
        let context = Context { clock, random, vault, public_url };
        Ok(Self { settings: Arc::new(settings), store, stores, context })
    }

    /// Opens the database that the settings name, and nothing else.
    ///
    /// # Errors
    ///
    /// If it is unreachable, or cannot be brought up to date.
    pub async fn open_database(settings: &Settings) -> Result<SqlStore> {
        match &settings.database_url {
            Some(url) => {
                let mut options = ConnectOptions::default();
                options.connections = settings.database_connections;
                options.extra_roots.clone_from(&settings.outbound_ca);
                let store =
                    SqlStore::connect_with(url.expose(), &options).await.map_err(Error::from);
                store.map_err(|error| error.reworded(|cause| Error::setting("database_url", cause)))
            }
            #[cfg(feature = "sqlite")]
            None => data_dir::open_sqlite(settings).await,
            #[cfg(not(feature = "sqlite"))]
            None => Err(Error::setting("database_url", "is needed, as this build has no SQLite")),
        }
    }

    /// The API keys.
    pub fn keys(&self) -> Keys {
        Keys::new(self.context.clone(), self.stores.keys.clone().unwrap_or(self.store.clone()))
    }

    /// Where sellers, interests and mail are kept.
    pub(crate) fn offers(&self) -> Arc<dyn OfferStore> {
        self.stores.interests.clone().unwrap_or(self.store.clone())
    }

    /// Whether the store has every capability.
    pub(crate) fn is_whole(&self) -> bool {
        self.stores.whole.is_some()
    }

    /// The authorities that outgoing requests trust.
    ///
    /// # Errors
    ///
    /// If the file of further roots is unusable.
    pub fn roots(&self) -> Result<Roots> {
        let roots = self.settings.outbound_ca.as_ref().map(Roots::from_pem_file).transpose();
        Ok(roots.map_err(|cause| Error::setting("outbound_ca", cause))?.unwrap_or_default())
    }

    /// The guard for every address that an outsider chooses.
    pub fn address_guard(&self) -> AddressGuard {
        AddressGuard::allowing(self.settings.outbound_allow.iter().map(|network| network.0))
    }
}

impl fmt::Debug for Base {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Base").field("settings", &self.settings).finish_non_exhaustive()
    }
}
