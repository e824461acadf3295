//! What a value carries of an object's address, and how arithmetic combines that.

use tenure_core::ir::Inst;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// The address, give or take an offset or a tag.
    Address,
    /// The same, negated: adding an address leaves a distance, which a move does not change.
    Negated,
    /// Any other function of it.
    Scrambled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Taint {
    pub(super) form: Form,
    /// The cast out of the managed space.
    pub(super) source: Inst,
    /// A safepoint since then.
    pub(super) crossed: Option<Inst>,
    /// The first `inttoptr` since that safepoint.
    pub(super) conversion: Option<Inst>,
}

impl Taint {
    pub(super) fn scrambled(self) -> Self {
        Self {
            form: Form::Scrambled,
            ..self
        }
    }

    pub(super) fn negated(self) -> Self {
        let form = match self.form {
            Form::Address => Form::Negated,
            Form::Negated => Form::Address,
            Form::Scrambled => Form::Scrambled,
        };
        Self { form, ..self }
    }

    pub(super) fn past(self, safepoint: Option<Inst>) -> Self {
        Self {
            crossed: self.crossed.or(safepoint),
            ..self
        }
    }
}

/// The taint of a value that may be either.
pub(super) fn either(a: Option<Taint>, b: Option<Taint>) -> Option<Taint> {
    let Some((a, b)) = a.zip(b) else {
        return a.or(b);
    };
    let worse = if a.crossed.is_none() && b.crossed.is_some() {
        b
    } else {
        a
    };
    Some(if a.form == b.form {
        worse
    } else {
        worse.scrambled()
    })
}

pub(super) fn sum(a: Option<Taint>, b: Option<Taint>) -> Option<Taint> {
    match (a, b) {
        (Some(x), Some(y))
            if x.form != Form::Scrambled && x.form == y.negated().form && same_age(x, y) =>
        {
            None
        }
        // Such as the payload of an immediate, which makes an offset.
        (Some(x), Some(y)) | (Some(y), Some(x))
            if x.form != Form::Scrambled && y.form == Form::Scrambled =>
        {
            Some(x)
        }
        // A distance from an address that is not followed here, as one that a leaf returns.
        (Some(x), Some(y)) | (Some(y), Some(x))
            if x.form == Form::Address && y.form == Form::Negated && x.crossed.is_none() =>
        {
            Some(x)
        }
        (Some(_), Some(_)) => either(a, b).map(Taint::scrambled),
        _ => a.or(b),
    }
}

pub(super) fn same_age(a: Taint, b: Taint) -> bool {
    a.crossed.is_some() == b.crossed.is_some()
}
