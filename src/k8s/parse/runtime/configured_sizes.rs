//! Finds the sizes of caches, buffer pools, initial heaps and memory-backed volumes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::command::{find_datastore, find_server, is_client};
use super::environment::{Environment, RuntimeReader, UNKNOWN_VALUE};
use super::heap::is_jvm_image;
use super::regex::compile_regex;
use crate::k8s::parse::objects::ContainerSpec;
use crate::k8s::parse::volumes::{Volume, VolumeMount};
use crate::k8s::program::{CACHES, DATASTORES, find_program, is_auxiliary_program};
use crate::k8s::resource::{Amount, MEBIBYTE, Resource};
use crate::k8s::runtime::ConfiguredSize;

const GIBIBYTE: u64 = 1024 * MEBIBYTE;

/// For each setting: the name, the unit in bytes of a value with no suffix, and the program that an ambiguous
/// name is restricted to.
const BUILT_IN_SETTINGS: [(&str, u64, Option<&str>); 21] = [
    ("maxmemory", 1, None),
    ("-m", MEBIBYTE, Some("memcached")),
    ("memory-limit", MEBIBYTE, Some("memcached")),
    ("MEMCACHED_CACHE_SIZE", MEBIBYTE, None),
    ("VARNISH_SIZE", 1, None),
    ("malloc", 1, Some("varnish")),
    ("shared_buffers", 8192, None),
    ("innodb_buffer_pool_size", 1, None),
    ("key_buffer_size", 1, None),
    ("wiredTigerCacheSizeGB", GIBIBYTE, None),
    ("cacheSizeGB", GIBIBYTE, None),
    ("pagecache.size", 1, None),
    ("pagecache_size", 1, None),
    ("opcache.memory_consumption", MEBIBYTE, None),
    ("OPCACHE_MEMORY_CONSUMPTION", MEBIBYTE, None),
    ("cache_mem", 1, Some("squid")),
    ("memory.allowedBytes", 1, None),
    ("-Xms", 1, None),
    ("-XX:InitialHeapSize", 1, None),
    ("-XX:MinHeapSize", 1, None),
    ("--initial-old-space-size", MEBIBYTE, None),
];

/// Returns the volumes that may contain the program's config file. A known server may read any mounted volume
/// by a default path, and an init container often copies a cache's config file from a volume that the cache
/// does not mount.
pub fn find_config_volumes<'a>(
    spec: &'a ContainerSpec,
    volumes: &'a [Volume],
) -> impl Iterator<Item = &'a Volume> {
    let is_known_server = find_program(&spec.image, DATASTORES).is_some() || is_jvm_image(&spec.image);
    let (is_tool, is_cache) = (is_tool(spec), find_cache(spec).is_some());
    volumes.iter().filter(move |volume| {
        let is_read = |mount: &VolumeMount| {
            let mut texts =
                spec.command.iter().chain(&spec.args).chain(spec.env.iter().map(|variable| &variable.value));
            mount.name == volume.name
                && (is_known_server
                    || texts.any(|text| text.contains(mount.mount_path.trim_end_matches('/'))))
        };
        !is_tool && (is_cache || spec.volume_mounts.iter().any(is_read))
    })
}

fn get_mounted_volumes<'a>(
    spec: &'a ContainerSpec,
    volumes: &'a [Volume],
) -> impl Iterator<Item = (&'a VolumeMount, &'a Volume)> {
    spec.volume_mounts
        .iter()
        .filter_map(|mount| Some((mount, volumes.iter().find(|volume| volume.name == mount.name)?)))
}

fn find_cache(spec: &ContainerSpec) -> Option<&'static str> {
    find_program(&spec.image, CACHES).or_else(|| find_server(spec, CACHES))
}

/// An exporter or a client often shares its server's variables and config files, but not the server's memory.
fn is_tool(spec: &ContainerSpec) -> bool {
    let is_server = find_cache(spec)
        .or_else(|| find_program(&spec.image, DATASTORES))
        .or_else(|| find_datastore(spec))
        .is_some();
    is_client(spec) || !is_server && (is_auxiliary_program(&spec.image) || is_auxiliary_program(&spec.name))
}

