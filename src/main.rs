fn main() -> std::process::ExitCode {
    bionmf::internals::main()
}
