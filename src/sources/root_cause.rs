//! Formats the errors of network libraries without URLs or credentials.

use kube::client::AuthError;

/// The error type of the HTTP libraries.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Formats the innermost source of `error`. The outer errors of network libraries add little and may contain
/// a URL.
pub fn format_root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let iter_causes = || std::iter::successors(Some(error), |error| error.source());
    // kube's message includes the plugin's output, which may contain the token.
    match iter_causes().find_map(|cause| cause.downcast_ref()) {
        Some(AuthError::AuthExecRun { out, .. }) => {
            format!("the kubeconfig's credential plugin failed ({})", out.status)
        }
        Some(AuthError::AuthExecParse(_)) => {
            "the kubeconfig's credential plugin printed no ExecCredential".to_owned()
        }
        _ => iter_causes().last().unwrap_or(error).to_string(),
    }
}
