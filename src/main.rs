use std::process::ExitCode;

fn main() -> ExitCode {
    bench_report::run(std::env::args_os())
}
