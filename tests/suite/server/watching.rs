//! `WatchScenes` and `min_revision`.

use footpath::Navigator;
use footpath::prost::Message;
use footpath::proto::*;
use serde_json::json;
use tonic::{Code, Streaming};
use tonic_types::StatusExt;

use crate::support::process::small_scene;
use crate::support::server::Running;
use crate::support::*;

async fn watch(server: &Running, names: &[&str]) -> Streaming<WatchScenesResponse> {
    server
        .scenes()
        .watch_scenes(message::<WatchScenesRequest>(json!({"scenes": names})))
        .await
        .unwrap()
        .into_inner()
}

async fn next(stream: &mut Streaming<WatchScenesResponse>) -> String {
    let WatchScenesResponse { scene, revision, deleted, .. } = stream.message().await.unwrap().unwrap();
    format!("{scene}{revision}{}", if deleted { " deleted" } else { "" })
}

#[tokio::test]
async fn a_watch_gives_each_scene_and_then_each_change_until_the_stop() {
    let server = Running::start(Navigator::new()).await;
    let put = |name, size| server.navigator.put_scene(small_scene(name, size)).unwrap();
    let delete = |name: &str| server.navigator.delete_scene(message(json!({"scene": name}))).unwrap();
    for name in ["b", "a", "old"] {
        put(name, 1);
    }
    delete("old");
    let (mut all, mut some) = (watch(&server, &[]).await, watch(&server, &["c", "old", "b"]).await);
    assert_eq!([next(&mut all).await, next(&mut all).await], ["a1", "b1"]);
    assert_eq!([next(&mut some).await, next(&mut some).await], ["b1", "old1 deleted"]);

    put("b", 1);
    put("a", 2);
    put("c", 1);
    assert_eq!([next(&mut all).await, next(&mut all).await, next(&mut some).await], ["a2", "c1", "c1"]);
    delete("b");
    assert_eq!([next(&mut all).await, next(&mut some).await], ["b1 deleted"; 2]);
    put("b", 1);
    assert_eq!([next(&mut all).await, next(&mut some).await], ["b2"; 2]);

    let status =
        server.scenes().watch_scenes(message::<WatchScenesRequest>(json!({"scenes": ["a", ""]}))).await;
    assert_mentions(status.unwrap_err(), &["scenes[1]"]);
    server.stop().await;
    assert_eq!(all.message().await.unwrap_err().get_details_error_info().unwrap().reason, "STOPPING");
}

#[tokio::test]
async fn a_reader_that_falls_behind_skips_to_the_latest() {
    let server = Running::start(Navigator::new()).await;
    let mut stream = watch(&server, &[]).await;
    // This test has one thread, so the stream stands still meanwhile.
    for size in 1..=1000 {
        server.navigator.put_scene(small_scene(["a", "b"][size as usize % 2], size)).unwrap();
    }
    assert_eq!([next(&mut stream).await, next(&mut stream).await], ["b500", "a500"]);
}

#[tokio::test]
async fn a_query_waits_for_its_revision_and_then_gives_up() {
    let server = Running::start(Navigator::new()).await;
    let world = |revision: u32| json!({"scene": "a", "world": {"min_revision": revision}});
    let click = |revision| message::<NearestLegalRequest>(with(world(revision), json!({"point": {}})));
    assert_eq!(server.navigator.nearest_legal(&click(1)).unwrap_err().reason(), "REVISION_NOT_REACHED");

    let (mut single, mut batched, mut hopeless) =
        (server.navigation(), server.navigation(), server.navigation());
    let writes = async {
        assert_eq!(
            server.raw("NavigationService/NearestLegal", &click(1).encode_to_vec(), Some("50m")).await.code(),
            Code::DeadlineExceeded
        );
        for size in [1, 2] {
            server.scenes().put_scene(small_scene("a", size)).await.unwrap();
        }
    };
    let (single, batched, hopeless, ()) = tokio::join!(
        single.nearest_legal(click(2)),
        batched.batch(message::<BatchRequest>(world(2))),
        hopeless.nearest_legal(click(3)),
        writes
    );
    assert_eq!([single.unwrap().into_inner().revision, batched.unwrap().into_inner().revision], [2, 2]);
    let status = hopeless.unwrap_err();
    assert_eq!(status.code(), Code::Unavailable);
    assert_mentions(status.message(), &["min_revision", "at revision 2 here, not yet 3"]);

    server.navigator.delete_scene(message(json!({"scene": "a"}))).unwrap();
    assert_eq!(server.navigation().nearest_legal(click(2)).await.unwrap_err().code(), Code::NotFound);
}

#[test]
fn idle_watchers_and_a_page_of_one_take_the_same_memory_however_many_scenes_there_are() {
    let bytes = |scenes: usize| {
        let navigator = Navigator::new();
        (0..scenes).for_each(|number| drop(navigator.put_scene(small_scene(&format!("{number:04}"), 1))));
        let page = ListScenesRequest { page_size: 1, ..Default::default() };
        let listing = allocation_counter::measure(|| drop(navigator.list_scenes(&page))).bytes_total;
        // The server runs on this one thread, where allocations are counted.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (server, mut streams) = (runtime.block_on(Running::start(navigator)), Vec::new());
        let watching = allocation_counter::measure(|| {
            runtime.block_on(async {
                for _ in 0..4 {
                    let mut stream = watch(&server, &[]).await;
                    for number in 0..scenes {
                        assert_eq!(next(&mut stream).await, format!("{number:04}1"));
                    }
                    streams.push(stream);
                }
            })
        });
        (listing, watching.bytes_current)
    };
    let (few, many) = (bytes(1000), bytes(4000));
    assert!(many.0 == few.0 && many.1 < few.1 + 200_000, "{few:?} and {many:?}");
}
