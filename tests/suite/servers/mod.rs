//! Tests the binary against a real etcd, kube-apiserver and Prometheus. `scripts/test-all` installs the
//! servers and runs these tests.

mod access;
mod admission;
mod apply;
mod apply_safety;
mod capacity;
mod chunks;
mod cluster;
mod credentials;
mod faults;
mod fixtures;
mod generate;
mod guard_signals;
mod history;
mod kubelet;
mod labels;
mod lint;
mod metrics;
mod object_origin;
mod patches;
mod proxy;
mod sources;
pub mod stack;
