//! Defers termination signals, to avoid orphaned temporary files and partially written sets of files.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::{consts, flag};

#[cfg(unix)]
const DEFERRED_SIGNALS: [i32; 4] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT];
#[cfg(not(unix))]
const DEFERRED_SIGNALS: [i32; 2] = [consts::SIGINT, consts::SIGTERM];

/// While any guard exists, a signal is only recorded. It takes effect when the last guard is dropped.
pub struct SignalDeferralGuard(());

#[derive(Default)]
struct SignalState {
    guard_count: Mutex<usize>,
    is_unguarded: Arc<AtomicBool>,
    pending_signal: Arc<AtomicUsize>,
}

/// Global because signal handlers are process-wide.
static STATE: LazyLock<SignalState> = LazyLock::new(|| {
    let state = SignalState::default();
    for signal in DEFERRED_SIGNALS {
        // If either call fails, the signal keeps its default action.
        let _ = flag::register_conditional_default(signal, Arc::clone(&state.is_unguarded))
            .and_then(|_| flag::register_usize(signal, Arc::clone(&state.pending_signal), signal as usize));
    }
    state
});

fn update_guard_count(delta: isize) {
    let mut guard_count = STATE.guard_count.lock().unwrap_or_else(PoisonError::into_inner);
    *guard_count = guard_count.saturating_add_signed(delta);
    STATE.is_unguarded.store(*guard_count == 0, SeqCst);
    if let (0, signal @ 1..) = (*guard_count, STATE.pending_signal.load(SeqCst)) {
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
}

impl SignalDeferralGuard {
    pub fn new() -> Self {
        update_guard_count(1);
        Self(())
    }

    /// Whether the process will end once all guards are dropped, so that no new work should start.
    pub fn has_pending_signal(&self) -> bool {
        STATE.pending_signal.load(SeqCst) != 0
    }
}

impl Drop for SignalDeferralGuard {
    fn drop(&mut self) {
        update_guard_count(-1);
    }
}
