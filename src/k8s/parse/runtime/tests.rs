use super::*;
use crate::k8s::Labels;
use crate::k8s::resource::Amount;
use crate::k8s::runtime::MemorySetting;
use serde_json::{Value, json};

fn read_runtime(container: Value) -> Runtime {
    let tuning =
        Labels::from([("JAVA_OPTS".into(), "-server -Xmx3g".into()), ("heap".into(), "700m".into())]);
    let files = Labels::from([(
        "redis.conf".into(),
        "# maxmemory 9gb\nmaxmemory 2gb # cap\nmaxmemory-policy noeviction".into(),
    )]);
    let jvm_files = Labels::from([("jvm.config".into(), "-Xms1G\n-Xmx3G".into())]);
    let config_maps =
        [("tuning", Some(tuning)), ("jvm", Some(jvm_files)), ("files", Some(files)), ("forbidden", None)]
            .map(|(name, data)| (("shop".into(), name.into()), data));
    let mut volumes: Vec<Volume> = serde_json::from_value(json!([
        {"name": "jvm", "configMap": {"name": "jvm"}},
        {"name": "files", "configMap": {"name": "files"}},
        {"name": "projected", "projected": {"sources": [{"configMap": {"name": "files"}}]}},
        {"name": "forbidden", "configMap": {"name": "forbidden"}},
        {"name": "secret", "secret": {"secretName": "files"}},
        {"name": "tmpfs", "emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}},
        {"name": "disk", "emptyDir": {"sizeLimit": "9Gi"}},
    ]))
    .unwrap();
    // The pod has the volume that the container mounts, or the one that only an init container would mount.
    volumes.retain(|volume| {
        [&container["volumeMounts"][0]["name"], &container["initVolume"]]
            .contains(&&volume.name.as_str().into())
    });
    let memory_settings = &[MemorySetting { name: "--index-cache".into(), unit: Amount::from_mebibytes(1) }];
    let reader = RuntimeReader { namespace: "shop", config_maps: &config_maps.into(), memory_settings };
    reader.read_runtime(&serde_json::from_value(container).unwrap(), &volumes)
}

#[test]
fn fixed_heap_is_found_in_command_variables_and_config_maps() {
    let from_key =
        json!({"name": "HEAP", "valueFrom": {"configMapKeyRef": {"name": "tuning", "key": "heap"}}});
    for (container, expected_mebibytes) in [
        (json!({"command": ["sh", "-c", "exec java -Xms1g -Xmx1800m -jar app.jar"]}), 1800),
        (json!({"args": ["-XX:MaxHeapSize=2G", "-Xmx512m"]}), 2048),
        (json!({"args": ["--max-old-space-size", "4096"]}), 4096),
        (json!({"env": [{"name": "NODE_OPTIONS", "value": "--max_old_space_size=512"}]}), 512),
        (json!({"env": [{"name": "GOMEMLIMIT", "value": "900MiB"}]}), 900),
        (json!({"env": [{"name": "GOMEMLIMIT", "value": "1073741824"}]}), 1024),
        (json!({"env": [{"name": "DOTNET_GCHeapHardLimit", "value": "0x20000000"}]}), 512),
        (json!({"envFrom": [{"configMapRef": {"name": "tuning"}}]}), 3072),
        (json!({"args": ["-Xmx$(HEAP)"], "env": [from_key]}), 700),
    ] {
        let heap = read_runtime(container.clone()).fixed_heap.map(|heap| heap.size);
        assert_eq!(heap, Some(Amount::from_mebibytes(expected_mebibytes)), "{container}");
    }
}

#[test]
fn heap_derived_from_limit_is_detected() {
    let from_limit =
        json!({"name": "GOMEMLIMIT", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}});
    assert_eq!(
        read_runtime(json!({"env": [from_limit]})).limit_derived_heap_setting.as_deref(),
        Some("GOMEMLIMIT")
    );
    for flag in ["-XX:MaxRAMPercentage=75", "--max-old-space-size-percentage=75"] {
        let runtime = read_runtime(json!({"args": [flag]}));
        assert!(runtime.limit_derived_heap_setting.is_some() && runtime.fixed_heap.is_none(), "{flag}");
    }
}

