//! Starts the servers once for all tests, and sends requests to them.

use std::fs::File;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::Shell;

/// `scripts/with-servers` assigns this address in its private network, because the API server does not proxy
/// to loopback.
pub const POD_IP: &str = "192.0.2.1";
pub const API_SERVER_URL: &str = "https://127.0.0.1:6443";
pub const PROMETHEUS_ADDRESS: &str = "127.0.0.1:9090";
pub const VICTORIA_METRICS_ADDRESS: &str = "127.0.0.1:8428";
const USERS: [(&str, &str); 6] = [
    ("admin", "system:masters"),
    ("developer", "developers"),
    ("editor", "editors"),
    ("unprivileged", "unprivileged-users"),
    ("port-forwarder", "port-forwarders"),
    ("reader", "readers"),
];
const WAIT_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The servers shared by all tests, with their working directory and an HTTP client.
pub struct Stack {
    directory: TempDir,
    runtime: tokio::runtime::Runtime,
    client: reqwest::Client,
    /// The Unix time at which all simulated history ends.
    pub now: i64,
}

/// An error response of the API server.
#[derive(Debug)]
pub struct ApiError {
    pub body: String,
}

pub static STACK: LazyLock<Stack> = LazyLock::new(Stack::start);

/// Polls `condition` until it is true. Panics with `description` after `WAIT_TIMEOUT`.
///
/// Sleeps before the first check too, which separates the two flushes in `flush_victoria_metrics`.
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + WAIT_TIMEOUT;
    loop {
        std::thread::sleep(POLL_INTERVAL);
        if condition() {
            return;
        }
        assert!(Instant::now() < deadline, "timed out after {WAIT_TIMEOUT:?} waiting until {description}");
    }
}

impl Stack {
    fn start() -> Self {
        assert!(std::net::TcpListener::bind((POD_IP, 0)).is_ok(), "run these tests with scripts/test-all");
        kubectl_rightsize::sources::http::install_tls_provider();
        let stack = Self {
            directory: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap(),
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(),
            client: reqwest::Client::builder()
                .tls_danger_accept_invalid_certs(true)
                .no_proxy()
                .pool_max_idle_per_host(0)
                .build()
                .unwrap(),
            now: SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 / 3600 * 3600,
        };
        stack.write_file(
            "tokens.csv",
            &USERS.map(|(user, group)| format!("{user}-token,{user},{user},{group}\n")).concat(),
        );
        stack.write_file("prometheus.yml", "");
        stack.run_command("openssl genrsa -out accounts.key 2048");
        for server in [
            "etcd --data-dir etcd --unsafe-no-fsync",
            &format!(
                "kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs \
                 --bind-address 127.0.0.1 \
                 --advertise-address {POD_IP} --token-auth-file tokens.csv --authorization-mode RBAC \
                 --service-cluster-ip-range 198.51.100.0/24 --service-account-issuer https://issuer.invalid \
                 --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
                 --disable-admission-plugins ServiceAccount"
            ),
            // This block duration keeps all samples in the head block, which accepts series in any order.
            "prometheus --config.file prometheus.yml --web.enable-remote-write-receiver \
             --storage.tsdb.path tsdb --storage.tsdb.retention.time 400d \
             --storage.tsdb.min-block-duration 200d --storage.tsdb.max-block-duration 200d",
            "victoria-metrics -retentionPeriod 24 -search.disableCache",
        ] {
            #[expect(clippy::zombie_processes, reason = "the servers exit with the PID namespace")]
            stack.spawn_process(server);
        }
        stack.wait_for_url(&format!("{API_SERVER_URL}/readyz"));
        stack.wait_for_url(&format!("http://{PROMETHEUS_ADDRESS}/-/ready"));
        stack.wait_for_url(&format!("http://{VICTORIA_METRICS_ADDRESS}/health"));
        stack.create_namespace("monitoring");
        stack.create_service("monitoring", "prometheus-a-unreachable", &[1]);
        stack.create_service("monitoring", "prometheus-server", &[9090]);
        stack
    }

