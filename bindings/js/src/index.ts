export { Actor, type BatchClient } from "./actor.js";
export { FootpathError, type ModuleSource } from "./engine.js";
export { type FollowOptions, follow, type SceneChange, type SceneClient } from "./follow.js";
export * from "./gen/footpath/v1/actor_pb.js";
export * from "./gen/footpath/v1/navigation_service_pb.js";
export * from "./gen/footpath/v1/scene_pb.js";
export * from "./gen/footpath/v1/scene_service_pb.js";
export { type Calls, loadNavigator, type Navigator } from "./navigator.js";
