//! Notes as data: what each sizing stage found and did. `render::notes` has the wording.

mod catalog;
mod details;

pub use catalog::*;
pub use details::*;