#[test]
fn jvm_detection_excludes_exporters() {
    assert!(!read_runtime(json!({"env": [{"name": "JAVA_BACKEND_URL", "value": "http://orders"}]})).is_jvm);
    assert!(read_runtime(json!({"image": "eclipse-temurin:21-jre"})).is_jvm);
    for name in ["JVM_MAXIMUM_MEMORY", "DRUID_XMX", "MAX_HEAP_SIZE"] {
        assert!(read_runtime(json!({"env": [{"name": name, "value": "3g"}]})).is_jvm, "{name}");
    }
    assert!(read_runtime(json!({"command": ["/usr/bin/java", "-jar", "app.jar"]})).is_jvm);
    assert!(!read_runtime(json!({"image": "example.com/kafka/kafka-exporter:1"})).is_jvm);
    assert!(
        !read_runtime(json!({"image": "javascript-app", "env": [{"name": "GOMEMLIMIT", "value": "off"}]}))
            .is_jvm
    );
}

#[test]
fn unreadable_heap_source_is_recorded() {
    assert!(
        read_runtime(json!({"args": ["sh", "-c", "node --max-old-space-size=$HEAP app.js"]}))
            .unreadable_source
            .is_some()
    );
    assert!(
        read_runtime(json!({"envFrom": [{"configMapRef": {"name": "forbidden"}}]}))
            .unreadable_source
            .is_some()
    );
    assert!(
        read_runtime(json!({"env": [{"name": "NODE_OPTIONS", "valueFrom": {"secretKeyRef": {}}}]}))
            .unreadable_source
            .is_some()
    );
    assert!(
        read_runtime(json!({"env": [{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {}}}]}))
            .unreadable_source
            .is_none()
    );
}

#[test]
fn secret_variables_are_a_heap_source_only_for_a_runtime_with_a_heap() {
    let read_with_secret =
        |image: &str| read_runtime(json!({"image": image, "envFrom": [{"secretRef": {"name": "options"}}]}));
    assert_eq!(read_with_secret("eclipse-temurin:21").env_secret_name.as_deref(), Some("options"));
    assert_eq!(read_with_secret("nginx:1").env_secret_name, None);
}

#[test]
fn off_heap_maximums_and_heap_percentage_are_parsed() {
    let flags = ["-XX:MaxRAMPercentage=90.0", "-XX:MaxDirectMemorySize=2g", "-XX:MaxMetaspaceSize=256m"];
    let runtime = read_runtime(json!({"args": flags}));
    assert_eq!(
        (runtime.off_heap_size, runtime.heap_percentage, runtime.fixed_heap),
        (Some(Amount::from_mebibytes(2304)), Some(90), None)
    );
}

#[test]
fn limit_sized_runtimes_are_detected() {
    for (container, expected) in [
        (json!({"image": "mcr.example/dotnet/aspnet:8.0"}), Some(".NET")),
        (json!({"image": "shop:1", "command": ["dotnet", "Shop.dll"]}), Some(".NET")),
        (
            json!({"image": "shop:1", "env": [{"name": "ASPNETCORE_URLS", "value": "http://+:80"}]}),
            Some(".NET"),
        ),
        (json!({"image": "node:22-alpine"}), Some("Node.js")),
        (json!({"image": "calico/node:3", "env": [{"name": "NODE_NAME", "value": "a"}]}), None),
    ] {
        assert_eq!(read_runtime(container.clone()).limit_sized_runtime.as_deref(), expected, "{container}");
    }
}

fn build_container_with_mount(image: &str, arguments: &[&str], volume: &str) -> Value {
    json!({"image": image, "args": arguments, "volumeMounts": [{"name": volume, "mountPath": "/etc/app"}]})
}

fn get_sizes_in_mebibytes(container: &Value) -> Vec<Option<u64>> {
    let sizes = read_runtime(container.clone()).configured_sizes;
    sizes.iter().map(|configured| configured.size.map(|size| size.0 >> 20)).collect()
}

