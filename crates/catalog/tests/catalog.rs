//! A method's one definition, seen from each side.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use proptest::{prelude::*, test_runner::RngSeed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_actor::WorkspaceId;
use wadi_catalog::{Access, Call, Caller, Catalog, Effect, Method, MethodInfo, Observer, nearest};
use wadi_error::{Error, Kind, Result};

struct PaintWall;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// Which wall.
    wall: String,
    coats: Vec<Coat>,
    finish: Option<Finish>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Coat {
    litres: u32,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Finish {
    Matt,
    Gloss,
}

#[derive(Serialize, JsonSchema)]
struct Painted {
    litres: u32,
    finish: Option<Finish>,
}

impl Method for PaintWall {
    const NAME: &str = "paint_wall";
    const GROUP: &str = "House";
    const DESCRIPTION: &str = "Paint a wall, as in plan.txt. It dries overnight.";
    const EXAMPLE: &str = r#"{"wall": "north", "coats": [{"litres": 2}]}"#;
    const KEYWORDS: &str = "decorate";
    const EFFECT: Effect = Effect::Write;
    const ACCESS: Access = Access::PersonOnly;
    type Args = Args;
    type Output = Painted;

    async fn call(&self, _: &Call, args: Args) -> Result<Painted> {
        if args.wall != "north" {
            return Err(Error::not_found("no such wall"));
        }
        Ok(Painted { litres: args.coats.iter().map(|coat| coat.litres).sum(), finish: args.finish })
    }
}

#[derive(Default)]
struct Journal(Mutex<Vec<String>>);

#[async_trait]
impl Observer for Journal {
    fn progress(&self, _: &str) {}

    async fn begin(&self, method: &MethodInfo, _: &str) -> Result<u64> {
        self.0.lock().unwrap().push(format!("begin {}", method.name));
        Ok(7)
    }

    async fn end(&self, ticket: u64, _: &MethodInfo, outcome: Result<&str, &Error>) {
        self.0.lock().unwrap().push(format!("end {ticket} {}", outcome.unwrap_or_else(|error| &error.message)));
    }
}

fn person() -> Call {
    let mut catalog = Catalog::new();
    catalog.add(PaintWall);
    Call::new(Arc::new(catalog), Caller::person(WorkspaceId::new("w"), "u"))
}

#[test]
fn one_definition_gives_the_schema_signature_and_example() {
    let call = person();
    let method = call.catalog.method("paint_wall").unwrap();
    assert_eq!(method.summary(), "Paint a wall, as in plan.txt.");
    assert_eq!(method.input_schema["properties"]["finish"].to_string(), r#"{"type":"string","enum":["matt","gloss"]}"#);
    assert_eq!(method.example(), r#"await tools.paint_wall({ wall: "north", coats: [{ litres: 2 }] })"#);
    let signature = r#"tools.paint_wall(args: {
  // Which wall.
  wall: string;
  coats: {
    litres: number;
  }[];
  finish?: "matt" | "gloss";
}): Promise<{
  litres: number;
  finish: "matt" | "gloss" | null;
}>"#;
    assert_eq!(method.signature(), signature);
    assert!(call.catalog.reference().contains(signature));
}

#[tokio::test]
async fn mistakes_are_named_with_the_way_out() {
    let call = person();
    let long = format!(r#"{{"wall": "north", "coats": "{}"}}"#, "é".repeat(100_000));
    for (name, arguments, expected) in [
        ("paintWall", "{}", "Did you mean `paint_wall`?"),
        ("decorate_room", "{}", "Did you mean `paint_wall`?"),
        ("paint_wall", "", "missing field `wall`. It takes { wall: string, coats: { litres: number }[], finish?:"),
        ("paint_wall", r#"{"side": "north", "coats": []}"#, "no argument `side` (did you mean `wall`?)"),
        ("paint_wall", r#"{"wall": "", "coats": [{"liters": 1}]}"#, "`coats[0].liters` (did you mean `litres`?)"),
        (
            "paint_wall",
            r#"{"wall": "", "coats": [{"litres": "1"}]}"#,
            r#"`coats[0].litres`: invalid type: string "1", expected a whole number"#,
        ),
        ("bash", "{}", "no shell"),
        ("paint_wall", r#"["north", [], null]"#, "one object with named fields"),
        ("paint_wall", r#"{"wall": "#, "aren't valid JSON"),
        ("paint_wall", &long, "`coats`: invalid type"),
    ] {
        let message = call.invoke(name, arguments).await.unwrap_err().message;
        assert!(message.contains(expected) && message.len() < 1000, "{message}");
    }
}

#[tokio::test]
async fn only_permitted_valid_writes_run_and_each_is_recorded() {
    let journal = Arc::new(Journal::default());
    let call = Call { observer: Some(journal.clone()), ..person() };
    let refusal = async |call: Call| call.invoke("paint_wall", PaintWall::EXAMPLE).await.unwrap_err().kind;
    assert_eq!(refusal(Call { caller: Caller::agent(WorkspaceId::new("w"), "c"), ..call.clone() }).await, Kind::Denied);
    assert_eq!(refusal(Call { read_only: true, ..call.clone() }).await, Kind::Denied);
    let stopped = call.child();
    stopped.cancel.cancel();
    assert_eq!(refusal(stopped).await, Kind::Cancelled);

    call.invoke("paint_wall", "{}").await.unwrap_err();
    assert!(
        call.invoke("search", r#"{"query": "painting my walls"}"#)
            .await
            .unwrap()
            .starts_with(r#"[{"name":"paint_wall""#)
    );
    call.invoke_for_model("paint_wall", PaintWall::EXAMPLE).await.unwrap();
    call.invoke("paint_wall", r#"{"wall": "south", "coats": [], "finish": null}"#).await.unwrap_err();
    let recorded =
        ["begin paint_wall", r#"end 7 {"litres":2,"finish":null}"#, "begin paint_wall", "end 7 no such wall"];
    assert_eq!(*journal.0.lock().unwrap(), recorded);
}

const NAMES: [&str; 6] = ["read", "write", "delete", "delete_project", "deploy_project", "create_project"];

#[test]
fn longer_and_shorter_forms_of_a_name_are_recognized() {
    for (wrong, right) in [("readFile", Some("read")), ("deploy", Some("deploy_project")), ("shell", None), ("", None)]
    {
        assert_eq!(nearest(wrong, NAMES), right, "{wrong}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_name_with_one_slip_leads_back_to_itself(name in prop::sample::select(&NAMES[..]), at: prop::sample::Index, shout: bool) {
        let mut wrong = if shout { name.to_uppercase() } else { name.to_owned() };
        wrong.remove(at.index(name.len()));
        prop_assert_eq!(nearest(&wrong, NAMES), Some(name));
    }
}
