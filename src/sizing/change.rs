//! A pair of a current and a recommended value.

use serde::Serialize;

/// A current value and the corresponding recommended value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Change<T> {
    pub current: T,
    pub recommended: T,
}

impl<T> Change<T> {
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Change<U> {
        Change { current: convert(self.current), recommended: convert(self.recommended) }
    }
}

impl std::ops::AddAssign for Change<f64> {
    fn add_assign(&mut self, other: Self) {
        (self.current, self.recommended) =
            (self.current + other.current, self.recommended + other.recommended);
    }
}
