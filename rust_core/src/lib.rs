//! The hot loops of evobit: stepping automata and cross-validating feature subsets.

pub mod ca;
pub mod crew;
#[cfg(feature = "python")]
mod python;
pub mod subsets;

/// Why a job gave no result.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("stopped on request")]
    Stopped,
    #[error("{0}")]
    Invalid(String),
}

pub type Result<T> = std::result::Result<T, Error>;
