//! The wording of every note and risk cause, as `Display` implementations with one module per topic.

mod constraint;
mod floors;
mod generate;
mod hpa;
mod input;
mod limit;
mod phrases;
mod pod;
mod request;
mod restriction;
mod risk;
mod trace;
mod usage;
