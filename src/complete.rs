fn main() -> std::process::ExitCode {
    kubectl_rightsize::cli::complete_for_kubectl()
}