#[test]
fn configured_sizes_are_parsed_in_each_syntax() {
    let build_container_with_env = |name: &str, value: &str| json!({"env": [{"name": name, "value": value}]});
    for (container, expected_mebibytes) in [
        (json!({"args": ["redis-server", "--maxmemory", "3gb", "--maxmemory-policy", "allkeys-lru"]}), 3072),
        (
            json!({
                "command": ["sh", "-c", "exec valkey-server --maxmemory \"$SIZE\""],
                "env": [{"name": "SIZE", "value": "512mb"}],
            }),
            512,
        ),
        (build_container_with_env("REDIS_MAXMEMORY", "1073741824"), 1024),
        (json!({"image": "memcached:1", "args": ["-M", "-m", "2048"]}), 2048),
        (json!({"image": "cache:1", "command": ["memcached", "-m64"]}), 64),
        (json!({"image": "memcached:1", "args": ["--memory-limit=128"]}), 128),
        (json!({"args": ["-c", "shared_buffers=2GB"]}), 2048),
        (build_container_with_env("POSTGRESQL_SHARED_BUFFERS", "16384"), 128),
        (json!({"args": ["--innodb-buffer-pool-size=4G"]}), 4096),
        (json!({"args": ["mongod", "--wiredTigerCacheSizeGB", "1.5"]}), 1536),
        (json!({"image": "varnish:7", "args": ["-s", "malloc,1G"]}), 1024),
        (build_container_with_env("JAVA_OPTS", "-Xms3g -Xmx4g"), 3072),
        (json!({"args": ["--index-cache=300"]}), 300),
        (build_container_with_mount("redis:7", &[], "files"), 2048),
        (build_container_with_mount("cache:1", &["--config", "/etc/app/redis.conf"], "projected"), 2048),
        (build_container_with_mount("app:1", &[], "tmpfs"), 1024),
        (build_container_with_mount("trinodb/trino:450", &[], "jvm"), 3072),
        (
            json!({"image": "redis:7", "args": ["redis-server", "/data/redis.conf"], "initVolume": "files"}),
            2048,
        ),
        (
            json!({"name": "proxy", "image": "varnish:7", "env": [{"name": "VARNISH_SIZE", "value": "3G"}]}),
            3072,
        ),
        (json!({"image": "memcached:1", "args": ["-vm", "3072"]}), 3072),
    ] {
        assert_eq!(get_sizes_in_mebibytes(&container), [Some(expected_mebibytes)], "{container}");
    }
}

#[test]
fn unreadable_configured_size_is_recorded_as_unknown() {
    for container in [
        json!({"args": ["redis-server", "--maxmemory", "75%"]}),
        json!({
            "args": ["redis-server", "--maxmemory", "$(SIZE)"],
            "env": [{"name": "SIZE", "valueFrom": {"secretKeyRef": {}}}],
        }),
        build_container_with_mount("redis:7", &[], "forbidden"),
        json!({"image": "redis:7", "env": [{"name": "REDIS_ARGS", "valueFrom": {"secretKeyRef": {}}}]}),
        build_container_with_mount("redis:7", &["redis-server", "/etc/app/redis.conf"], "secret"),
    ] {
        assert_eq!(get_sizes_in_mebibytes(&container), [None], "{container}");
    }
}

#[test]
fn tools_and_unrelated_flags_have_no_configured_size() {
    for container in [
        json!({"image": "redis:7", "args": ["redis-server", "--maxmemory", "0"]}),
        json!({"image": "oliver006/redis_exporter:1", "env": [{"name": "REDIS_MAXMEMORY", "value": "3gb"}]}),
        json!({"image": "redis:7", "command": ["redis-cli", "config", "set", "maxmemory", "3gb"]}),
        json!({"image": "python:3", "command": ["python", "-m", "app"]}),
        build_container_with_mount("app:1", &[], "files"),
        build_container_with_mount("app:1", &[], "disk"),
        build_container_with_mount("redis:7", &["--tls-key-file", "/etc/app/tls.key"], "secret"),
    ] {
        assert_eq!(get_sizes_in_mebibytes(&container), [], "{container}");
    }
}

#[test]
fn read_runtime_distinguishes_client_and_server_commands() {
    for (script, is_client, datastore) in [
        ("while true; do psql -U postgres -h postgres -c 'select 1'; sleep 5; done", true, None),
        ("sleep infinity", true, None),
        ("while true; do sleep 3600; done", true, None),
        ("psql -c 'begin; select 1; end' 2>&1 | tee log", true, None),
        ("(until pg_isready; do sleep 1; done; psql -f a.sql) & exec gosu postgres postgres", false, None),
        ("(sleep 30; kafka-topics --create) & exec /etc/confluent/docker/run", false, None),
        ("mysql -h db", true, None),
        ("/opt/kafka/bin/kafka-console-consumer.sh --topic orders", true, None),
        ("until pg_isready -h primary; do sleep 1; done; exec postgres", false, Some("postgres")),
        ("pg_basebackup -h primary && exec docker-entrypoint.sh postgres", false, None),
    ] {
        let runtime = read_runtime(json!({"command": ["/bin/sh", "-c", script]}));
        assert_eq!((runtime.is_client, runtime.datastore.as_deref()), (is_client, datastore), "{script}");
    }
}
