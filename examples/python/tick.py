"""A game server's loop: one Steer call a tick moves every unit of a match. Usage: tick.py [HOST:PORT]"""

import sys

import grpc
from footpath.v1.navigation_service_pb2 import AGENT_STATE_ARRIVED, Agent, SteerRequest
from footpath.v1.navigation_service_pb2_grpc import NavigationServiceStub
from footpath.v1.scene_pb2 import Point

TICK = 0.05  # Seconds.
SPEED = 120.0  # World units a second.
MOST_TICKS = 1000


def squad(name: str, start: Point, goal: Point) -> list[Agent]:
    # The profile gives each unit its radius. The members of a group pack round their goal.
    places = [Point(x=start.x + 20 * (index % 3), y=start.y + 20 * (index // 3)) for index in range(9)]
    return [
        Agent(id=f"{name} {index}", profile="unit", at=place, goal=goal, max_speed=SPEED, group=1)
        for index, place in enumerate(places)
    ]


def tick(client: NavigationServiceStub, agents: list[Agent]) -> bool:
    """Moves the agents, and returns whether all have arrived."""
    steps = client.Steer(SteerRequest(scene="playground", seconds=TICK, agents=agents), timeout=5).steps
    for agent, step in zip(agents, steps, strict=True):
        # The server keeps nothing of a match, so these three go back in the next request.
        agent.at.CopyFrom(step.at)
        agent.velocity.CopyFrom(step.velocity)
        agent.memo = step.memo
    return all(step.state == AGENT_STATE_ARRIVED for step in steps)


def main(address: str = "127.0.0.1:50051") -> None:
    west, east = Point(x=100, y=450), Point(x=690, y=500)
    squads = {"west": squad("west", west, east), "east": squad("east", east, west)}
    agents = [agent for members in squads.values() for agent in members]
    with grpc.insecure_channel(address) as channel:
        client = NavigationServiceStub(channel)
        if not any(tick(client, agents) for _ in range(MOST_TICKS)):
            sys.exit("Some units did not arrive.")
    for name, members in squads.items():
        goal = members[0].goal
        farthest = max(abs(agent.at.x - goal.x) + abs(agent.at.y - goal.y) for agent in members)
        print(f"The {name} squad has packed {'tightly' if farthest < 60 else 'loosely'} round {goal.x:g}, {goal.y:g}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
