//! How a strategy is made: a plugin, its options, and the keys laid over its defaults.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::consistency::contradictions;
use super::plugin::typed;
use super::{GcStrategy, Registration, StrategySpec};

const LIBRARY_TEXT: &str = "library-text";

/// A registered strategy, before any context has instantiated it.
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub(super) plugin: Option<Registration>,
    pub(super) options: Table,
    /// What tables have said. They are kept apart because other options give other defaults.
    pub(super) overrides: Table,
    pub(super) library_file: Option<PathBuf>,
    pub(super) configured_in: Option<PathBuf>,
}

impl Recipe {
    pub(super) fn of_plugin(plugin: Registration) -> Result<Self, String> {
        Ok(Self {
            plugin: Some(plugin),
            options: (plugin.default_options)()?,
            ..Self::default()
        })
    }

    pub(super) fn of_spec(spec: StrategySpec) -> Self {
        Self {
            overrides: keys_of(&spec),
            ..Self::default()
        }
    }

    /// Where it comes from or what it is for, in one line.
    pub fn summary(&self) -> String {
        match (&self.configured_in, self.plugin) {
            (Some(file), Some(plugin)) => {
                format!("From {}; extends {}", file.display(), plugin.name)
            }
            (Some(file), None) => format!("From {}", file.display()),
            (None, Some(plugin)) => plugin.summary.to_owned(),
            (None, None) => "Added by the program".to_owned(),
        }
    }

    /// The file that its hook library was read from.
    pub fn library_file(&self) -> Option<&Path> {
        self.library_file.as_deref()
    }

    pub(super) fn to_toml(&self, name: &str) -> Result<String, String> {
        let mut keys = keys_of(&self.spec()?);
        // Spelled out, a library that the plugin derives from its options would no longer follow them.
        let derived = match self.overrides.contains_key(LIBRARY_TEXT) {
            true => None,
            false => keys.remove(LIBRARY_TEXT),
        };
        if let Some(plugin) = self.plugin {
            keys.insert("extends".into(), plugin.name.into());
        }
        if !self.options.is_empty() {
            keys.insert("options".into(), self.options.clone().into());
        }
        let nest = |key: &str, table: Table| Table::from_iter([(key.to_owned(), table.into())]);
        let mut text = nest("strategy", nest(name, keys)).to_string();
        if let Some(Value::String(library)) = derived {
            text.push_str("\n# The hook library that it inherits:\n");
            for line in library.lines() {
                text.push_str(format!("#   {line}").trim_end());
                text.push('\n');
            }
        }
        Ok(text)
    }

    pub(super) fn spec(&self) -> Result<StrategySpec, String> {
        let defaults = match self.plugin {
            Some(plugin) => (plugin.defaults)(&self.options)?,
            None => StrategySpec::default(),
        };
        let mut keys = keys_of(&defaults);
        merge(&mut keys, &self.overrides);
        let mut spec: StrategySpec = typed(&keys)?;
        if let Some(plugin) = self.plugin
            && !self.overrides.contains_key(LIBRARY_TEXT)
        {
            spec.library_text = (plugin.library)(&spec, &self.options)?;
        }
        Ok(spec)
    }

    pub(super) fn instantiate(&self) -> Result<Box<dyn GcStrategy>, String> {
        let spec = self.spec()?;
        if let Some(contradiction) = contradictions(&spec).into_iter().next() {
            return Err(contradiction.message);
        }
        let Some(plugin) = self.plugin else {
            return Ok(Box::new(spec));
        };
        let strategy = (plugin.factory)(spec.clone(), &self.options)?;
        match *strategy.spec() == spec {
            true => Ok(strategy),
            false => Err("its plugin does not keep the spec that it is given".to_owned()),
        }
    }
}

fn keys_of(spec: &StrategySpec) -> Table {
    Table::try_from(spec).expect("a spec holds only what TOML can")
}

/// Merges tables key by key; any other value replaces. The TOML parser bounds the depth.
pub(super) fn merge(base: &mut Table, overrides: &Table) {
    for (key, value) in overrides {
        match (base.get_mut(key), value) {
            (Some(Value::Table(base)), Value::Table(overrides)) => merge(base, overrides),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}
