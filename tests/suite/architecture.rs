//! Checks the direction of imports between the top-level modules of `src/`, and between its files.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::read_to_string;

use regex_lite::Regex;

/// A module may import only the modules after it.
const LAYERS: [&str; 13] = [
    "cli",
    "render",
    "commands",
    "config",
    "lint",
    "patch",
    "sources",
    "manifests",
    "sizing",
    "k8s",
    "yaml",
    "filesystem",
    "error",
];

/// Imports that `LAYERS` permits but the design forbids, as (importing module, imported module).
const FORBIDDEN_IMPORTS: [(&str, &str); 8] = [
    ("lint", "sources"),
    ("patch", "sources"),
    ("patch", "filesystem"),
    ("manifests", "sizing"),
    ("sizing", "yaml"),
    ("sizing", "filesystem"),
    ("k8s", "filesystem"),
    ("yaml", "filesystem"),
];

#[test]
fn modules_import_only_lower_layers() {
    let import_pattern = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let find_layer_index = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    let mut import_count = 0;
    for entry in ignore::Walk::new("src") {
        let path = entry.unwrap().into_path();
        let top_level_entry = path.iter().nth(1).and_then(|name| name.to_str());
        let module = top_level_entry.unwrap_or_default().trim_end_matches(".rs");
        if !path.is_file() || ["lib", "main", "complete"].contains(&module) {
            continue;
        }
        let layer_index = find_layer_index(module).unwrap_or_else(|| panic!("`{module}` is not in LAYERS"));
        for captures in import_pattern.captures_iter(&read_to_string(&path).unwrap()) {
            let imported = &captures[1];
            let is_lower_layer = find_layer_index(imported).is_some_and(|index| index >= layer_index);
            let is_allowed = is_lower_layer && !FORBIDDEN_IMPORTS.contains(&(module, imported));
            assert!(
                is_allowed || imported == "build_proptest_config",
                "{} must not import `crate::{imported}`",
                path.display()
            );
            import_count += 1;
        }
    }
    assert!(import_count > 0, "no imports were found under src/");
}

/// The imports of one file, without those of its comments and its `#[cfg(test)]` module.
struct FileImports {
    is_mod_file: bool,
    /// The paths of the `use` declarations, and the qualified paths in the code.
    imported_paths: Vec<String>,
    /// The paths of the `pub use` declarations of a `mod.rs`.
    reexported_paths: Vec<String>,
}

