//! The built-in strategies of tenure.
