//! Finds the heap settings of the JVM, Node.js, Go and .NET.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::environment::{Environment, UNKNOWN_VALUE};
use super::regex::compile_regex;
use crate::k8s::program::{get_image_repository, split_words};
use crate::k8s::resource::{Amount, MEBIBYTE};
use crate::k8s::runtime::{FixedHeap, Runtime};

const HEAP_FLAGS: &str = "-Xmx|-XX:MaxHeapSize|--max[-_]old[-_]space[-_]size";
const OFF_HEAP_FLAGS: [&str; 3] =
    ["-XX:MaxDirectMemorySize", "-XX:MaxMetaspaceSize", "-XX:ReservedCodeCacheSize"];
const DOTNET_HEAP_VARIABLE: &str = "DOTNET_GCHeapHardLimit";
const JVM_IMAGES: &[&str] = &[
    "java",
    "jdk",
    "jre",
    "openjdk",
    "temurin",
    "corretto",
    "amazoncorretto",
    "zulu",
    "semeru",
    "tomcat",
    "jetty",
    "wildfly",
    "keycloak",
    "kafka",
    "zookeeper",
    "elasticsearch",
    "opensearch",
    "logstash",
    "cassandra",
    "jenkins",
    "sonarqube",
    "solr",
    "flink",
    "trino",
    "presto",
    "druid",
    "pinot",
    "hazelcast",
    "ignite",
    "jira",
    "confluence",
    "bitbucket",
    "nexus",
    "nifi",
    "spark",
    "hadoop",
    "hbase",
    "activemq",
    "artemis",
    "neo4j",
    "metabase",
    "graylog",
];

/// A runtime whose default heap size is a share of the memory limit, and the evidence that identifies it.
struct LimitSizedRuntime {
    name: &'static str,
    /// Path segments of an image, or executables.
    programs: &'static [&'static str],
    variable_prefixes: &'static [&'static str],
}

const LIMIT_SIZED_RUNTIMES: [LimitSizedRuntime; 4] = [
    LimitSizedRuntime {
        name: ".NET",
        programs: &["dotnet", "aspnet"],
        variable_prefixes: &["DOTNET_", "ASPNETCORE_", "COMPlus_"],
    },
    LimitSizedRuntime {
        name: "Node.js",
        programs: &["node", "nodejs", "npm", "yarn", "pnpm"],
        variable_prefixes: &["NODE_OPTIONS", "NODE_ENV"],
    },
    LimitSizedRuntime { name: "Deno", programs: &["deno"], variable_prefixes: &["DENO_"] },
    LimitSizedRuntime { name: "Julia", programs: &["julia"], variable_prefixes: &["JULIA_"] },
];

static SIZE_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    compile_regex(&format!(
        r"({HEAP_FLAGS}|{})[= ]?([0-9]+)([kKmMgGtT]?)(?:[^\w-]|$)",
        OFF_HEAP_FLAGS.join("|")
    ))
});
static UNKNOWN_SIZE: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(&format!(r#"({HEAP_FLAGS}|{})[= ]?"?[$`]"#, OFF_HEAP_FLAGS.join("|"))));
static PERCENTAGE_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    compile_regex(r"(MaxRAMPercentage|MaxRAMFraction|max-old-space-size-percentage)(?:[= ]([0-9]+))?")
});

type ParseSize = fn(&str) -> Option<Amount>;

pub fn read_heap_settings(environment: &Environment) -> Runtime {
    let Environment { spec, command_line, variables, .. } = environment;
    let mut runtime = read_variable_sources(environment);
    let mut sizes = Vec::new();
    let texts = std::iter::once(command_line.as_str()).chain(variables.values().copied());
    for text in texts.filter(|text| ["-X", "-max", "MaxRAM"].iter().any(|marker| text.contains(marker))) {
        let text = environment.expand_variables(text);
        sizes.extend(SIZE_FLAG.captures_iter(&text).filter_map(|captures| parse_size_flag(&captures)));
        runtime.is_jvm |= text.contains("-Xmx") || text.contains("-XX:");
        if let Some(flag) = UNKNOWN_SIZE.captures(&text) {
            runtime.unreadable_source = Some(format!("the value of {}", &flag[1]));
        }
        if let Some(flag) = PERCENTAGE_FLAG.captures(&text) {
            runtime.limit_derived_heap_setting.get_or_insert_with(|| flag[1].to_owned());
            let number = flag.get(2).and_then(|number| number.as_str().parse::<u32>().ok());
            runtime.heap_percentage = if &flag[1] == "MaxRAMFraction" {
                number.and_then(|divisor| 100_u32.checked_div(divisor))
            } else {
                number
            };
        }
    }
    let heap_variables: [(&str, ParseSize); 2] =
        [("GOMEMLIMIT", parse_go_bytes), (DOTNET_HEAP_VARIABLE, parse_hexadecimal_bytes)];
    for (name, parse) in heap_variables {
        let size = variables.get(name).and_then(|value| parse(value));
        sizes.extend(size.map(|size| FixedHeap { size, setting: name.to_owned() }));
    }
    let (off_heap, heaps): (Vec<_>, Vec<_>) =
        sizes.into_iter().partition(|size| OFF_HEAP_FLAGS.contains(&&*size.setting));
    let find_largest = |flag| off_heap.iter().filter(|size| size.setting == flag).map(|size| size.size).max();
    runtime.off_heap_size =
        OFF_HEAP_FLAGS.into_iter().filter_map(find_largest).reduce(|sum, size| sum + size);
    runtime.fixed_heap = heaps.into_iter().max();

    let iter_command_words =
        || command_line.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or_default());
    runtime.is_jvm |= is_jvm_image(&spec.image)
        || iter_command_words().any(|word| word == "java")
        || variables.keys().any(|name| is_jvm_variable(name));
    runtime.limit_sized_runtime = find_limit_sized_runtime(environment).map(str::to_owned);
    let secret = spec.env_from.iter().find_map(|source| source.secret_ref.as_ref());
    if let Some(secret) = secret
        && (runtime.is_jvm || runtime.limit_sized_runtime.is_some() || runtime.fixed_heap.is_some())
    {
        runtime.env_secret_name = Some(secret.name.clone());
    }
    runtime
}