    pub fn get_path(&self, name: &str) -> String {
        self.directory.path().join(name).display().to_string()
    }

    pub fn write_file(&self, name: &str, text: &str) {
        std::fs::write(self.get_path(name), text).unwrap();
    }

    #[track_caller]
    pub fn run_command(&self, command_line: &str) {
        assert!(self.spawn_process(command_line).wait().unwrap().success(), "{command_line}");
    }

    /// Starts a Prometheus on `port` with extra `flags`, which reads the first one's samples by remote read.
    pub fn start_second_prometheus(&self, port: u16, flags: &str) -> std::process::Child {
        self.write_file(
            &format!("{port}.yml"),
            &format!("remote_read: [{{url: 'http://{PROMETHEUS_ADDRESS}/api/v1/read', read_recent: true}}]"),
        );
        let child = self.spawn_process(&format!(
            "prometheus --config.file {port}.yml --storage.tsdb.path tsdb-{port} \
             --web.listen-address :{port} {flags}"
        ));
        // The readiness endpoint may require credentials, so readiness is read from the log.
        let is_ready = || {
            std::fs::read_to_string(self.get_path(&format!("prometheus-{port}.yml.log")))
                .unwrap()
                .contains("Server is ready")
        };
        wait_until(&format!("Prometheus on port {port} is ready"), is_ready);
        child
    }

    /// Flushes VictoriaMetrics, which otherwise delays the visibility of writes. Returns the `--prometheus`
    /// flag for it.
    pub fn flush_victoria_metrics(&self) -> String {
        // A flush skips rows that a concurrent flush is still writing, so a second flush is needed.
        for _ in 0..2 {
            self.wait_for_url(&format!("http://{VICTORIA_METRICS_ADDRESS}/internal/force_flush"));
        }
        format!("--prometheus http://{VICTORIA_METRICS_ADDRESS}")
    }

    fn spawn_process(&self, command_line: &str) -> std::process::Child {
        let mut arguments = command_line.split_whitespace();
        let program = arguments.next().unwrap();
        let instance = command_line.split(' ').find(|argument| argument.ends_with(".yml")).unwrap_or("main");
        let log = File::create(self.get_path(&format!("{program}-{instance}.log"))).unwrap();
        Command::new(program)
            .args(arguments)
            .current_dir(&self.directory)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap()
    }

    pub fn wait_for_url(&self, url: &str) {
        let description = format!("{url} returns 200 (server logs: {})", self.directory.path().display());
        wait_until(&description, || {
            self.send_request(Method::GET, url, "", Vec::new()).is_ok_and(|(status, _)| status == 200)
        });
    }

    pub fn send_request(
        &self,
        method: Method,
        url: &str,
        content_type: &str,
        body: Vec<u8>,
    ) -> reqwest::Result<(u16, Vec<u8>)> {
        let request = self
            .client
            .request(method, url)
            .bearer_auth("admin-token")
            .header("Content-Type", content_type)
            .body(body);
        self.runtime.block_on(async {
            let response = request.send().await?;
            Ok((response.status().as_u16(), response.bytes().await?.to_vec()))
        })
    }

    /// Applies `object` server-side as the field manager `deployer`. Returns the HTTP status.
    pub fn apply_server_side(&self, path: &str, object: &Value) -> u16 {
        let url = format!("{API_SERVER_URL}{path}?fieldManager=deployer");
        self.send_request(
            Method::PATCH,
            &url,
            "application/apply-patch+yaml",
            object.to_string().into_bytes(),
        )
        .unwrap()
        .0
    }

    /// Returns the stored object, or the API server's error response.
    pub fn call_api(&self, method: Method, path: &str, body: &Value) -> Result<Value, ApiError> {
        let content_type =
            if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let (status, response_body) = self
            .send_request(
                method,
                &format!("{API_SERVER_URL}{path}"),
                content_type,
                body.to_string().into_bytes(),
            )
            .unwrap();
        if status < 300 {
            Ok(serde_json::from_slice(&response_body).unwrap())
        } else {
            Err(ApiError { body: String::from_utf8(response_body).unwrap() })
        }
    }

