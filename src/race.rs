//! Giving up on a future. Dropping it is what ends its work.

use std::pin::pin;

use futures::future::{Either, select};

/// Runs `work` until it ends or `stop` does. `stop` is asked first, so work that is stopped already never starts.
pub async fn unless<T>(stop: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    let Either::Right((value, _)) = select(pin!(stop), pin!(work)).await else { return None };
    Some(value)
}

/// As [`unless`], but `work` is asked first: what has arrived is not late, however long ago the deadline passed.
pub async fn within<T>(deadline: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    let Either::Left((value, _)) = select(pin!(work), pin!(deadline)).await else { return None };
    Some(value)
}
