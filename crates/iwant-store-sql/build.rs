//! Stops a build without a database here, before the library adds errors of its own.

#[cfg(not(any(feature = "postgres", feature = "sqlite")))]
compile_error!("iwant needs a database: enable the feature `sqlite`, `postgres` or both");

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
