//! Finds the roots of a running program that tenure lowered.
