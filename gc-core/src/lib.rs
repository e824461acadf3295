//! The IR, its context and the strategy plugin framework of tenure.
