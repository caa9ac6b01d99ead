//! `wadi eval`.

mod agent;
mod report;
mod shell;
mod task;
mod trial;

use std::{env, process::ExitCode, time::Duration};

use clap::{Args, ValueEnum};
use tokio::time::Instant;
use wadi_error::{Context, Error, Kind, Result};
use wadi_model::ModelConfig;

use self::{
    report::{Row, Work},
    task::Task,
    trial::Trial,
};
use super::print;

#[derive(Args)]
pub struct Eval {
    /// Names of built-in tasks, or paths of your own .md files [default: every built-in task]
    tasks: Vec<String>,
    /// The model to measure. Its key and address come from the environment, as for the server
    #[arg(long, env = "WADI_MODEL", value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// What the model works with
    #[arg(long, value_enum, default_value_t = Arm::Tools)]
    arm: Arm,
    /// Use no model: show that each task fails when nothing is done, and passes with its own solution
    #[arg(long)]
    reference: bool,
    /// Stop a task after this many of the model's replies
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    max_steps: u64,
    /// Stop a task after this many seconds
    #[arg(long, value_name = "S", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    max_seconds: u32,
    /// Print one JSON object for each task
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Arm {
    /// Wadi's agent and methods
    Tools,
    /// Only a sandboxed shell, on the tasks that a shell can do
    Shell,
}

/// Where a model's work on one task is cut short.
#[derive(Clone, Copy)]
struct Bounds {
    steps: u64,
    deadline: Instant,
}

impl Eval {
    pub async fn run(self) -> Result<ExitCode> {
        // Leaving by this door stops the task's server and removes its folder.
        tokio::select! {
            outcome = self.run_tasks() => outcome,
            _ = tokio::signal::ctrl_c() => Err(Error::cancelled("interrupted")),
        }
    }

    async fn run_tasks(&self) -> Result<ExitCode> {
        let (tasks, model) = (self.tasks()?, self.model()?);
        let mut rows = Vec::new();
        if !self.json {
            print(report::heading())?;
        }
        for task in &tasks {
            let row = self.attempt(task, model.as_ref()).await.context(format!("the task {}", task.name))?;
            print(if self.json { serde_json::to_string(&row).map_err(Error::internal)? } else { row.to_string() })?;
            rows.push(row);
        }
        if !self.json {
            print(report::total(&rows))?;
        }
        // A model that fails is a measurement. A reference solution that fails is a fault.
        Ok(if self.reference && rows.iter().any(|row| !row.passed) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn tasks(&self) -> Result<Vec<Task>> {
        let fits = |task: &Task| self.arm == Arm::Tools || task.shell_solution.is_some();
        if self.tasks.is_empty() {
            return Ok(Task::built_in()?.into_iter().filter(fits).collect());
        }
        let tasks = self.tasks.iter().map(|name| Task::find(name)).collect::<Result<Vec<_>>>()?;
        match tasks.iter().find(|task| !fits(task)) {
            Some(task) => Err(Error::invalid(format!("the task {} can't be done with a shell alone", task.name))),
            None => Ok(tasks),
        }
    }

    /// `None` for the reference solutions.
    fn model(&self) -> Result<Option<ModelConfig>> {
        if self.reference {
            return Ok(None);
        }
        let variable = |name: &str| if name == "WADI_MODEL" { self.model.clone() } else { env::var(name).ok() };
        let missing = || Error::invalid("name a model with --model PROVIDER/MODEL, or pass --reference");
        ModelConfig::from_variables(&variable)?.ok_or_else(missing).map(Some)
    }

    async fn attempt(&self, task: &Task, model: Option<&ModelConfig>) -> Result<Row> {
        let trial = Trial::start(task, model).await?;
        if model.is_none() && trial.check("").await?.is_none() {
            return Err(Error::invalid("its check passes when nothing was done"));
        }
        let started = Instant::now();
        let bounds = Bounds { steps: self.max_steps, deadline: started + Duration::from_secs(self.max_seconds.into()) };
        let work = match (model, self.arm) {
            (Some(_), Arm::Tools) => agent::work(&trial.client, &task.prompt, bounds).await?,
            (Some(model), Arm::Shell) => shell::work(&trial, model, &task.prompt, bounds).await?,
            (None, Arm::Tools) => Work::answering(trial.run(&task.solution).await?.context("its solution")?),
            (None, Arm::Shell) => shell::run_solution(&trial, task.shell_solution.as_deref().unwrap_or("")).await?,
        };
        // A wrong key or a server that is down says nothing about the model.
        if let Some(error) = work.stopped.as_ref().filter(|e| matches!(e.kind, Kind::Denied | Kind::Unavailable)) {
            return Err(error.clone());
        }
        let time = started.elapsed();
        let failure = trial.check(&work.answer).await?;
        Ok(Row::new(&task.name, work, time, failure))
    }
}
