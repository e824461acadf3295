//! Lists of function names with wildcards.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

/// Function names, in which `*` and `?` are wildcards.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct NamePatterns(Vec<WildMatch>);

impl NamePatterns {
    /// Whether any pattern matches.
    #[doc(hidden)]
    pub fn matches(&self, name: &[u8]) -> bool {
        self.0
            .iter()
            .any(|pattern| pattern.matches(&String::from_utf8_lossy(name)))
    }
}

impl From<Vec<String>> for NamePatterns {
    fn from(patterns: Vec<String>) -> Self {
        Self(
            patterns
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
        )
    }
}

impl From<NamePatterns> for Vec<String> {
    fn from(patterns: NamePatterns) -> Self {
        patterns.0.iter().map(WildMatch::to_string).collect()
    }
}
