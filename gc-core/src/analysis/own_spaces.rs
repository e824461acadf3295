//! The address spaces to which a machine gives a meaning.

use super::{Architecture, Target};

impl Target {
    /// Whether pointers in this space are plain addresses or the machine's own, such as x86's segments.
    #[doc(hidden)]
    pub fn owns_space(self, space: u32) -> bool {
        match self.architecture {
            _ if space == 0 => true,
            Architecture::X86 | Architecture::X86_64 => matches!(space, 256..=258 | 270..=272),
            Architecture::AArch64 => matches!(space, 270..=272),
            Architecture::Wasm32 => matches!(space, 1 | 10 | 20),
            _ => false,
        }
    }
}