/// Expands a use tree such as `a::{b, c as d}` into the paths `a::b` and `a::c as d`.
fn expand_use_tree(tree: &str) -> Vec<String> {
    let (mut prefixes, mut paths) = (vec![String::new()], Vec::new());
    for token in tree.split_inclusive(['{', '}', ',']) {
        let path = token.trim_end_matches(['{', '}', ',']).trim();
        let full_path = format!("{}{path}", prefixes.last().unwrap());
        if token.ends_with('{') {
            prefixes.push(full_path);
        } else if !path.is_empty() {
            paths.push(full_path.trim_end_matches("::self").to_owned());
        }
        if token.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// The imports of each file of a crate, by module path, such as `crate::lint::rule`.
struct ModuleTree(BTreeMap<String, FileImports>);

impl ModuleTree {
    /// Parses `files`, which are pairs of a path relative to `src/` and the source text.
    fn parse_files(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let import_pattern =
            Regex::new(r"(?m)^ *(pub(?:\(\w+\))? )?use ([^;]+);|^ *//.*|\b([a-z_0-9]+(?:::\w+)+)").unwrap();
        let mut modules = BTreeMap::new();
        for (path, text) in files {
            let (path, text) = (path.as_ref(), text.as_ref());
            let is_mod_file = path.ends_with("/mod.rs");
            let mut imports = FileImports { is_mod_file, imported_paths: vec![], reexported_paths: vec![] };
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for captures in import_pattern.captures_iter(code) {
                let Some(tree) = captures.get(2).or(captures.get(3)) else { continue };
                if is_mod_file && captures.get(1).is_some() {
                    imports.reexported_paths.extend(expand_use_tree(tree.as_str()));
                } else {
                    imports.imported_paths.extend(expand_use_tree(tree.as_str()));
                }
            }
            let module = path.trim_end_matches(".rs").trim_end_matches("/mod").replace('/', "::");
            modules.insert(format!("crate::{module}"), imports);
        }
        Self(modules)
    }

    /// Returns the modules that `path` refers to in `module`, following the re-exports of each `mod.rs`.
    ///
    /// The result is empty for a path into another crate, and has one module for each glob re-export.
    fn resolve_path(&self, module: &str, path: &str) -> Vec<String> {
        let path = path.split(" as ").next().unwrap();
        let first_segment = path.split("::").next().unwrap();
        let is_named = |path: &str, name: &str| path.rsplit([':', ' ']).next() == Some(name);
        let is_child = self.0.contains_key(&format!("{module}::{first_segment}"));
        if !is_child && !["crate", "super", "self"].contains(&first_segment) {
            // A path such as `yaml::to_text` starts with an imported module.
            let mut imported_paths = self.0[module].imported_paths.iter();
            let import = imported_paths
                .find(|import| !import.starts_with(first_segment) && is_named(import, first_segment));
            return import.map_or(vec![], |import| {
                let prefix = import.split(" as ").next().unwrap();
                self.resolve_path(module, &path.replacen(first_segment, prefix, 1))
            });
        }
        let mut current = module.to_owned();
        for segment in path.split("::") {
            let child = format!("{current}::{segment}");
            match (segment, self.0.get(&current)) {
                ("self", _) => {}
                ("crate", _) => current = "crate".to_owned(),
                ("super", _) => current.truncate(current.rfind("::").unwrap()),
                _ if self.0.contains_key(&child) => current = child,
                (_, Some(imports)) if imports.is_mod_file => {
                    let resolve_reexports = |name: &str| -> Vec<String> {
                        let reexports = imports.reexported_paths.iter().filter(|path| is_named(path, name));
                        reexports.flat_map(|path| self.resolve_path(&current, path)).collect()
                    };
                    let mut candidates = [segment, "*"].into_iter().map(resolve_reexports);
                    return candidates.find(|modules| !modules.is_empty()).unwrap_or(vec![current.clone()]);
                }
                _ => break,
            }
        }
        vec![current]
    }

    /// Returns the modules that each module imports.
    fn build_import_graph(&self) -> BTreeMap<&str, BTreeSet<String>> {
        let mut graph = BTreeMap::new();
        for (module, imports) in &self.0 {
            let imported = imports.imported_paths.iter().flat_map(|path| self.resolve_path(module, path));
            graph.insert(module.as_str(), imported.filter(|imported| imported != module).collect());
        }
        graph
    }

    /// Returns at least one cycle, as `a -> b -> a`, for each group of modules that import each other.
    fn find_cycles(&self) -> Vec<String> {
        let graph = self.build_import_graph();
        let find_cycle = |start: &str| {
            let (mut queue, mut visited) = (VecDeque::from([(start, start.to_owned())]), BTreeSet::new());
            while let Some((module, chain)) = queue.pop_front() {
                for imported in graph.get(module).into_iter().flatten() {
                    if imported == start {
                        return Some(format!("{chain} -> {start}"));
                    }
                    // A cycle is reported only for its alphabetically first module.
                    if imported.as_str() > start && visited.insert(imported) {
                        queue.push_back((imported, format!("{chain} -> {imported}")));
                    }
                }
            }
            None
        };
        graph.keys().filter_map(|start| find_cycle(start)).collect()
    }
}

#[test]
fn files_have_no_import_cycles() {
    let paths = ignore::Walk::new("src").map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = paths
        .filter(|path| {
            path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs")
        })
        .map(|path| {
            let relative_path = path.strip_prefix("src").unwrap().to_string_lossy().replace('\\', "/");
            (relative_path, read_to_string(&path).unwrap())
        })
        .collect();
    let tree = ModuleTree::parse_files(&files);
    assert!(tree.build_import_graph()["crate::lint::engine"].contains("crate::lint::rule"));
    let cycles = tree.find_cycles();
    assert!(cycles.is_empty(), "files under src/ import each other in a cycle:\n{}", cycles.join("\n"));
}

#[test]
fn find_cycles_resolves_each_import_form() {
    let find_cycles = |second_text: &str| {
        ModuleTree::parse_files(&[
            ("outer/mod.rs", "mod first;\nmod second;\npub use first::{First, run};"),
            ("outer/first.rs", "use super::second::Second;"),
            ("outer/second.rs", second_text),
        ])
        .find_cycles()
    };
    for text in [
        "use super::first::First;",
        "use crate::outer::{\n    first::{self, First},\n};",
        "use super::First as Renamed;",
        "fn call() { super::first::run() }",
        "use crate::outer;\nfn call() { outer::run() }",
    ] {
        let expected = "crate::outer::first -> crate::outer::second -> crate::outer::first";
        assert_eq!(find_cycles(text), [expected], "{text}");
    }
    for text in [
        "use std::first::First;",
        "/// See [`super::first::First`].",
        "#[cfg(test)]\nmod tests {\n    use crate::outer::first::First;\n}",
    ] {
        assert_eq!(find_cycles(text), [""; 0], "{text}");
    }
}
