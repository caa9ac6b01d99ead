mod calls;
mod errors;
mod forms;
mod globals;
mod limits;
mod support;
mod values;
