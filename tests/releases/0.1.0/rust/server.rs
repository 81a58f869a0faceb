//! The items that the `server` feature adds.

use std::fmt::Debug;
use std::io;
use std::sync::Arc;

use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::scene_service_client::SceneServiceClient;
use footpath::proto::*;
use footpath::server::Server;
use footpath::tonic::transport::ServerTlsConfig;
use footpath::tonic::{Status, Streaming};
use footpath::{Error, Navigator};
use tokio::net::TcpListener;

implements!(Status: From<Error>);

implements!(Server: Debug + Send + Sync + Unpin + 'static);
const _: fn(Arc<Navigator>) -> Server = Server::new;
const _: fn(Server, &str) -> Server = Server::write_token;
const _: fn(Server, &str) -> Server = Server::read_token;
const _: fn(Server) -> Server = Server::allow_open_writes;
const _: fn(Server, &str) -> Server = Server::allow_origin;
const _: fn(Server, ServerTlsConfig) -> Server = Server::tls;

async fn run(server: Server, listener: TcpListener, shutdown: impl Future<Output = ()>) -> io::Result<()> {
    server.run(listener, shutdown).await
}

fn spawn(server: Server, listener: TcpListener, shutdown: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(server.run(listener, shutdown));
}

client!(NavigationServiceClient {
    route(RouteRequest) -> RouteResponse,
    nearest_legal(NearestLegalRequest) -> NearestLegalResponse,
    drop_target(DropTargetRequest) -> DropTargetResponse,
    raycast(RaycastRequest) -> RaycastResponse,
    move_along(MoveAlongRequest) -> MoveAlongResponse,
    check_path(CheckPathRequest) -> CheckPathResponse,
    batch(BatchRequest) -> BatchResponse,
});

client!(SceneServiceClient {
    rebuild_grid(RebuildGridRequest) -> RebuildGridResponse,
    get_grid(GetGridRequest) -> GetGridResponse,
    put_scene(PutSceneRequest) -> PutSceneResponse,
    get_scene(GetSceneRequest) -> GetSceneResponse,
    list_scenes(ListScenesRequest) -> ListScenesResponse,
    delete_scene(DeleteSceneRequest) -> DeleteSceneResponse,
    watch_scenes(WatchScenesRequest) -> Streaming<WatchScenesResponse>,
});
