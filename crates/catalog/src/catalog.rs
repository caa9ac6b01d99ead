//! The set of methods, and the path of a call: find, authorize, validate, record, run, record.

use std::collections::HashMap;

use futures::future::BoxFuture;
use wadi_error::{Error, Result};

use crate::{
    Access, Call, Effect, Meter, Method, MethodInfo, View, arguments, methods, nearest, reference, search::Index,
};

/// What other agents call their shell tool, which models reach for out of habit.
const SHELLS: &[&str] = &["bash", "Bash", "sh", "shell", "terminal", "run_command", "execute_command", "exec_command"];

pub struct Catalog {
    entries: Vec<Box<dyn Entry>>,
    by_name: HashMap<String, usize>,
    index: Index,
    meter: Meter,
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new()
    }
}

impl Catalog {
    /// A catalog with only `search` and `describe`.
    pub fn new() -> Self {
        let mut catalog =
            Self { entries: Vec::new(), by_name: HashMap::new(), index: Index::default(), meter: Meter::default() };
        catalog.add(methods::Search).add(methods::Describe);
        catalog
    }

    /// Panics if the definition is faulty: a name that is taken, an invalid example, or lax arguments.
    pub fn add<M: Method>(&mut self, method: M) -> &mut Self {
        let (info, position) = (MethodInfo::of::<M>(), self.entries.len());
        assert!(self.by_name.insert(info.name.clone(), position).is_none(), "two methods are named {}", M::NAME);
        self.index.add(position, &info);
        self.entries.push(Box::new(Defined { info, method }));
        self
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    /// Every method, in the order added.
    pub fn methods(&self) -> impl Iterator<Item = &MethodInfo> {
        self.entries.iter().map(|entry| entry.info())
    }

    /// The error for an unknown name suggests the right one.
    pub fn method(&self, name: &str) -> Result<&MethodInfo> {
        self.entry(name).map(Entry::info)
    }

    /// The methods that best fit some words, best first.
    pub fn search(&self, query: &str, limit: usize) -> Vec<&MethodInfo> {
        self.index.search(query).into_iter().take(limit).map(|position| self.entries[position].info()).collect()
    }

    /// The reference page, in Markdown.
    pub fn reference(&self) -> String {
        reference::page(self.methods())
    }

    /// Takes JSON arguments, and returns the result as JSON.
    pub async fn call(&self, call: &Call, name: &str, arguments: &str) -> Result<String> {
        self.entry(name)?.json(call, arguments).await
    }

    pub async fn call_for_model(&self, call: &Call, name: &str, arguments: &str) -> Result<View> {
        self.entry(name)?.view(call, arguments).await
    }

    fn entry(&self, name: &str) -> Result<&dyn Entry> {
        self.by_name.get(name).map(|&position| &*self.entries[position]).ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> Error {
        if SHELLS.contains(&name) {
            return Error::not_found(format!(
                "There is no `{name}`, and no shell. Use the file tools, or `js_exec` to compute and to call methods."
            ));
        }
        let name: String = name.chars().take(100).collect();
        let alike: Vec<&str> = match nearest(&name, self.methods().map(|info| &*info.name)) {
            Some(nearest) => vec![nearest],
            None => self.search(&name, 3).into_iter().map(|info| &*info.name).collect(),
        };
        let hint = if alike.is_empty() { String::new() } else { format!(" Did you mean `{}`?", alike.join("` or `")) };
        Error::not_found(format!(
            "There is no method `{name}`.{hint} The method `search` finds others by what they do."
        ))
    }
}

trait Entry: Send + Sync {
    fn info(&self) -> &MethodInfo;
    fn json<'a>(&'a self, call: &'a Call, arguments: &'a str) -> BoxFuture<'a, Result<String>>;
    fn view<'a>(&'a self, call: &'a Call, arguments: &'a str) -> BoxFuture<'a, Result<View>>;
}

struct Defined<M> {
    info: MethodInfo,
    method: M,
}

impl<M: Method> Defined<M> {
    async fn run(&self, call: &Call, arguments: &str) -> Result<M::Output> {
        authorize(call, &self.info)?;
        let args = arguments::parse::<M::Args>(&self.info, arguments)?;
        let Some(observer) = call.observer.as_ref().filter(|_| M::EFFECT == Effect::Write) else {
            return self.method.call(call, args).await;
        };
        let ticket = observer.begin(&self.info, arguments).await?;
        let output = self.method.call(call, args).await;
        let json = output.as_ref().map_err(Error::clone).and_then(to_json);
        observer.end(ticket, &self.info, json.as_deref()).await;
        output
    }
}

impl<M: Method> Entry for Defined<M> {
    fn info(&self) -> &MethodInfo {
        &self.info
    }

    fn json<'a>(&'a self, call: &'a Call, arguments: &'a str) -> BoxFuture<'a, Result<String>> {
        Box::pin(async { to_json(&self.run(call, arguments).await?) })
    }

    fn view<'a>(&'a self, call: &'a Call, arguments: &'a str) -> BoxFuture<'a, Result<View>> {
        Box::pin(async { self.run(call, arguments).await.map(M::view) })
    }
}

fn authorize(call: &Call, MethodInfo { name, access, effect, .. }: &MethodInfo) -> Result<()> {
    if call.cancel.is_cancelled() {
        return Err(Error::cancelled(format!("`{name}` was not run, because the work was stopped")));
    }
    if *access == Access::PersonOnly && !call.caller.is_person() {
        return Err(Error::denied(format!(
            "Only a person can call `{name}`. Ask them to do it from the page, or with `wadi call {name}`."
        )));
    }
    if call.read_only && *effect == Effect::Write {
        return Err(Error::denied(format!("`{name}` changes things, and this caller may only read")));
    }
    Ok(())
}

fn to_json(output: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(output).map_err(Error::internal)
}
