//! The contract of [`SessionStore`].

use super::at;
use crate::sessions::SessionStore;

/// Runs every case, each on a fresh store.
pub async fn run<S: SessionStore>(fresh: impl AsyncFn() -> S) {
    let store = fresh().await;
    for (id, key) in [(1, 7), (1, 8), (1, 8), (2, 7)] {
        store.open_session(&[id; 32], &[key; 32], at(10), at(0)).await.unwrap();
    }
    let keys = async |id, second| store.session_keys(&[id; 32], at(second)).await.unwrap().len();
    assert_eq!([keys(1, 9).await, keys(1, 10).await], [2, 0]);

    store.close_session(&[1; 32]).await.unwrap();
    assert_eq!([keys(1, 9).await, keys(2, 9).await], [0, 1]);
    store.open_session(&[3; 32], &[7; 32], at(20), at(10)).await.unwrap();
    assert_eq!([keys(2, 9).await, keys(3, 10).await], [0, 1]);
}
