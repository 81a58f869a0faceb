//! The engines that move a crowd: `Steer`, dtCrowd, and ORCA.

use std::borrow::Cow;

use anyhow::{Context, Result};
use dodgy_2d::{AvoidanceOptions, Vec2};
use footpath::Navigator;
use footpath::proto::*;
use support::{Detour, DetourCrowd, navigator};

use crate::scenes::{RADIUS, SPEED, Setup};
use crate::tally::{goal_of, level_distance};

/// Moves the agents of a request on by one tick.
pub type Engine = Box<dyn FnMut(&mut SteerRequest) -> Result<()>>;

/// ORCA avoids the collisions of the next so many seconds.
const HORIZON: f32 = 1.0;
/// It looks at this many of the nearest agents.
const NEIGHBOURS: usize = 10;

/// Returns a point as a game holds it, in 32-bit floats.
fn held(point: Option<Point>) -> Option<Point> {
    point
        .map(|Point { x, y, z }| Point::new_3d(f64::from(x as f32), f64::from(y as f32), f64::from(z as f32)))
}

/// Returns a navigator that has already compiled the scene.
fn warm(setup: &Setup) -> Result<Navigator> {
    let ours = navigator(&setup.scene)?;
    ours.get_grid(&GetGridRequest { scene: setup.scene.name.clone(), ..Default::default() })?;
    Ok(ours)
}

pub fn steer(setup: &Setup) -> Result<Engine> {
    let ours = warm(setup)?;
    Ok(Box::new(move |request| {
        let steps = ours.steer(request)?.steps;
        for (agent, step) in request.agents.iter_mut().zip(steps) {
            (agent.at, agent.velocity, agent.memo) = (held(step.at), held(step.velocity), step.memo);
        }
        Ok(())
    }))
}

/// Returns the ground as triangles with y up: a scene's level quads, or else its open cells.
fn triangles(Setup { scene, request }: &Setup) -> Result<TriangleMesh> {
    let mut mesh = TriangleMesh::default();
    let mut add = |Point { x, y, z }: Point, width: f64, depth: f64| {
        mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| corner + mesh.vertices.len() as u32 / 3));
        for (across, along) in [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)] {
            mesh.vertices.extend([x + across * width, z, y + along * depth]);
        }
    };
    if scene.kind() == SceneKind::Surfaces {
        scene.variants["default"]
            .surfaces
            .iter()
            .for_each(|quad| add(quad.center.unwrap_or_default(), quad.width, quad.depth));
        return Ok(mesh);
    }
    let asked =
        GetGridRequest { scene: scene.name.clone(), world: request.world.clone(), ..Default::default() };
    let grid = navigator(&Scene { profiles: Default::default(), ..scene.clone() })?.get_grid(&asked)?;
    let (summary, corner) = grid.summary.zip(grid.bounds).context("the grid has no summary")?;
    for cell in (0..summary.columns * summary.rows)
        .filter(|cell| grid.walkable[*cell as usize / 8] >> (cell % 8) & 1 == 1)
    {
        let (column, row) = (f64::from(cell % summary.columns), f64::from(cell / summary.columns));
        add(Point::new(corner.x + column + 0.5, corner.y + row + 0.5), 1.0, 1.0);
    }
    Ok(mesh)
}

/// dtCrowd is told of a goal again only once that has moved by a diameter, since each new goal costs it a search.
pub fn dt_crowd(setup: &Setup) -> Result<Engine> {
    let swapped = |Point { x, y, z }: Point| Point::new_3d(x, z, y);
    let build = support::Agent {
        cell_size: 0.25,
        radius: RADIUS as f32,
        height: 2.0,
        max_step: 0.4,
        max_slope: 45.0,
    };
    let mesh = Detour::of_meshes([(&triangles(setup)?, 1)].into_iter(), build, 0)?;
    let starts = setup.request.agents.iter().filter_map(|agent| agent.at).map(swapped);
    let mut crowd = DetourCrowd::new(mesh, starts, RADIUS as f32, SPEED as f32)?;
    let mut goals = vec![None; setup.request.agents.len()];
    Ok(Box::new(move |request| {
        for (index, goal) in request.agents.iter().filter_map(goal_of).enumerate() {
            if goals[index].is_none_or(|known| level_distance(known, goal) > 2.0 * RADIUS) {
                goals[index] = Some(goal);
                crowd.send(index, swapped(goal));
            }
        }
        for (agent, &[x, z, y]) in request.agents.iter_mut().zip(crowd.tick(request.seconds as f32)) {
            agent.at = Some(Point::new_3d(x.into(), y.into(), z.into()));
        }
        Ok(())
    }))
}

/// ORCA knows neither routes nor walls here, so each agent takes a `Route` before it and a `MoveAlong` after it.
pub fn orca(setup: &Setup) -> Result<Engine> {
    let ours = warm(setup)?;
    let level =
        |point: Option<Point>| point.map_or(Vec2::ZERO, |Point { x, y, .. }| Vec2::new(x as f32, y as f32));
    let options =
        AvoidanceOptions { obstacle_margin: 0.0, time_horizon: HORIZON, obstacle_time_horizon: HORIZON };
    Ok(Box::new(move |SteerRequest { scene, world, seconds, agents, .. }| {
        let disc = |agent: &Agent| dodgy_2d::Agent {
            position: level(agent.at),
            velocity: level(agent.velocity),
            radius: RADIUS as f32,
            avoidance_responsibility: 1.0,
        };
        let (discs, tick) = (Vec::from_iter(agents.iter().map(disc)), *seconds as f32);
        let heights = Vec::from_iter(agents.iter().map(|agent| agent.at.unwrap_or_default().z));
        for (index, (agent, own)) in agents.iter_mut().zip(&discs).enumerate() {
            let (scene, world, start) = (scene.clone(), world.clone(), agent.at);
            let asked = RouteRequest {
                scene,
                world,
                start,
                goal: goal_of(agent),
                max_waypoints: 2,
                ..Default::default()
            };
            let turns = ours
                .route(&asked)?
                .waypoints
                .into_iter()
                .map(|turn| level(Some(Point::new(turn.x, turn.y))) - own.position);
            let preferred = (turns.into_iter().find(|way| way.length() > 0.01).unwrap_or_default() / tick)
                .clamp_length_max(SPEED as f32);
            let others = (0..discs.len())
                .filter(|&other| other != index && (heights[other] - heights[index]).abs() < 1.0);
            let mut near = Vec::from_iter(others.map(|other| Cow::Borrowed(&discs[other])));
            near.sort_by(|a, b| {
                a.position.distance(own.position).total_cmp(&b.position.distance(own.position))
            });
            near.truncate(NEIGHBOURS);
            let end = own.position
                + tick * own.compute_avoiding_velocity(&near, &[], preferred, SPEED as f32, tick, &options);
            let target = Some(Point::new_3d(end.x.into(), end.y.into(), heights[index]));
            let asked = MoveAlongRequest {
                scene: asked.scene,
                world: asked.world,
                start,
                target,
                ..Default::default()
            };
            agent.at = held(ours.move_along(&asked)?.point);
            let velocity = (level(agent.at) - own.position) / tick;
            agent.velocity = Some(Point::new(velocity.x.into(), velocity.y.into()));
        }
        Ok(())
    }))
}
