//! Runs the asynchronous clients from synchronous code.

use super::error::SourceError;
use super::http::install_tls_provider;

/// Runs `future` to completion on a new single-threaded Tokio runtime.
pub fn block_on<T, E: From<SourceError>>(future: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    install_tls_provider();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(SourceError::AsyncRuntime)?.block_on(future)
}