/// Records the variables that take their value from the container's resources, or from an unreadable source.
fn read_variable_sources(environment: &Environment) -> Runtime {
    let unreadable_source = environment.forbidden_config_map.map(|name| format!("ConfigMap {name}"));
    let mut runtime = Runtime { unreadable_source, ..Runtime::default() };
    for variable in &environment.spec.env {
        let (name, Some(source)) = (&variable.name, &variable.value_from) else { continue };
        let may_set_heap = matches!(name.as_str(), "GOMEMLIMIT" | "NODE_OPTIONS" | DOTNET_HEAP_VARIABLE)
            || is_jvm_variable(name);
        match source.resource_field_ref.as_ref().map(|field| field.resource.as_str()) {
            Some("limits.memory") => runtime.limit_derived_heap_setting = Some(name.clone()),
            Some("requests.memory") => runtime.request_derived_heap_variable = Some(name.clone()),
            Some("limits.cpu") => runtime.cpu_limit_variable = Some(name.clone()),
            None if may_set_heap && environment.variables[name] == UNKNOWN_VALUE => {
                runtime.unreadable_source = Some(format!("the value of {name}"));
            }
            _ => {}
        }
    }
    runtime
}

fn find_limit_sized_runtime(environment: &Environment) -> Option<&'static str> {
    let repository = get_image_repository(&environment.spec.image);
    let executables = super::command::find_executables(environment.spec);
    // `calico/node` is not Node.js, so only official images and images under the runtime's path match.
    let image_name = match repository.rsplit('/').collect::<Vec<_>>()[..] {
        [name] | [name, "library" | "docker.io", ..] => Some(name),
        [_, "dotnet", ..] => Some("dotnet"),
        _ => None,
    };
    let is_match = |runtime: &&LimitSizedRuntime| {
        let mut names = image_name.into_iter().chain(executables.iter().map(String::as_str));
        names.any(|name| runtime.programs.contains(&name))
            || environment
                .variables
                .keys()
                .any(|name| runtime.variable_prefixes.iter().any(|prefix| name.starts_with(prefix)))
    };
    LIMIT_SIZED_RUNTIMES.iter().find(is_match).map(|runtime| runtime.name)
}

fn parse_size_flag(captures: &Captures) -> Option<FixedHeap> {
    let unit = match captures[3].to_ascii_lowercase().as_str() {
        "" if captures[1].starts_with("--") => MEBIBYTE,
        "" => 1,
        letter => 1024_u64.pow("kmgt".find(letter)? as u32 + 1),
    };
    Some(FixedHeap {
        size: Amount(captures[2].parse::<u64>().ok()?.checked_mul(unit)?),
        setting: captures[1].to_owned(),
    })
}

/// Parses the `GOMEMLIMIT` syntax: an integer with an optional binary unit.
fn parse_go_bytes(value: &str) -> Option<Amount> {
    let digits = value.trim_end_matches(char::is_alphabetic);
    let power = ["B", "KiB", "MiB", "GiB", "TiB"]
        .iter()
        .position(|unit| *unit == &value[digits.len()..] || digits == value)?;
    // `i64::MAX` disables the limit.
    digits
        .parse::<u64>()
        .ok()?
        .checked_mul(1024_u64.pow(power as u32))
        .filter(|&bytes| bytes < i64::MAX as u64)
        .map(Amount)
}

/// .NET reads its GC variables as hexadecimal numbers, with or without `0x`.
fn parse_hexadecimal_bytes(value: &str) -> Option<Amount> {
    u64::from_str_radix(value.trim_start_matches("0x"), 16).ok().filter(|bytes| *bytes > 0).map(Amount)
}

/// Matches the image name and the tag, as in `app:21-jre`.
pub fn is_jvm_image(image: &str) -> bool {
    let name =
        image.rsplit('/').next().unwrap_or_default().split('@').next().unwrap_or_default().to_lowercase();
    let words = split_words(&name);
    // A client of a JVM service may be a JVM itself, so only these tools are ruled out.
    let is_native_tool =
        words.iter().any(|word| ["exporter", "operator", "dashboards", "proxy"].contains(&word.as_str()));
    words.iter().any(|word| JVM_IMAGES.contains(&word.as_str())) && !is_native_tool
}

fn is_jvm_variable(name: &str) -> bool {
    let has_word = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
    has_word(&["JAVA", "JVM", "CATALINA"])
        && has_word(&["OPTS", "OPTIONS", "ARGS", "FLAGS", "HOME", "HEAP", "MEM", "MEMORY", "VERSION"])
        || has_word(&["XMX", "XMS"])
        || has_word(&["HEAP"]) && has_word(&["SIZE", "MAX", "OPTS"])
        || name.starts_with("SPRING_")
}
