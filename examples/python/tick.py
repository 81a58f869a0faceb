"""A game server's loop: one Batch a tick moves every unit of a match. Usage: tick.py [HOST:PORT]"""

import math
import sys
from dataclasses import dataclass

import grpc
from footpath.v1 import navigation_service_pb2 as navigation
from footpath.v1.navigation_service_pb2_grpc import NavigationServiceStub
from footpath.v1.scene_pb2 import Point

STRIDE = 12.0  # World units a tick.
RADIUS = 8.0
MOST_TICKS = 500


@dataclass
class Unit:
    name: str
    at: Point
    goal: Point

    def query(self) -> navigation.Query:
        # It is an obstacle to the others, but not to itself.
        route = navigation.RouteRequest(start=self.at, goal=self.goal, ignore=[self.name], max_waypoints=1)
        return navigation.Query(route=route)

    def step_toward(self, turn: navigation.Waypoint) -> None:
        across, down = turn.x - self.at.x, turn.y - self.at.y
        distance = math.hypot(across, down)
        if distance <= STRIDE:
            self.at = Point(x=turn.x, y=turn.y)
        else:
            self.at = Point(x=self.at.x + across * STRIDE / distance, y=self.at.y + down * STRIDE / distance)


def tick(client: NavigationServiceStub, units: list[Unit]) -> None:
    walking = [unit for unit in units if unit.at != unit.goal]
    # The server keeps nothing of a match, so each request says where everyone is.
    world = navigation.World(obstacles=[navigation.Obstacle(id=unit.name, at=unit.at, radius=RADIUS) for unit in units])
    request = navigation.BatchRequest(scene="playground", world=world, queries=[unit.query() for unit in walking])
    for unit, answer in zip(walking, client.Batch(request, timeout=5).answers, strict=True):
        if answer.HasField("failure"):
            print(f"{unit.name} stays put: {answer.failure.message}")
        elif answer.route.waypoints:
            unit.step_toward(answer.route.waypoints[-1])


def main(address: str = "127.0.0.1:50051") -> None:
    units = [
        Unit("knight", Point(x=150, y=400), Point(x=690, y=360)),
        Unit("archer", Point(x=750, y=550), Point(x=100, y=350)),
        Unit("cat", Point(x=30, y=560), Point(x=400, y=455)),
    ]
    with grpc.insecure_channel(address) as channel:
        client = NavigationServiceStub(channel)
        for _ in range(MOST_TICKS):
            tick(client, units)
            if all(unit.at == unit.goal for unit in units):
                break
    for unit in units:
        print(f"{unit.name} is at {unit.at.x:g}, {unit.at.y:g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
