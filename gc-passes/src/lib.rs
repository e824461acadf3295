//! The passes of tenure: lowering, optimisation, linking and global DCE.
