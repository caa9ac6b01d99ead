//! `include_dir!` doesn't notice a new task file by itself.

fn main() {
    println!("cargo::rerun-if-changed=../../evals");
}
