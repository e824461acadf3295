//! What a value has to do with the address of an object, and how values combine.

/// How a value changes when objects move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Class {
    /// It comes from constants alone.
    #[default]
    Fixed,
    /// It comes from outside the function, and from no reference. As a reference it would be a base.
    Data,
    /// It points into the frame.
    Stack,
    /// It moves as far as one object does.
    Address,
    /// It moves as far the other way, so adding an address leaves a distance.
    Negated,
    /// A shifted or shortened address: the payload of an immediate, or the index of a card.
    Scaled,
    /// A hash, a count of bits or the like, from which no address can be made.
    Number,
    /// It may be an address, but of no one object.
    Unknown,
}

use Class::{Address, Data, Fixed, Negated, Number, Scaled, Stack, Unknown};

impl Class {
    /// Whether it is, or may be, a whole address.
    pub(crate) fn is_address(self) -> bool {
        matches!(self, Address | Negated | Unknown)
    }

    /// Whether it depends on where an object lies.
    pub(crate) fn is_exposed(self) -> bool {
        !matches!(self, Fixed | Data | Stack)
    }

    /// The class of a value that is one or the other.
    pub(super) fn or(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Fixed, class) | (class, Fixed) => class,
            (Stack, Address) | (Address, Stack) => Address,
            _ if self.is_address() || other.is_address() => Unknown,
            (Scaled, _) | (_, Scaled) => Scaled,
            _ => Number,
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Fixed, class) | (class, Fixed) => class,
            (Address, Negated) | (Negated, Address) => Data,
            _ if self.is_address() && other.is_address() => Unknown,
            (Stack, class) | (class, Stack) if class.is_address() => Unknown,
            (class, _) | (_, class) if class.is_address() => class,
            (Stack, Stack) | (Scaled, Scaled) => Number,
            (Stack, _) | (_, Stack) => Stack,
            _ => self.or(other),
        }
    }

    pub(super) fn minus(self, other: Self) -> Self {
        match (self, other) {
            (Stack, Stack) => Data,
            (_, Address) => self.plus(Negated),
            (_, Negated) => self.plus(Address),
            (_, Stack) => self.plus(Number),
            _ => self.plus(other),
        }
    }

    /// The class after a shift, or a loss of bits that leaves most of an address.
    pub(super) fn scaled(self) -> Self {
        match self {
            Stack => Number,
            _ if self.is_address() => Scaled,
            _ => self,
        }
    }

    /// The class of a result that no longer leads to an address.
    pub(super) fn mixed_with(self, other: Self) -> Self {
        match (self, other) {
            (Fixed, Fixed) => Fixed,
            (Fixed | Data, Fixed | Data) => Data,
            _ => Number,
        }
    }
}
