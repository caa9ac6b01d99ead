//! Model providers' wire formats.