    #[track_caller]
    pub fn create_object(&self, path: &str, body: &Value) -> Value {
        self.call_api(Method::POST, path, body).unwrap()
    }

    #[track_caller]
    pub fn patch_object(&self, path: &str, body: &Value) {
        self.call_api(Method::PATCH, path, body).unwrap();
    }

    /// Waits until the authorizer, which reads roles and bindings from a cache, permits the request.
    pub fn wait_for_permission(&self, user: &str, namespace: &str, verb: &str, resource: &str) {
        let attributes = json!({"namespace": namespace, "verb": verb, "resource": resource});
        let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
        let review = json!({"spec": {"user": user, "resourceAttributes": attributes}});
        wait_until(&format!("{user} can {verb} {resource} in namespace {namespace}"), || {
            self.create_object(path, &review)["status"]["allowed"] == true
        });
    }

    pub fn create_namespace(&self, name: &str) {
        self.create_object("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
    }

    /// Creates a schemaless CRD for `kind`, unless it already exists.
    pub fn define_crd(&self, group: &str, version: &str, kind: &str) {
        self.define_crd_with_plural(group, version, kind, &format!("{}s", kind.to_lowercase()));
    }

    pub fn define_crd_with_plural(&self, group: &str, version: &str, kind: &str, plural: &str) {
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let _ = self.call_api(
            Method::POST,
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            &json!({
                "metadata": {
                    "name": format!("{plural}.{group}"),
                    "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"},
                },
                "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                         "versions": [{"name": version, "served": true, "storage": true, "schema": schema}]},
            }),
        );
        self.wait_for_url(&format!("{API_SERVER_URL}/apis/{group}/{version}/{plural}"));
    }

    /// Creates a Service with one pod for each of the local `ports`.
    pub fn create_service(&self, namespace: &str, name: &str, ports: &[u16]) {
        let namespace_path = format!("/api/v1/namespaces/{namespace}");
        let create_subset = |port: &u16| {
            let pod = format!("{name}-{port}");
            self.create_object(
                &format!("{namespace_path}/pods"),
                &json!({
                    "metadata": {"name": pod},
                    "spec": {"nodeName": "node", "containers": [{"name": "server", "image": "server"}]},
                }),
            );
            self.patch_object(
                &format!("{namespace_path}/pods/{pod}/status"),
                &json!({"status": {"podIP": POD_IP, "podIPs": [{"ip": POD_IP}]}}),
            );
            let address =
                json!({"ip": POD_IP, "targetRef": {"kind": "Pod", "namespace": namespace, "name": pod}});
            json!({"addresses": [address], "ports": [{"name": "http", "port": port}]})
        };
        self.create_object(
            &format!("{namespace_path}/services"),
            &json!({"metadata": {"name": name}, "spec": {"ports": [{"name": "http", "port": 80}]}}),
        );
        self.create_object(
            &format!("{namespace_path}/endpoints"),
            &json!({
                "metadata": {"name": name},
                "subsets": ports.iter().map(create_subset).collect::<Value>(),
            }),
        );
    }

    /// Returns a shell with a kubeconfig for `user` and `namespace`, and `RIGHTSIZE_AT` set to `now`.
    pub fn create_shell(&self, user: &str, namespace: &str) -> Shell {
        let shell =
            Shell::new().with_env("KUBECONFIG", "kubeconfig").with_env("RIGHTSIZE_AT", &self.now.to_string());
        let config = json!({
            "current-context": "test",
            "clusters": [{
                "name": "test",
                "cluster": {
                    "server": API_SERVER_URL,
                    "certificate-authority": self.directory.path().join("certs/apiserver.crt"),
                },
            }],
            "users": [{"name": user, "user": {"token": format!("{user}-token")}}],
            "contexts": [{
                "name": "test",
                "context": {"cluster": "test", "user": user, "namespace": namespace},
            }],
        });
        shell.write_file("kubeconfig", config.to_string());
        shell
    }
}
