// Asks for a route through a gate, with the gate shut and then open. Usage: go run . [HOST:PORT]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	footpathv1 "footpath/gen/footpath/v1"
)

func main() {
	address := "127.0.0.1:50051"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()
	client := footpathv1.NewNavigationServiceClient(connection)

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, flags := range [][]string{nil, {"gate_open"}} {
		route, err := client.Route(ctx, &footpathv1.RouteRequest{
			Scene: "island",
			World: &footpathv1.World{Flags: flags},
			Start: &footpathv1.Point{X: 35, Y: 35},
			Goal:  &footpathv1.Point{X: 145, Y: 35},
		})
		if err != nil {
			log.Fatal(err)
		}
		// Not getting there is an outcome: a partial route ends as near as it can.
		end := route.Waypoints[len(route.Waypoints)-1]
		fmt.Printf("with %v: %v at %g, %g\n", flags, route.Outcome, end.X, end.Y)
	}
}
