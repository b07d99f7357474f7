mod memory;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: memory::Bounded = memory::Bounded;

fn main() -> ExitCode {
    memory::keep_freed_blocks();
    bench_report::run(std::env::args_os())
}
