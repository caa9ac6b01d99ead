//! D1 databases and their migrations.

use serde_json::{Value, json};

use super::Project;
use crate::support::Server;

fn one_database() -> Value {
    json!({"d1_databases": [{"binding": "DB", "database_name": "main"}]})
}

const SHAPES: &str = "
    const db = env.DB;
    const brief = ({ success, results, meta }) => [success, results, meta.changes, meta.last_row_id, meta.changed_db];
    const failure = (promise) => promise.catch((error) => error.message.replace(/: SQLITE_.*/, ''));
    const add = (name) => db.prepare('insert into items (name) values (?)').bind(name);
    const count = db.prepare('select count(*) as n from items');
    return Response.json({
        exec: (await db.exec(`create table items (id integer primary key, name text unique, price, data, note);
            create table tags (item references items); create index by_item on tags (item);`)).count,
        run: brief(await db.prepare('insert into items values (null, ?1, ?2, ?3, ?4) returning id')
            .bind('é', 1.5, new Uint8Array([0, 255]), null).run()),
        all: brief(await db.prepare('select * from items limit ?').bind(5).all()),
        first: [await db.prepare('select * from items').first('name'), await db.prepare('select 1 where 0').first()],
        raw: await db.prepare('select 1 as a, 2 as a').raw({ columnNames: true }),
        numbers: await db.prepare('select typeof(?1) as type, ?1 / 2 as half, ?2 as yes').bind(1, true).first(),
        batch: (await db.batch([add('b'), count])).map(brief),
        script: (await db.prepare(`insert into items (name) values ('c'), ('d'); select count(*) as n from items`).all()).results,
        failedBatch: await failure(db.batch([add('e'), add('b')])),
        afterFailedBatch: await count.first('n'),
        foreignKey: await failure(db.prepare('insert into tags values (99)').run()),
        empty: await failure(db.prepare('-- nothing').run()),
        session: await db.withSession().prepare('select count(*) as n from items').first('n'),
    });";

/// The expected values are what Miniflare gives for the same Worker.
#[tokio::test]
async fn results_have_cloudflares_shapes() {
    let server = Server::start().await;
    let app = Project::create(&server, "app").await;
    app.deploy_worker(SHAPES, one_database()).await;
    assert_eq!(
        app.json("/").await,
        json!({
            "exec": 2,
            "run": [true, [{"id": 1}], 1, 1, true],
            "all": [true, [{"id": 1, "name": "é", "price": 1.5, "data": [0, 255], "note": null}], 0, 1, false],
            "first": ["é", null],
            "raw": [["a", "a"], [1, 2]],
            "numbers": {"type": "real", "half": 0.5, "yes": 1},
            "batch": [[true, [], 1, 2, true], [true, [{"n": 2}], 0, 2, false]],
            "script": [{"n": 4}],
            "failedBatch": "D1_ERROR: UNIQUE constraint failed: items.name",
            "afterFailedBatch": 4,
            "foreignKey": "D1_ERROR: FOREIGN KEY constraint failed",
            "empty": "D1_ERROR: No SQL statements detected.",
            "session": 4,
        })
    );
}

#[tokio::test]
async fn each_database_is_apart_and_holds_only_the_apps_tables() {
    let server = Server::start().await;
    let databases = json!({"d1_databases": [{"binding": "A"}, {"binding": "B"}]});
    let worker = "
        if (path == '/fill') {
            await env.A.exec('create table t (n)');
            await Promise.all(Array.from({ length: 300 }, (_, n) => env.A.prepare('insert into t values (?)').bind(n).run()));
            return new Response(await env.A.prepare('select count(*) as n from t').first('n'));
        }
        if (path == '/attach') return new Response(await env.A.exec(`attach ':memory:' as other`).catch(String));
        return Response.json(await Promise.all([env.A, env.B].map((db) => db.prepare('select name from sqlite_schema').raw())));";
    let (one, two) = (Project::create(&server, "one").await, Project::create(&server, "two").await);
    one.deploy_worker(worker, databases.clone()).await;
    two.deploy_worker(worker, databases).await;
    assert_eq!(one.text("/fill").await, "300");
    assert_eq!(one.json("/").await, json!([[["t"]], []]));
    assert_eq!(two.json("/").await, json!([[], []]));
    assert!(one.text("/attach").await.contains("not authorized"));
}

#[tokio::test]
async fn migrations_apply_once_and_all_or_none() {
    let mut server = Server::start_with(&[("WADI_ACTOR_IDLE_MS", "0")]).await;
    let app = Project::create(&server, "app").await;
    let worker = "return Response.json((await env.DB.prepare('select * from notes').raw()).flat())";
    let first = "-- Notes; with a trigger.
        CREATE TABLE notes (text TEXT);
        CREATE TRIGGER shout AFTER INSERT ON notes BEGIN UPDATE notes SET text = upper(text); END;
        INSERT INTO notes VALUES ('a;b');";
    app.write("migrations/0001_notes.sql", first).await;
    assert_eq!(app.deploy_worker(worker, one_database()).await["migrations"], json!(["0001_notes.sql"]));
    assert_eq!(app.try_deploy().await.unwrap()["migrations"], json!([]));

    app.write("migrations/0002_more.sql", "INSERT INTO notes VALUES ('c');").await;
    app.write("migrations/0003_last.sql", "INSERT INTO notes VALUES ('d'); DELETE FROM missing;").await;
    let error = app.try_deploy().await.unwrap_err();
    assert!(error.message.contains("0003_last.sql") && error.message.contains("no such table: missing"), "{error}");
    app.write("migrations/0003_last.sql", "INSERT INTO notes VALUES ('d');").await;
    app.write("index.js", "throw new Error('broken'); export default {};").await;
    app.try_deploy().await.unwrap_err();
    assert_eq!(app.json("/").await, json!(["A;B"]));

    let deployed = app.deploy_worker(worker, one_database()).await;
    assert_eq!(deployed["migrations"], json!(["0002_more.sql", "0003_last.sql"]));
    server.call("rollback_deploy", json!({"app": "app", "version": 1})).await;
    server.crash_and_restart().await;
    assert_eq!(Project { server: &server, name: "app" }.json("/").await, json!(["A;B", "C", "D"]));
}

#[tokio::test]
async fn a_migration_that_was_edited_after_it_ran_is_pointed_out() {
    let server = Server::start().await;
    let app = Project::create(&server, "app").await;
    let original = "CREATE TABLE notes (text TEXT);";
    app.write("migrations/0001_notes.sql", original).await;
    assert_eq!(app.deploy_worker("return new Response()", one_database()).await["warnings"], json!([]));

    app.write("migrations/0001_notes.sql", "CREATE TABLE notes (text TEXT, tag TEXT);").await;
    for _ in 0..2 {
        let deployed = app.try_deploy().await.unwrap();
        assert!(deployed["warnings"][0].as_str().unwrap().starts_with("0001_notes.sql was edited"), "{deployed}");
    }

    app.write("migrations/0001_notes.sql", original).await;
    app.write("migrations/0002_tag.sql", "ALTER TABLE notes ADD tag TEXT;").await;
    let deployed = app.try_deploy().await.unwrap();
    assert_eq!((&deployed["migrations"], &deployed["warnings"]), (&json!(["0002_tag.sql"]), &json!([])));
}
