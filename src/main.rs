fn main() -> std::process::ExitCode {
    bionmf::cli::main()
}
