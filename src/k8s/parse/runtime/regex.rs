//! Compiles the constant patterns of the runtime parsers.

use regex_lite::Regex;

pub fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}
