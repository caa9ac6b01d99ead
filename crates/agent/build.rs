fn main() {
    // The skills are embedded, and the compiler doesn't notice a new file among them.
    println!("cargo::rerun-if-changed=../../skills");
}
