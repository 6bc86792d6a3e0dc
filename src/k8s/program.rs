//! Recognises well-known server programs by the names of images, containers and operators.

/// Databases and brokers whose performance depends on the page cache.
pub const DATASTORES: &[&str] = &[
    "arangodb",
    "bookkeeper",
    "cassandra",
    "clickhouse",
    "cockroach",
    "cockroachdb",
    "couchbase",
    "couchdb",
    "elasticsearch",
    "etcd",
    "influxdb",
    "kafka",
    "mariadb",
    "minio",
    "mongo",
    "mongod",
    "mongodb",
    "mssql",
    "mysql",
    "mysqld",
    "neo4j",
    "opensearch",
    "patroni",
    "percona",
    "pgvector",
    "postgis",
    "postgres",
    "postgresql",
    "prometheus",
    "pulsar",
    "qdrant",
    "questdb",
    "rabbitmq",
    "redpanda",
    "scylla",
    "solr",
    "spilo",
    "tikv",
    "timescaledb",
    "victoriametrics",
    "vmstorage",
    "xtradb",
    "yugabyte",
    "zookeeper",
];

/// In-memory caches, which grow to a configured size.
pub const CACHES: &[&str] =
    &["dragonfly", "keydb", "memcached", "redis", "squid", "valkey", "varnish", "varnishd"];

/// Name components that identify a companion tool of a server, such as an exporter.
const COMPANION_WORDS: &[&str] = &[
    "backup",
    "bridge",
    "cli",
    "client",
    "connect",
    "dashboards",
    "exporter",
    "maker",
    "metrics",
    "operator",
    "pooler",
    "proxy",
    "reloader",
    "router",
    "wait",
];

/// Name components that identify an edition or a distribution of a program.
const EDITION_WORDS: &[&str] = &[
    "alpine",
    "amd",
    "arm",
    "broker",
    "cluster",
    "community",
    "db",
    "debian",
    "enterprise",
    "galera",
    "gis",
    "ha",
    "native",
    "oss",
    "repmgr",
    "server",
    "sharded",
    "stack",
    "ubi",
];

/// The lower-case alphabetic words of a name. `KafkaConnect` and `kafka-connect` give the same words.
pub fn split_words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for character in name.chars() {
        if character.is_ascii_alphabetic() {
            let starts_word = !previous.is_ascii_alphabetic()
                || previous.is_ascii_lowercase() && character.is_ascii_uppercase();
            match words.last_mut() {
                Some(word) if !starts_word => word.push(character.to_ascii_lowercase()),
                _ => words.push(character.to_ascii_lowercase().into()),
            }
        }
        previous = character;
    }
    words
}

/// An image reference without its tag and digest.
pub fn get_image_repository(image: &str) -> &str {
    let reference = image.split('@').next().unwrap_or_default();
    reference
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(reference, |(repository, _)| repository)
}

/// Whether two references may identify the same image. Admission webhooks can rewrite the registry and add or
/// substitute a digest.
pub fn may_be_same_image(first: &str, second: &str) -> bool {
    let parse_reference = |image: &str| {
        let (reference, digest) =
            image.split_once('@').map_or((image, None), |(reference, digest)| (reference, Some(digest)));
        let tag = reference[get_image_repository(reference).len()..].strip_prefix(':');
        let name = get_image_repository(reference).rsplit('/').next();
        [name, tag.or(digest.is_none().then_some("latest")), digest].map(|part| part.map(str::to_owned))
    };
    parse_reference(first)
        .into_iter()
        .zip(parse_reference(second))
        .all(|(first, second)| first.zip(second).is_none_or(|(first, second)| first == second))
}

/// Joins `victoria-metrics` into one word, so that `metrics` does not match `COMPANION_WORDS`.
fn join_compound_names(name: &str) -> String {
    name.replace("victoria-metrics", "victoriametrics")
}

/// Whether the name of an image, a container or a kind marks a companion tool, such as an exporter or a
/// client.
pub fn is_auxiliary_program(name: &str) -> bool {
    let last_segment = get_image_repository(name).rsplit('/').next().unwrap_or_default();
    split_words(&join_compound_names(last_segment))
        .iter()
        .any(|word| COMPANION_WORDS.contains(&word.as_str()))
}

/// The entry of `programs` that an image or an executable runs. Only the last significant word of the name
/// counts: `acme-postgres` is Postgres, and `kafka-consumer` is not Kafka.
pub fn find_program(name: &str, programs: &[&'static str]) -> Option<&'static str> {
    if is_auxiliary_program(name) {
        return None;
    }
    let repository = join_compound_names(&get_image_repository(name).to_lowercase());
    let mut words =
        repository.rsplit(['/', '-', '_', '.']).map(|word| word.trim_end_matches(char::is_numeric));
    let word = words.find(|word| !word.is_empty() && !EDITION_WORDS.contains(word))?;
    programs.iter().copied().find(|program| *program == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn may_be_same_image_ignores_the_registry_and_an_added_digest() {
        for (pod_image, expected) in [
            ("mirror.example/team/web:2", true),
            ("web:2@sha256:00", true),
            ("web@sha256:00", true),
            ("web:1", false),
            ("web", false),
            ("api:2", false),
        ] {
            assert_eq!(may_be_same_image("team/web:2", pod_image), expected, "{pod_image}");
        }
    }

    #[test]
    fn find_program_accepts_servers_and_rejects_their_tools() {
        for (image, expected) in [
            ("postgres:16", Some("postgres")),
            ("registry.example:5000/team/acme-postgres@sha256:00", Some("postgres")),
            ("confluentinc/cp-kafka:7.6.0", Some("kafka")),
            ("bitnami/postgresql-repmgr", Some("postgresql")),
            ("mssql/server:2022", Some("mssql")),
            ("rhel9/postgresql-15", Some("postgresql")),
            ("victoriametrics/victoria-metrics:v1", Some("victoriametrics")),
            ("bitnami/mongodb-sharded", Some("mongodb")),
            ("neo4j:5", Some("neo4j")),
            ("prometheuscommunity/postgres-exporter", None),
            ("prometheus/alertmanager", None),
            ("team/kafka-consumer:1", None),
            ("wait-for-postgres", None),
            ("app:postgres", None),
        ] {
            assert_eq!(find_program(image, DATASTORES), expected, "{image}");
        }
    }
}
