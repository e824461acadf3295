//! Which findings are hidden, and which warnings are errors.

use std::collections::BTreeMap;

use tenure_core::diagnostic::{Diagnostic, Severity, excerpt, near_matches};
use tenure_core::strategy::Config;
use tenure_passes::ALLOWABLE_ERRORS;
use tenure_verifier::{CODES, Code};

use super::Pipeline;
use crate::Error;

/// Stands for every warning that is not listed by its own code.
const ALL_WARNINGS: &str = "warnings";

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Allow,
    Deny,
}

#[derive(Clone, Default)]
pub(super) struct Levels(BTreeMap<String, Level>);

impl Levels {
    pub(super) fn of(config: &Config) -> Result<Self, Vec<Diagnostic>> {
        let (mut levels, mut problems) = (Self::default(), Vec::new());
        for (list, level) in [(&config.allow, Level::Allow), (&config.deny, Level::Deny)] {
            for listed in list {
                let result = match levels.0.get(&listed.code) {
                    Some(&earlier) if earlier != level => {
                        Err(format!("`{}` is both allowed and denied", listed.code))
                    }
                    _ => levels.set(&listed.code, level),
                };
                let problem = |message| Diagnostic::error("config", message).at(listed.location);
                problems.extend(result.err().map(problem));
            }
        }
        if problems.is_empty() {
            Ok(levels)
        } else {
            Err(problems)
        }
    }

    fn set(&mut self, code: &str, level: Level) -> Result<(), String> {
        let is_outside_code = code.contains('/');
        match Code::find(code) {
            Some(rule) if level == Level::Allow && !rule.allowable => {
                let choices = adjustable_codes().collect::<Vec<_>>().join(", ");
                return Err(format!("`{code}` cannot be allowed; these can: {choices}"));
            }
            None if !is_outside_code && !adjustable_codes().any(|known| known == code) => {
                return Err(unknown_code(code));
            }
            _ => self.0.insert(code.to_owned(), level),
        };
        Ok(())
    }

    /// The finding as it should be reported, if at all.
    pub(super) fn apply(&self, mut found: Diagnostic) -> Option<Diagnostic> {
        let own = self.0.get(&*found.code);
        if found.is_error() {
            return (own != Some(&Level::Allow) || !is_allowable(&found.code)).then_some(found);
        }
        match own.or(self.0.get(ALL_WARNINGS)) {
            Some(Level::Allow) => return None,
            Some(Level::Deny) => found.severity = Severity::Error,
            None => {}
        }
        Some(found)
    }
}

/// Whether users may switch off an error with this code.
pub(super) fn is_allowable(code: &str) -> bool {
    Code::find(code).is_some_and(|rule| rule.allowable) || ALLOWABLE_ERRORS.contains(&code)
}

fn adjustable_codes() -> impl Iterator<Item = &'static str> {
    let rules = CODES.iter().filter(|rule| rule.allowable);
    let codes = rules.map(|rule| rule.name);
    codes
        .chain(ALLOWABLE_ERRORS.iter().copied())
        .chain(tenure_link::WARNINGS.iter().copied())
        .chain([ALL_WARNINGS])
}

fn unknown_code(code: &str) -> String {
    let code = excerpt(code.as_bytes());
    match near_matches(&code, adjustable_codes()).first() {
        Some(near) => format!("unknown code `{code}`; did you mean `{near}`?"),
        None => {
            let choices = adjustable_codes().collect::<Vec<_>>().join(", ");
            format!("unknown code `{code}`; expected one of {choices}, or a plugin's `plugin/rule`")
        }
    }
}

impl Pipeline {
    /// Hides warnings with this code, or all of them if it is `warnings`. A few errors can be hidden
    /// too: see [`Code::allowable`].
    pub fn allow(&mut self, code: &str) -> Result<(), Error> {
        self.levels.set(code, Level::Allow).map_err(Error::Usage)
    }

    /// Turns warnings with this code into errors, or all of them if it is `warnings`.
    pub fn deny(&mut self, code: &str) -> Result<(), Error> {
        self.levels.set(code, Level::Deny).map_err(Error::Usage)
    }
}
