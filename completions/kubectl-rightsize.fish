# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_kubectl_rightsize_global_optspecs
    string join \n h/help V/version
end

function __fish_kubectl_rightsize_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_kubectl_rightsize_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_kubectl_rightsize_using_subcommand
    set -l cmd (__fish_kubectl_rightsize_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -s h -l help -d 'Print help'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -s V -l version -d 'Print version'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "recommend" -d 'Advise requests, limits and bounds for each container'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "explain" -d 'Show how one workload\'s advice was computed'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "patch" -d 'Write the advice into manifests, overlays, Helm values and GitOps repositories'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "lint" -d 'Check manifests for mistakes in resources and autoscaling, offline or against usage'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "backtest" -d 'Compute advice from earlier history, and evaluate it on later history'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "capacity" -d 'Show node allocation, and how many nodes the advice frees'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "generate" -d 'Print VPAs, LimitRanges or quotas that follow from the advice'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "apply" -d 'Change the live cluster, by rollout or in place, and write an undo file'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "snapshot" -d 'Save inventory and usage to a file, for use with --from'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "doctor" -d 'Check access to the cluster and Prometheus, and print a fix for each failure'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "completion" -d 'Print a shell completion script'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s o -l output -d 'The output format' -r -f -a "table\t''
wide\t''
json\t''
yaml\t''
csv\t''
markdown\t''
html\t''
patch\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l status -d 'Only containers with these statuses' -r -f -a "underprovisioned\t''
unset\t''
overprovisioned\t''
ok\t''
insufficient-data\t''
failed\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l sort-by -d 'The sort key, in descending order [default: change; name for json, yaml and csv]' -r -f -a "change\t''
savings\t''
risk\t''
cost\t''
cpu\t''
memory\t''
name\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l top -d 'Only the first N containers; totals still count all' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l group-by -d 'Add totals by `namespace`, or by `label:KEY`' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l cpu-price -d 'The price of a core for an hour [default: 0.03]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l memory-price -d 'The price of a GiB for an hour [default: 0.004]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l currency -d 'The currency of those prices; nothing is converted [default: USD]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand recommend" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s c -l container -d 'Explain only this container' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''
yaml\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand explain" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l summary -d 'Write each change and its reasons as Markdown; - is standard output' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l workload -d 'Edit only this workload; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l only -d 'Include only these changes; may be repeated' -r -f -a "raises\t''
cpu\t''
memory\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l chart -d 'A chart\'s directory, for a values file, a HelmRelease or an Application; may be repeated' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l release -d 'The release name. The paths are then its values files, lowest precedence first' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l helm-arg -d 'An argument for `helm template`, as in --helm-arg=--set=auth.enabled=false; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l environment -d 'The environment of a helmfile [default: the one that the cluster runs; all for lint]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l diff -d 'Print a diff instead of the patched YAML'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l write -d 'Write the changes to the files'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l check -d 'Change nothing, and exit with 1 if changes are pending'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l pull -d 'Let Helm and Kustomize use the network, to fetch charts, remote bases and schemas'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand patch" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s o -l output -d 'The output format' -r -f -a "text\t''
json\t''
sarif\t''
github\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l fail-on -d 'Exit with 1 for a finding of at least this severity [default: warning]' -r -f -a "note\t'Information that needs no action'
warning\t'Likely to cause a problem'
error\t'Kubernetes would reject the object, or the object cannot work'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l only -d 'Run only these rules' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l skip -d 'Skip these rules' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l baseline -d 'Ignore the findings that this baseline file lists' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l write-baseline -d 'Write the current findings to this file, for --baseline' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l explain -d 'Print the rationale and the fix for a rule, or for every rule if none is named' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l chart -d 'A chart\'s directory, for a values file, a HelmRelease or an Application; may be repeated' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l release -d 'The release name. The paths are then its values files, lowest precedence first' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l helm-arg -d 'An argument for `helm template`, as in --helm-arg=--set=auth.enabled=false; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l environment -d 'The environment of a helmfile [default: the one that the cluster runs; all for lint]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l cluster -d 'Check the cluster\'s objects instead of files'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l usage -d 'Also check against the cluster\'s usage, as --from, --prometheus and --demo do'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l fix -d 'Fix the findings that have one safe fix, in plain manifests'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l pull -d 'Let Helm and Kustomize use the network, to fetch charts, remote bases and schemas'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand lint" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l judge -d 'How much of the latest history to evaluate on [default: a third of each workload\'s]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s o -l output -d 'The output format' -r -f -a "table\t''
json\t''
yaml\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand backtest" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l pool-label -d 'The node label that names a pool [default: the cloud\'s own, or the instance type]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s o -l output -d 'The output format' -r -f -a "table\t''
json\t''
yaml\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand capacity" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l mode -d 'For VPAs: the update mode' -r -f -a "Off\t''
Initial\t''
Recreate\t''
InPlaceOrRecreate\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand generate" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l undo-file -d 'The undo file to write [default: rightsize-undo-TIME.json]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l undo -d 'Revert the changes recorded in this undo file' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l timeout -d 'The timeout of each rollout; 0 does not wait' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l only -d 'Include only these changes; may be repeated' -r -f -a "raises\t''
cpu\t''
memory\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l strategy -d 'The algorithm that computes requests [default: percentile]' -r -f -a "percentile\t''
vpa\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l cpu-percentile -d 'The percentile of CPU to size on [default: 90]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l memory-percentile -d 'The percentile of memory to size on [default: 95]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l cpu-buffer -d 'Added to the CPU percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l memory-buffer -d 'Added to the memory percentile [default: 15]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l cpu-min -d 'The minimum CPU target [default: 10m]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l memory-min -d 'The minimum memory target [default: 32Mi]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l tolerance -d 'Keep a request within this distance of the target [default: 10]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l memory-limit -d 'auto, peak, peak:FACTOR, request:FACTOR or keep [default: auto]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l cpu-limit -d 'Whether to keep or remove CPU limits [default: keep]' -r -f -a "keep\t''
remove\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l qos -d 'The target QoS class [default: keep]' -r -f -a "keep\t''
guaranteed\t''
burstable\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l min-history -d 'The minimum history for a decrease [default: 3d for CPU, 7d for memory]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l idle -d 'Whether to lower the values of idle containers [default: keep]' -r -f -a "keep\t''
size\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l max-risk -d 'Advise only changes up to this risk [default: high]' -r -f -a "low\t''
medium\t''
high\t''"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l max-decrease -d 'Lower a value by at most this much in one run [default: 100]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s y -l yes -d 'Skip the confirmation prompt'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l dry-run -d 'Ask the server whether it would accept each change, and make none'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l in-place -d 'Resize the running pods without changing their templates'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l even-managed -d 'Also change what Argo CD, Flux, Helm or an operator may revert'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand apply" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand snapshot" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -s n -l namespace -d 'The namespace [default: the context\'s, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -s l -l selector -d 'Only workloads with these labels, as in app=web,tier!=db' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l pool-by -d 'Count bare pods and Jobs that share a value of this label as one workload' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l from -d 'Read a snapshot instead of the cluster' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l sample -d 'With no Prometheus: sample metrics-server for this long' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l config -d 'The config file [default: the nearest .rightsize.yaml in the repository]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l window -d 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l step -d 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l at -d 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot\'s time]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus -d 'A URL, or NAMESPACE/SERVICE:PORT [default: the one found in the cluster]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l match -d 'A label matcher for every query, as in cluster="prod"; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l fetch -d 'The API used to fetch samples' -r -f -a "auto\t'Streams where that works and the link is fast, and else queries'
query\t'PromQL, which every backend supports'
stream\t'Remote read, which costs the server far less'"
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l concurrency -d 'The maximum number of concurrent requests' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l rate-limit -d 'The maximum number of requests per second' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l request-timeout -d 'The timeout of one request; 0 disables the timeout' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-token -d 'A bearer token; as RIGHTSIZE_PROMETHEUS_TOKEN it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-token-file -d 'A file with a bearer token, read again as it changes' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l token-command -d 'A command that prints a bearer token, as in \'gcloud auth print-access-token\'' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-user -d 'Basic auth; as RIGHTSIZE_PROMETHEUS_USER it stays out of the process list' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l sigv4 -d 'Sign requests for Amazon Managed Prometheus in this region' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l tenant -d 'The tenant, for Mimir, Cortex or Thanos' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -s H -l header -d 'A header for every request, as in \'X-Key: value\'; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-ca -d 'The CA certificate to trust instead of the system\'s' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-cert -d 'A client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-key -d 'The private key of the client certificate' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-proxy -d 'The HTTP proxy for Prometheus [default: $HTTPS_PROXY or $HTTP_PROXY]' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l kubeconfig -d 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]' -r -F
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l context -d 'The kubeconfig context' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l as -d 'The user to impersonate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l as-group -d 'A group to impersonate; may be repeated' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l user -d 'The kubeconfig user, instead of the context\'s' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -s s -l server -d 'The API server\'s address' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l token -d 'A bearer token for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l certificate-authority -d 'The API server\'s CA' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l client-certificate -d 'A client certificate for the API server' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l client-key -d 'The private key of the client certificate' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l tls-server-name -d 'The name that the API server\'s certificate is for' -r
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -s A -l all-namespaces -d 'Every namespace'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l demo -d 'Use a built-in simulated cluster'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l no-cluster -d 'With no access to the cluster: read the workloads from kube-state-metrics'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -s v -l verbose -d 'Log each request, without credentials'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l send-cluster-token -d 'Send the cluster\'s own token to Prometheus, as OpenShift needs'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l prometheus-insecure -d 'Do not verify the certificate of Prometheus'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -l insecure-skip-tls-verify -d 'Do not verify the API server\'s certificate'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand completion" -s h -l help -d 'Print help'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "recommend" -d 'Advise requests, limits and bounds for each container'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "explain" -d 'Show how one workload\'s advice was computed'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "patch" -d 'Write the advice into manifests, overlays, Helm values and GitOps repositories'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "lint" -d 'Check manifests for mistakes in resources and autoscaling, offline or against usage'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "backtest" -d 'Compute advice from earlier history, and evaluate it on later history'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "capacity" -d 'Show node allocation, and how many nodes the advice frees'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "generate" -d 'Print VPAs, LimitRanges or quotas that follow from the advice'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "apply" -d 'Change the live cluster, by rollout or in place, and write an undo file'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "snapshot" -d 'Save inventory and usage to a file, for use with --from'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "doctor" -d 'Check access to the cluster and Prometheus, and print a fix for each failure'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "completion" -d 'Print a shell completion script'
complete -c kubectl-rightsize -n "__fish_kubectl_rightsize_using_subcommand help; and not __fish_seen_subcommand_from recommend explain patch lint backtest capacity generate apply snapshot doctor completion help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
