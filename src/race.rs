//! Giving up on a future. Dropping it is what ends its work.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

/// Runs `work` until it ends or `stop` does. `stop` is asked first, so work that is stopped already never starts.
pub async fn unless<T>(stop: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    let (mut stop, mut work) = (pin!(stop), pin!(work));
    poll_fn(|cx| if stop.as_mut().poll(cx).is_ready() { Poll::Ready(None) } else { work.as_mut().poll(cx).map(Some) })
        .await
}

/// As [`unless`], but `work` is asked first: what has arrived is not late, however long ago the deadline passed.
pub async fn within<T>(deadline: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    let (mut work, mut deadline) = (pin!(work), pin!(deadline));
    poll_fn(|cx| match work.as_mut().poll(cx) {
        Poll::Ready(value) => Poll::Ready(Some(value)),
        Poll::Pending => deadline.as_mut().poll(cx).map(|()| None),
    })
    .await
}
