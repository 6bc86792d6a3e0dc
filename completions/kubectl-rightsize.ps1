
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'kubectl-rightsize' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'kubectl-rightsize'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'kubectl-rightsize' {
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('recommend', 'recommend', [CompletionResultType]::ParameterValue, 'Advise requests, limits and bounds for each container')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Show the working behind one workload''s advice')
            [CompletionResult]::new('patch', 'patch', [CompletionResultType]::ParameterValue, 'Put the advice into manifests, Kustomize overlays and Helm values')
            [CompletionResult]::new('lint', 'lint', [CompletionResultType]::ParameterValue, 'Check manifests for mistakes in resources and autoscaling, offline or against usage')
            [CompletionResult]::new('backtest', 'backtest', [CompletionResultType]::ParameterValue, 'Size on the earlier history, and judge the result on the later')
            [CompletionResult]::new('snapshot', 'snapshot', [CompletionResultType]::ParameterValue, 'Save inventory and usage to a file, for use with --from')
            [CompletionResult]::new('completion', 'completion', [CompletionResultType]::ParameterValue, 'Print a shell completion script')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-rightsize;recommend' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('-l', '-l', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--selector', '--selector', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--pool-by', '--pool-by', [CompletionResultType]::ParameterName, 'Count bare pods and Jobs that share a value of this label as one workload')
            [CompletionResult]::new('--prometheus', '--prometheus', [CompletionResultType]::ParameterName, 'The Prometheus to read [default: the one found in the cluster]')
            [CompletionResult]::new('--match', '--match', [CompletionResultType]::ParameterName, 'A label matcher for every query, as in cluster="prod"; may be repeated')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Read a snapshot in place of the cluster')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many queries to run at a time')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for one answer; 0 waits for ever')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config file [default: the nearest .rightsize.yaml in the repository]')
            [CompletionResult]::new('--window', '--window', [CompletionResultType]::ParameterName, 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]')
            [CompletionResult]::new('--step', '--step', [CompletionResultType]::ParameterName, 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot''s time]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate; may be repeated')
            [CompletionResult]::new('--strategy', '--strategy', [CompletionResultType]::ParameterName, 'How requests are worked out [default: percentile]')
            [CompletionResult]::new('--cpu-percentile', '--cpu-percentile', [CompletionResultType]::ParameterName, 'The percentile of CPU to size on [default: 90]')
            [CompletionResult]::new('--memory-percentile', '--memory-percentile', [CompletionResultType]::ParameterName, 'The percentile of memory to size on [default: 95]')
            [CompletionResult]::new('--cpu-buffer', '--cpu-buffer', [CompletionResultType]::ParameterName, 'Added to the CPU percentile [default: 15]')
            [CompletionResult]::new('--memory-buffer', '--memory-buffer', [CompletionResultType]::ParameterName, 'Added to the memory percentile [default: 15]')
            [CompletionResult]::new('--cpu-min', '--cpu-min', [CompletionResultType]::ParameterName, 'The least CPU target [default: 10m]')
            [CompletionResult]::new('--memory-min', '--memory-min', [CompletionResultType]::ParameterName, 'The least memory target [default: 32Mi]')
            [CompletionResult]::new('--tolerance', '--tolerance', [CompletionResultType]::ParameterName, 'A request this near the target stays [default: 10]')
            [CompletionResult]::new('--memory-limit', '--memory-limit', [CompletionResultType]::ParameterName, 'peak, peak:FACTOR, request:FACTOR or keep [default: peak]')
            [CompletionResult]::new('--cpu-limit', '--cpu-limit', [CompletionResultType]::ParameterName, 'What to do with CPU limits [default: keep]')
            [CompletionResult]::new('--qos', '--qos', [CompletionResultType]::ParameterName, 'The QoS class to aim for [default: keep]')
            [CompletionResult]::new('--min-history', '--min-history', [CompletionResultType]::ParameterName, 'The history that lowering needs [default: 3d for CPU, 7d for memory]')
            [CompletionResult]::new('-A', '-A ', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--all-namespaces', '--all-namespaces', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--demo', '--demo', [CompletionResultType]::ParameterName, 'Use a built-in simulated cluster')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-rightsize;explain' {
            [CompletionResult]::new('-c', '-c', [CompletionResultType]::ParameterName, 'Only this container')
            [CompletionResult]::new('--container', '--container', [CompletionResultType]::ParameterName, 'Only this container')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('-l', '-l', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--selector', '--selector', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--pool-by', '--pool-by', [CompletionResultType]::ParameterName, 'Count bare pods and Jobs that share a value of this label as one workload')
            [CompletionResult]::new('--prometheus', '--prometheus', [CompletionResultType]::ParameterName, 'The Prometheus to read [default: the one found in the cluster]')
            [CompletionResult]::new('--match', '--match', [CompletionResultType]::ParameterName, 'A label matcher for every query, as in cluster="prod"; may be repeated')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Read a snapshot in place of the cluster')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many queries to run at a time')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for one answer; 0 waits for ever')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config file [default: the nearest .rightsize.yaml in the repository]')
            [CompletionResult]::new('--window', '--window', [CompletionResultType]::ParameterName, 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]')
            [CompletionResult]::new('--step', '--step', [CompletionResultType]::ParameterName, 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot''s time]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate; may be repeated')
            [CompletionResult]::new('--strategy', '--strategy', [CompletionResultType]::ParameterName, 'How requests are worked out [default: percentile]')
            [CompletionResult]::new('--cpu-percentile', '--cpu-percentile', [CompletionResultType]::ParameterName, 'The percentile of CPU to size on [default: 90]')
            [CompletionResult]::new('--memory-percentile', '--memory-percentile', [CompletionResultType]::ParameterName, 'The percentile of memory to size on [default: 95]')
            [CompletionResult]::new('--cpu-buffer', '--cpu-buffer', [CompletionResultType]::ParameterName, 'Added to the CPU percentile [default: 15]')
            [CompletionResult]::new('--memory-buffer', '--memory-buffer', [CompletionResultType]::ParameterName, 'Added to the memory percentile [default: 15]')
            [CompletionResult]::new('--cpu-min', '--cpu-min', [CompletionResultType]::ParameterName, 'The least CPU target [default: 10m]')
            [CompletionResult]::new('--memory-min', '--memory-min', [CompletionResultType]::ParameterName, 'The least memory target [default: 32Mi]')
            [CompletionResult]::new('--tolerance', '--tolerance', [CompletionResultType]::ParameterName, 'A request this near the target stays [default: 10]')
            [CompletionResult]::new('--memory-limit', '--memory-limit', [CompletionResultType]::ParameterName, 'peak, peak:FACTOR, request:FACTOR or keep [default: peak]')
            [CompletionResult]::new('--cpu-limit', '--cpu-limit', [CompletionResultType]::ParameterName, 'What to do with CPU limits [default: keep]')
            [CompletionResult]::new('--qos', '--qos', [CompletionResultType]::ParameterName, 'The QoS class to aim for [default: keep]')
            [CompletionResult]::new('--min-history', '--min-history', [CompletionResultType]::ParameterName, 'The history that lowering needs [default: 3d for CPU, 7d for memory]')
            [CompletionResult]::new('-A', '-A ', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--all-namespaces', '--all-namespaces', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--demo', '--demo', [CompletionResultType]::ParameterName, 'Use a built-in simulated cluster')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-rightsize;patch' {
            [CompletionResult]::new('--summary', '--summary', [CompletionResultType]::ParameterName, 'Write each change and its reasons as Markdown; - is standard output')
            [CompletionResult]::new('--only', '--only', [CompletionResultType]::ParameterName, 'Take only these changes; may be repeated')
            [CompletionResult]::new('--chart', '--chart', [CompletionResultType]::ParameterName, 'A chart''s folder, for a values file, a HelmRelease or an Application; may be repeated')
            [CompletionResult]::new('--release', '--release', [CompletionResultType]::ParameterName, 'The release''s name. The paths are then its values files, weakest first')
            [CompletionResult]::new('--helm-arg', '--helm-arg', [CompletionResultType]::ParameterName, 'An argument for `helm template`, as in --helm-arg=--set=auth.enabled=false; may be repeated')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('-l', '-l', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--selector', '--selector', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--pool-by', '--pool-by', [CompletionResultType]::ParameterName, 'Count bare pods and Jobs that share a value of this label as one workload')
            [CompletionResult]::new('--prometheus', '--prometheus', [CompletionResultType]::ParameterName, 'The Prometheus to read [default: the one found in the cluster]')
            [CompletionResult]::new('--match', '--match', [CompletionResultType]::ParameterName, 'A label matcher for every query, as in cluster="prod"; may be repeated')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Read a snapshot in place of the cluster')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many queries to run at a time')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for one answer; 0 waits for ever')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config file [default: the nearest .rightsize.yaml in the repository]')
            [CompletionResult]::new('--window', '--window', [CompletionResultType]::ParameterName, 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]')
            [CompletionResult]::new('--step', '--step', [CompletionResultType]::ParameterName, 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot''s time]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate; may be repeated')
            [CompletionResult]::new('--strategy', '--strategy', [CompletionResultType]::ParameterName, 'How requests are worked out [default: percentile]')
            [CompletionResult]::new('--cpu-percentile', '--cpu-percentile', [CompletionResultType]::ParameterName, 'The percentile of CPU to size on [default: 90]')
            [CompletionResult]::new('--memory-percentile', '--memory-percentile', [CompletionResultType]::ParameterName, 'The percentile of memory to size on [default: 95]')
            [CompletionResult]::new('--cpu-buffer', '--cpu-buffer', [CompletionResultType]::ParameterName, 'Added to the CPU percentile [default: 15]')
            [CompletionResult]::new('--memory-buffer', '--memory-buffer', [CompletionResultType]::ParameterName, 'Added to the memory percentile [default: 15]')
            [CompletionResult]::new('--cpu-min', '--cpu-min', [CompletionResultType]::ParameterName, 'The least CPU target [default: 10m]')
            [CompletionResult]::new('--memory-min', '--memory-min', [CompletionResultType]::ParameterName, 'The least memory target [default: 32Mi]')
            [CompletionResult]::new('--tolerance', '--tolerance', [CompletionResultType]::ParameterName, 'A request this near the target stays [default: 10]')
            [CompletionResult]::new('--memory-limit', '--memory-limit', [CompletionResultType]::ParameterName, 'peak, peak:FACTOR, request:FACTOR or keep [default: peak]')
            [CompletionResult]::new('--cpu-limit', '--cpu-limit', [CompletionResultType]::ParameterName, 'What to do with CPU limits [default: keep]')
            [CompletionResult]::new('--qos', '--qos', [CompletionResultType]::ParameterName, 'The QoS class to aim for [default: keep]')
            [CompletionResult]::new('--min-history', '--min-history', [CompletionResultType]::ParameterName, 'The history that lowering needs [default: 3d for CPU, 7d for memory]')
            [CompletionResult]::new('--diff', '--diff', [CompletionResultType]::ParameterName, 'Print a diff in place of the patched YAML')
            [CompletionResult]::new('--write', '--write', [CompletionResultType]::ParameterName, 'Change the files')
            [CompletionResult]::new('--check', '--check', [CompletionResultType]::ParameterName, 'Change nothing, and exit with 1 if changes are pending')
            [CompletionResult]::new('-A', '-A ', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--all-namespaces', '--all-namespaces', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--demo', '--demo', [CompletionResultType]::ParameterName, 'Use a built-in simulated cluster')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-rightsize;lint' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('--fail-on', '--fail-on', [CompletionResultType]::ParameterName, 'Exit with 1 for a finding this severe [default: warning]')
            [CompletionResult]::new('--only', '--only', [CompletionResultType]::ParameterName, 'Run only these rules')
            [CompletionResult]::new('--skip', '--skip', [CompletionResultType]::ParameterName, 'Leave these rules out')
            [CompletionResult]::new('--baseline', '--baseline', [CompletionResultType]::ParameterName, 'Pass over the findings that this file lists')
            [CompletionResult]::new('--write-baseline', '--write-baseline', [CompletionResultType]::ParameterName, 'List today''s findings in this file, for --baseline')
            [CompletionResult]::new('--explain', '--explain', [CompletionResultType]::ParameterName, 'Say why a rule matters and how to meet it; with no name, for every rule')
            [CompletionResult]::new('--chart', '--chart', [CompletionResultType]::ParameterName, 'A chart''s folder, for a values file, a HelmRelease or an Application; may be repeated')
            [CompletionResult]::new('--release', '--release', [CompletionResultType]::ParameterName, 'The release''s name. The paths are then its values files, weakest first')
            [CompletionResult]::new('--helm-arg', '--helm-arg', [CompletionResultType]::ParameterName, 'An argument for `helm template`, as in --helm-arg=--set=auth.enabled=false; may be repeated')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('-l', '-l', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--selector', '--selector', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--pool-by', '--pool-by', [CompletionResultType]::ParameterName, 'Count bare pods and Jobs that share a value of this label as one workload')
            [CompletionResult]::new('--prometheus', '--prometheus', [CompletionResultType]::ParameterName, 'The Prometheus to read [default: the one found in the cluster]')
            [CompletionResult]::new('--match', '--match', [CompletionResultType]::ParameterName, 'A label matcher for every query, as in cluster="prod"; may be repeated')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Read a snapshot in place of the cluster')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many queries to run at a time')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for one answer; 0 waits for ever')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config file [default: the nearest .rightsize.yaml in the repository]')
            [CompletionResult]::new('--window', '--window', [CompletionResultType]::ParameterName, 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]')
            [CompletionResult]::new('--step', '--step', [CompletionResultType]::ParameterName, 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot''s time]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate; may be repeated')
            [CompletionResult]::new('--strategy', '--strategy', [CompletionResultType]::ParameterName, 'How requests are worked out [default: percentile]')
            [CompletionResult]::new('--cpu-percentile', '--cpu-percentile', [CompletionResultType]::ParameterName, 'The percentile of CPU to size on [default: 90]')
            [CompletionResult]::new('--memory-percentile', '--memory-percentile', [CompletionResultType]::ParameterName, 'The percentile of memory to size on [default: 95]')
            [CompletionResult]::new('--cpu-buffer', '--cpu-buffer', [CompletionResultType]::ParameterName, 'Added to the CPU percentile [default: 15]')
            [CompletionResult]::new('--memory-buffer', '--memory-buffer', [CompletionResultType]::ParameterName, 'Added to the memory percentile [default: 15]')
            [CompletionResult]::new('--cpu-min', '--cpu-min', [CompletionResultType]::ParameterName, 'The least CPU target [default: 10m]')
            [CompletionResult]::new('--memory-min', '--memory-min', [CompletionResultType]::ParameterName, 'The least memory target [default: 32Mi]')
            [CompletionResult]::new('--tolerance', '--tolerance', [CompletionResultType]::ParameterName, 'A request this near the target stays [default: 10]')
            [CompletionResult]::new('--memory-limit', '--memory-limit', [CompletionResultType]::ParameterName, 'peak, peak:FACTOR, request:FACTOR or keep [default: peak]')
            [CompletionResult]::new('--cpu-limit', '--cpu-limit', [CompletionResultType]::ParameterName, 'What to do with CPU limits [default: keep]')
            [CompletionResult]::new('--qos', '--qos', [CompletionResultType]::ParameterName, 'The QoS class to aim for [default: keep]')
            [CompletionResult]::new('--min-history', '--min-history', [CompletionResultType]::ParameterName, 'The history that lowering needs [default: 3d for CPU, 7d for memory]')
            [CompletionResult]::new('--cluster', '--cluster', [CompletionResultType]::ParameterName, 'Check the cluster''s objects in place of files')
            [CompletionResult]::new('--usage', '--usage', [CompletionResultType]::ParameterName, 'Also judge against the cluster''s usage, as --from, --prometheus and --demo do')
            [CompletionResult]::new('--fix', '--fix', [CompletionResultType]::ParameterName, 'Mend, in plain files, what has one safe fix')
            [CompletionResult]::new('-A', '-A ', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--all-namespaces', '--all-namespaces', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--demo', '--demo', [CompletionResultType]::ParameterName, 'Use a built-in simulated cluster')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'kubectl-rightsize;backtest' {
            [CompletionResult]::new('--judge', '--judge', [CompletionResultType]::ParameterName, 'How much of the latest history to judge on [default: a third of each workload''s]')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The format')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('-l', '-l', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--selector', '--selector', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--pool-by', '--pool-by', [CompletionResultType]::ParameterName, 'Count bare pods and Jobs that share a value of this label as one workload')
            [CompletionResult]::new('--prometheus', '--prometheus', [CompletionResultType]::ParameterName, 'The Prometheus to read [default: the one found in the cluster]')
            [CompletionResult]::new('--match', '--match', [CompletionResultType]::ParameterName, 'A label matcher for every query, as in cluster="prod"; may be repeated')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Read a snapshot in place of the cluster')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many queries to run at a time')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for one answer; 0 waits for ever')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config file [default: the nearest .rightsize.yaml in the repository]')
            [CompletionResult]::new('--window', '--window', [CompletionResultType]::ParameterName, 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]')
            [CompletionResult]::new('--step', '--step', [CompletionResultType]::ParameterName, 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot''s time]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate; may be repeated')
            [CompletionResult]::new('--strategy', '--strategy', [CompletionResultType]::ParameterName, 'How requests are worked out [default: percentile]')
            [CompletionResult]::new('--cpu-percentile', '--cpu-percentile', [CompletionResultType]::ParameterName, 'The percentile of CPU to size on [default: 90]')
            [CompletionResult]::new('--memory-percentile', '--memory-percentile', [CompletionResultType]::ParameterName, 'The percentile of memory to size on [default: 95]')
            [CompletionResult]::new('--cpu-buffer', '--cpu-buffer', [CompletionResultType]::ParameterName, 'Added to the CPU percentile [default: 15]')
            [CompletionResult]::new('--memory-buffer', '--memory-buffer', [CompletionResultType]::ParameterName, 'Added to the memory percentile [default: 15]')
            [CompletionResult]::new('--cpu-min', '--cpu-min', [CompletionResultType]::ParameterName, 'The least CPU target [default: 10m]')
            [CompletionResult]::new('--memory-min', '--memory-min', [CompletionResultType]::ParameterName, 'The least memory target [default: 32Mi]')
            [CompletionResult]::new('--tolerance', '--tolerance', [CompletionResultType]::ParameterName, 'A request this near the target stays [default: 10]')
            [CompletionResult]::new('--memory-limit', '--memory-limit', [CompletionResultType]::ParameterName, 'peak, peak:FACTOR, request:FACTOR or keep [default: peak]')
            [CompletionResult]::new('--cpu-limit', '--cpu-limit', [CompletionResultType]::ParameterName, 'What to do with CPU limits [default: keep]')
            [CompletionResult]::new('--qos', '--qos', [CompletionResultType]::ParameterName, 'The QoS class to aim for [default: keep]')
            [CompletionResult]::new('--min-history', '--min-history', [CompletionResultType]::ParameterName, 'The history that lowering needs [default: 3d for CPU, 7d for memory]')
            [CompletionResult]::new('-A', '-A ', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--all-namespaces', '--all-namespaces', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--demo', '--demo', [CompletionResultType]::ParameterName, 'Use a built-in simulated cluster')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-rightsize;snapshot' {
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace [default: the context''s, or all of a snapshot]')
            [CompletionResult]::new('-l', '-l', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--selector', '--selector', [CompletionResultType]::ParameterName, 'Only workloads with these labels, as in app=web,tier!=db')
            [CompletionResult]::new('--pool-by', '--pool-by', [CompletionResultType]::ParameterName, 'Count bare pods and Jobs that share a value of this label as one workload')
            [CompletionResult]::new('--prometheus', '--prometheus', [CompletionResultType]::ParameterName, 'The Prometheus to read [default: the one found in the cluster]')
            [CompletionResult]::new('--match', '--match', [CompletionResultType]::ParameterName, 'A label matcher for every query, as in cluster="prod"; may be repeated')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Read a snapshot in place of the cluster')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many queries to run at a time')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long to wait for one answer; 0 waits for ever')
            [CompletionResult]::new('--config', '--config', [CompletionResultType]::ParameterName, 'The config file [default: the nearest .rightsize.yaml in the repository]')
            [CompletionResult]::new('--window', '--window', [CompletionResultType]::ParameterName, 'How much history to read [default: 14d, 21d for backtest, or all of a snapshot]')
            [CompletionResult]::new('--step', '--step', [CompletionResultType]::ParameterName, 'The length of one sample [default: 5m; 1m for a window under a day or --strategy vpa]')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'When the window ends, in RFC 3339 or Unix seconds [default: now, or a snapshot''s time]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context')
            [CompletionResult]::new('--as', '--as', [CompletionResultType]::ParameterName, 'The user to impersonate')
            [CompletionResult]::new('--as-group', '--as-group', [CompletionResultType]::ParameterName, 'A group to impersonate; may be repeated')
            [CompletionResult]::new('-A', '-A ', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--all-namespaces', '--all-namespaces', [CompletionResultType]::ParameterName, 'Every namespace')
            [CompletionResult]::new('--demo', '--demo', [CompletionResultType]::ParameterName, 'Use a built-in simulated cluster')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-rightsize;completion' {
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            break
        }
        'kubectl-rightsize;help' {
            [CompletionResult]::new('recommend', 'recommend', [CompletionResultType]::ParameterValue, 'Advise requests, limits and bounds for each container')
            [CompletionResult]::new('explain', 'explain', [CompletionResultType]::ParameterValue, 'Show the working behind one workload''s advice')
            [CompletionResult]::new('patch', 'patch', [CompletionResultType]::ParameterValue, 'Put the advice into manifests, Kustomize overlays and Helm values')
            [CompletionResult]::new('lint', 'lint', [CompletionResultType]::ParameterValue, 'Check manifests for mistakes in resources and autoscaling, offline or against usage')
            [CompletionResult]::new('backtest', 'backtest', [CompletionResultType]::ParameterValue, 'Size on the earlier history, and judge the result on the later')
            [CompletionResult]::new('snapshot', 'snapshot', [CompletionResultType]::ParameterValue, 'Save inventory and usage to a file, for use with --from')
            [CompletionResult]::new('completion', 'completion', [CompletionResultType]::ParameterValue, 'Print a shell completion script')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'kubectl-rightsize;help;recommend' {
            break
        }
        'kubectl-rightsize;help;explain' {
            break
        }
        'kubectl-rightsize;help;patch' {
            break
        }
        'kubectl-rightsize;help;lint' {
            break
        }
        'kubectl-rightsize;help;backtest' {
            break
        }
        'kubectl-rightsize;help;snapshot' {
            break
        }
        'kubectl-rightsize;help;completion' {
            break
        }
        'kubectl-rightsize;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
