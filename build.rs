//! Links the binary at a fixed address on Linux. Polars brings half a million pointers that the loader
//! would otherwise rewrite at every start, which is a fifth of a usual build's time.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=BENCH_REPORT_PIE");
    let is_glibc = var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"));
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_glibc && !is_static && var("BENCH_REPORT_PIE").is_err() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
