//! A real server on a free port.

use std::net::SocketAddr;
use std::sync::Arc;

use footpath::Navigator;
use footpath::prost::bytes::Bytes;
use footpath::proto::Failure;
use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::scene_service_client::SceneServiceClient;
use footpath::server::Server;
use h2::SendStream;
use h2::client::ResponseFuture;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tonic::Status;
use tonic::transport::Channel;
use tonic_types::StatusExt;

pub struct Running {
    pub navigator: Arc<Navigator>,
    pub address: SocketAddr,
    pub channel: Channel,
    stop: oneshot::Sender<()>,
    task: JoinHandle<std::io::Result<()>>,
}

impl Running {
    pub async fn start(navigator: Navigator) -> Self {
        let navigator = Arc::new(navigator);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (stop, stopped) = oneshot::channel();
        let task =
            tokio::spawn(Server::new(Arc::clone(&navigator)).run(listener, async { drop(stopped.await) }));
        let channel = Channel::from_shared(format!("http://{address}")).unwrap().connect().await.unwrap();
        Self { navigator, address, channel, stop, task }
    }

    pub fn navigation(&self) -> NavigationServiceClient<Channel> {
        NavigationServiceClient::new(self.channel.clone())
    }

    pub fn scenes(&self) -> SceneServiceClient<Channel> {
        SceneServiceClient::new(self.channel.clone())
    }

    pub async fn stop(self) {
        self.stop.send(()).unwrap();
        self.task.await.unwrap().unwrap();
    }

    /// Sends any bytes as a message, by HTTP/2 alone, and returns the status. Unlike tonic's client
    /// it runs no timer of its own for a `grpc-timeout`.
    pub async fn raw(&self, method: &str, message: &[u8], timeout: Option<&str>) -> Status {
        let (response, mut body) = self.open(method, timeout).await;
        body.send_data([&[0][..], &(message.len() as u32).to_be_bytes(), message].concat().into(), true)
            .unwrap();
        status_of(response).await
    }

    /// Returns the very bytes of a call's answer.
    pub async fn answer(&self, method: &str, message: &[u8]) -> Result<Vec<u8>, Failure> {
        let (response, mut body) = self.open(method, None).await;
        body.send_data([&[0][..], &(message.len() as u32).to_be_bytes(), message].concat().into(), true)
            .unwrap();
        let ((head, mut body), mut framed) = (response.await.unwrap().into_parts(), Vec::new());
        if let Some(status) = Status::from_header_map(&head.headers) {
            let mut failure = Failure::default();
            (failure.code, failure.message) = (status.code().into(), status.message().to_owned());
            failure.reason = status.get_details_error_info().unwrap().reason;
            return Err(failure);
        }
        while let Some(data) = body.data().await.transpose().unwrap() {
            body.flow_control().release_capacity(data.len()).unwrap();
            framed.extend(data);
        }
        Ok(framed.split_off(5))
    }

    /// Starts a call on a connection of its own.
    pub async fn open(&self, method: &str, timeout: Option<&str>) -> (ResponseFuture, SendStream<Bytes>) {
        let headers: Vec<_> = timeout.map(|timeout| ("grpc-timeout", timeout)).into_iter().collect();
        open_call(&self.address.to_string(), &format!("footpath.v1.{method}"), &headers).await
    }
}

pub async fn open_call(
    address: &str,
    path: &str,
    headers: &[(&str, &str)],
) -> (ResponseFuture, SendStream<Bytes>) {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let (client, connection) = h2::client::handshake(stream).await.unwrap();
    tokio::spawn(connection);
    let mut request = http::Request::post(format!("http://{address}/{path}"));
    for (name, value) in [("content-type", "application/grpc"), ("te", "trailers")].iter().chain(headers) {
        request = request.header(*name, *value);
    }
    client.ready().await.unwrap().send_request(request.body(()).unwrap(), false).unwrap()
}

pub async fn status_of(response: ResponseFuture) -> Status {
    let (head, mut body) = response.await.unwrap().into_parts();
    if let Some(status) = Status::from_header_map(&head.headers) {
        return status;
    }
    while let Some(data) = body.data().await {
        body.flow_control().release_capacity(data.unwrap().len()).unwrap();
    }
    Status::from_header_map(&body.trailers().await.unwrap().unwrap()).unwrap()
}
