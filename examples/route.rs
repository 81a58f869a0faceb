//! Asks a running server for a route: `cargo run --example route -- http://127.0.0.1:50051`.

use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::{Point, RouteRequest};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).unwrap_or_else(|| "http://127.0.0.1:50051".into());
    let mut client = NavigationServiceClient::connect(url).await?;
    let request = RouteRequest {
        scene: "playground".into(),
        start: Some(Point::new(150.0, 400.0)),
        goal: Some(Point::new(500.0, 500.0)),
        ..Default::default()
    };
    let route = client.route(request).await?.into_inner();
    println!("{}", route.outcome().as_str_name());
    for waypoint in route.waypoints {
        println!("{}, {}", waypoint.x, waypoint.y);
    }
    Ok(())
}
