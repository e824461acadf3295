//! Follows `extends` from each table to a plugin, and lays the tables over it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml::Table;

use super::layer::Layer;
use super::{problem, start_of};
use crate::diagnostic::{Diagnostic, excerpt};
use crate::strategy::consistency::contradictions;
use crate::strategy::recipe::merge;
use crate::strategy::registry::{neighbours, unknown};
use crate::strategy::{Recipe, Registry};

/// The most tables that one strategy can be made of.
const LONGEST_CHAIN: usize = 64;

type Layers<'a> = BTreeMap<&'a str, Layer<'a>>;

/// Adds every table to `registry`, and returns what is wrong.
pub(super) fn resolve(layers: &Layers, config: &Path, registry: &mut Registry) -> Vec<Diagnostic> {
    let parents = layers.values().filter_map(|layer| parent(layer, layers));
    let extended: BTreeSet<&str> = parents.map(Layer::name).collect();
    let (mut recipes, mut problems) = (Vec::new(), Vec::new());
    for (&name, layer) in layers {
        match Chain::from(layer, layers, registry) {
            Ok(chain) => {
                let recipe = chain.recipe(config);
                // A table may be incomplete if others complete it. It is checked when it is used.
                problems.extend(chain.check(&recipe, !extended.contains(name)));
                recipes.push((name.to_owned(), recipe));
            }
            Err(found) => problems.push(*found),
        }
    }
    registry.0.extend(recipes);
    problems
}

/// The table that `layer` extends. Its own name means the plugin that it replaces.
fn parent<'a>(layer: &Layer, layers: &'a Layers<'a>) -> Option<&'a Layer<'a>> {
    let name = layer.extends.as_ref()?.get_ref().as_str();
    layers.get(name).filter(|_| name != layer.name())
}

/// A table, the tables that it extends in order, and the registered strategy under them all.
struct Chain<'a> {
    layers: Vec<&'a Layer<'a>>,
    base: Option<&'a Recipe>,
}

impl<'a> Chain<'a> {
    fn from(
        start: &'a Layer<'a>,
        all: &'a Layers<'a>,
        registry: &'a Registry,
    ) -> Result<Self, Box<Diagnostic>> {
        let (mut layers, mut last) = (vec![start], start);
        while let Some(extends) = &last.extends {
            let name = extends.get_ref().as_str();
            let table = parent(last, all);
            if let (None, Some(base)) = (table, registry.0.get(name)) {
                return Ok(Self {
                    layers,
                    base: Some(base),
                });
            }
            let Some(table) = table else {
                let known = neighbours(&registry.0, name).chain(neighbours(all, name));
                let known = BTreeSet::from_iter(known);
                let error = unknown(name.as_bytes(), known.into_iter());
                return Err(error.to_diagnostic().at(start_of(extends.span())).into());
            };
            if let Some(first) = layers.iter().position(|layer| layer.name() == name) {
                return Err(cycle(&layers[first..]).into());
            }
            if layers.len() == LONGEST_CHAIN {
                let message = format!("`extends` goes through more than {LONGEST_CHAIN} tables");
                return Err(problem(start.name.span(), message).into());
            }
            layers.push(table);
            last = table;
        }
        Ok(Self { layers, base: None })
    }

    fn recipe(&self, config: &Path) -> Recipe {
        let mut recipe = self.base.cloned().unwrap_or_default();
        recipe.configured_in = Some(config.to_owned());
        for layer in self.layers.iter().rev() {
            merge(&mut recipe.options, &layer.options);
            merge(&mut recipe.overrides, &layer.keys);
            if layer.keys.contains_key("library-text") {
                recipe.library_file.clone_from(&layer.library_file);
            }
        }
        recipe
    }

    fn check(&self, recipe: &Recipe, must_be_complete: bool) -> Vec<Diagnostic> {
        if recipe.plugin.is_none() && !recipe.options.is_empty() {
            let message = "nothing reads `options`: the strategy extends no plugin";
            return vec![self.blame([vec!["options"]], message)];
        }
        match recipe.spec() {
            Err(reason) => self.blame_options(recipe, reason),
            Ok(_) if !must_be_complete => Vec::new(),
            Ok(spec) => {
                let found = contradictions(&spec).into_iter().map(|found| {
                    let keys = found.keys.iter().map(|key| key.split('.').collect());
                    self.blame(keys, found.message)
                });
                found.collect()
            }
        }
    }

    /// Finds the options that the plugin refuses even alone, or else blames them all.
    fn blame_options(&self, recipe: &Recipe, reason: String) -> Vec<Diagnostic> {
        let refused = recipe.options.iter().filter_map(|(key, value)| {
            let mut alone = self.base?.clone();
            merge(
                &mut alone.options,
                &Table::from_iter([(key.clone(), value.clone())]),
            );
            let message = format!(
                "option `{}`: {}",
                excerpt(key.as_bytes()),
                alone.spec().err()?
            );
            Some(self.blame([vec!["options", key]], message))
        });
        let mut refused: Vec<_> = refused.collect();
        if refused.is_empty() {
            refused.push(self.blame([vec!["options"]], reason));
        }
        refused
    }

    /// A finding at the nearest table's value for any of these key paths, or else at the header.
    fn blame<'k>(
        &self,
        paths: impl IntoIterator<Item = Vec<&'k str>>,
        message: impl Into<String>,
    ) -> Diagnostic {
        let paths: Vec<_> = paths.into_iter().collect();
        let written = self.layers.iter().find_map(|layer| {
            paths
                .iter()
                .find_map(|path| layer.span_of(path.iter().copied()))
        });
        problem(
            written.unwrap_or_else(|| self.layers[0].name.span()),
            message,
        )
    }
}

/// Starts at the first member in the file, so that every member reports the cycle alike.
fn cycle(members: &[&Layer]) -> Diagnostic {
    let mut members = members.to_vec();
    let first = (0..members.len()).min_by_key(|&member| members[member].name.span().start);
    members.rotate_left(first.unwrap_or(0));
    let names = members.iter().chain(members.first());
    let names: Vec<_> = names
        .map(|layer| excerpt(layer.name().as_bytes()))
        .collect();
    let message = format!("`extends` goes in a circle: {}", names.join(" -> "));
    problem(members[0].span_of(["extends"]).unwrap_or_default(), message)
}
