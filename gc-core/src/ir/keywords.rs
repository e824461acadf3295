//! Enums whose variants are keywords of LLVM assembly.

macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$extra:meta])* $variant:ident $text:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $(#[$extra])* $variant),*
        }

        impl $name {
            /// How LLVM spells it.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }

            /// The variant that LLVM spells so.
            #[doc(hidden)]
            #[inline]
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
