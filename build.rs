//! Link flags that shorten the command's start, which is most of a run on a small file.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A static build has the unwinder already, and would not link with it twice.
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) && !is_static {
        // A fixed address leaves no pointers to relocate, and a built-in unwinder no libgcc_s to load.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive");
    }
}