pub fn read_configured_sizes(
    reader: &RuntimeReader,
    environment: &Environment,
    volumes: &[Volume],
) -> Vec<ConfiguredSize> {
    let spec = environment.spec;
    let (is_tool, cache) = (is_tool(spec), find_cache(spec));
    // memcached takes its flags combined, as in `-vm 64`.
    static COMBINED_FLAGS: LazyLock<Regex> = LazyLock::new(|| compile_regex(r" -[vMkrdCLAF]+m"));
    let mut texts =
        vec![COMBINED_FLAGS.replace_all(&format!(" {}", environment.command_line), " -m").into_owned()];
    texts.extend(environment.variables.iter().map(|(name, value)| format!("{name}={value}")));
    let (mut sizes, mut files) = (Vec::new(), Vec::new());
    for volume in find_config_volumes(spec, volumes) {
        let config_maps: Vec<_> =
            volume.get_config_map_names().filter_map(|name| reader.get_config_map(name)).collect();
        files.extend(
            config_maps
                .iter()
                .copied()
                .flatten()
                .flat_map(|data| data.values())
                .map(|file| strip_comments(file)),
        );
        let has_config_file = |mount: &VolumeMount| {
            let mut words = environment.command_line.split_whitespace();
            mount.name == volume.name
                && words.any(|word| word.starts_with(&mount.mount_path) && word.ends_with(".conf"))
        };
        let is_unreadable = config_maps.iter().any(|data| data.is_none())
            || volume.has_secret() && spec.volume_mounts.iter().any(has_config_file);
        if cache.is_some() && is_unreadable {
            sizes.push((format!("the config file in volume {}", volume.name), None));
        }
    }
    if cache.is_some() && !is_tool {
        let is_flags_variable =
            |name: &str| ["_ARGS", "_FLAGS", "_OPTS", "_OPTIONS"].iter().any(|suffix| name.ends_with(suffix));
        let unreadable = environment
            .variables
            .iter()
            .filter(|(name, value)| **value == UNKNOWN_VALUE && is_flags_variable(name));
        sizes.extend(unreadable.map(|(name, _)| (name.clone(), None)));
    }
    // The file may configure a different JVM, so its heap size blocks a decrease but causes no increase.
    let heaps =
        files.iter().flat_map(|file| find_values(file, "", "-Xmx")).filter_map(|value| parse_size(value, 1));
    let heap_in_file = heaps.max();
    texts.append(&mut files);

    let runs_program = |program: &str| {
        cache.is_some_and(|cache| cache.starts_with(program)) || spec.image.to_lowercase().contains(program)
    };
    // Runtime flags such as `-Xms` also apply to tools.
    let built_in = BUILT_IN_SETTINGS.into_iter().filter(|(name, _, program)| match program {
        Some(program) => !is_tool && runs_program(program),
        None => !is_tool || name.starts_with('-'),
    });
    let user_defined = reader.memory_settings.iter().map(|setting| (setting.name.as_str(), setting.unit.0));
    let settings: Vec<_> = built_in.map(|(name, unit, _)| (name, unit)).chain(user_defined).collect();
    for text in &texts {
        let text = environment.expand_variables(text);
        let normalized = normalize_name(&text);
        for &(name, unit) in &settings {
            let values = find_values(&text, &normalized, name);
            sizes.extend(values.into_iter().map(|value| (name.to_owned(), parse_size(value, unit))));
        }
    }
    if heap_in_file.is_some() {
        sizes.retain(|(setting, size)| setting != "-Xms" || *size > heap_in_file);
        sizes.push(("-Xmx in a config file".to_owned(), heap_in_file));
    }
    for (_, volume) in get_mounted_volumes(spec, volumes).filter(|(mount, _)| !mount.read_only) {
        if let Some(empty_dir) = volume.empty_dir.as_ref().filter(|empty_dir| empty_dir.medium == "Memory")
            && !empty_dir.size_limit.is_null()
        {
            let size = Resource::Memory.parse(empty_dir.size_limit.to_string().trim_matches('"')).ok();
            sizes.push((format!("the sizeLimit of memory-backed emptyDir {}", volume.name), size));
        }
    }
    keep_largest_sizes(sizes)
}

/// Keeps the largest size of each setting. An unknown size is treated as the largest, and 0 disables the
/// setting.
fn keep_largest_sizes(sizes: Vec<(String, Option<Amount>)>) -> Vec<ConfiguredSize> {
    let mut largest = BTreeMap::new();
    for (setting, size) in sizes.into_iter().filter(|(_, size)| *size != Some(Amount::ZERO)) {
        let current_max: &mut Option<Amount> = largest.entry(setting).or_insert(size);
        *current_max = current_max.zip(size).map(|(current_max, size)| current_max.max(size));
    }
    largest.into_iter().map(|(setting, size)| ConfiguredSize { setting, size }).collect()
}

fn strip_comments(file: &str) -> String {
    let lines = file.lines().filter(|line| !line.trim_start().starts_with(';'));
    lines.map(|line| line.split('#').next().unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

/// Makes `shared_buffers`, `--shared-buffers` and `POSTGRESQL_SHARED_BUFFERS` match the same name. Preserves
/// byte offsets.
fn normalize_name(text: &str) -> String {
    text.to_ascii_lowercase().replace('-', "_")
}

/// The value after each occurrence of the setting `name` in `text`.
fn find_values<'a>(text: &'a str, normalized_text: &str, name: &str) -> Vec<&'a str> {
    // A value may be separated from its unit, as in `cache_mem 256 MB`.
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        compile_regex(r#"^["']?([ \t]*[=:,][ \t]*|[ \t]+)?["']?([^\s"',;]+(?: [kKMG]B\b)?)"#)
    });
    // A short flag is case-sensitive, and its value may follow without a separator.
    let is_short_flag = name.starts_with('-') && !name.starts_with("--");
    let (haystack, needle) =
        if is_short_flag { (text, name.to_owned()) } else { (normalized_text, normalize_name(name)) };
    let find_value = |(offset, _): (usize, &str)| {
        let is_inside_word = |previous: char| previous.is_alphanumeric() || is_short_flag && previous == '-';
        if text[..offset].ends_with(is_inside_word) {
            return None;
        }
        let captures = VALUE.captures(&text[offset + name.len()..])?;
        let value = captures.get(2)?.as_str();
        let is_attached =
            is_short_flag && value.starts_with(|first: char| first.is_ascii_digit() || first == '$');
        (captures.get(1).is_some() || is_attached).then_some(value)
    };
    haystack.match_indices(&needle).filter_map(find_value).collect()
}

/// Parses every suffix as a power of 1024. Only Redis reads `1g` as a power of 1000, which is slightly less.
fn parse_size(value: &str, default_unit: u64) -> Option<Amount> {
    let (number, suffix) =
        value.split_at(value.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(value.len()));
    let suffix = suffix.trim().to_ascii_lowercase();
    let unit = match suffix.trim_end_matches('b').trim_end_matches('i') {
        "" if suffix.is_empty() => default_unit,
        prefix => 1024_u64.pow(["", "k", "m", "g", "t"].iter().position(|known| *known == prefix)? as u32),
    };
    Some(Amount::from_f64_ceil(number.parse::<f64>().ok()? * unit as f64))
}
