mod calls;
mod errors;
mod forms;
mod globals;
mod limits;
mod processes;
mod support;
mod values;
