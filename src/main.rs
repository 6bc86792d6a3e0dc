fn main() -> std::process::ExitCode {
    kubectl_rightsize::cli::main()
}
