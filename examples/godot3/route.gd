# Asks for a route over JSON. Run it with: godot3-server --script route.gd
# In a game, add the HTTPRequest as a child of any node.
extends SceneTree

var url: String = OS.get_environment("FOOTPATH_URL")


func _initialize() -> void:
	if url.empty():
		url = "http://127.0.0.1:50051"
	yield(self, "idle_frame")
	var http: HTTPRequest = HTTPRequest.new()
	http.timeout = 5
	root.add_child(http)
	var request: Dictionary = {
		"scene": "playground", "start": {"x": 150, "y": 400}, "goal": {"x": 500, "y": 500}
	}
	var address: String = url + "/footpath.v1.NavigationService/Route"
	var headers: Array = ["content-type: application/json"]
	var reply: Array = [HTTPRequest.RESULT_REQUEST_FAILED, 0, [], PoolByteArray()]
	if http.request(address, headers, true, HTTPClient.METHOD_POST, to_json(request)) == OK:
		reply = yield(http, "request_completed")
	var text: String = reply[3].get_string_from_utf8()
	if reply[1] != HTTPClient.RESPONSE_OK:
		printerr("Route failed: " + (text if text else "no answer from " + url))
		quit(1)
		return
	var route: Dictionary = parse_json(text)
	print(route.outcome)
	for waypoint in route.waypoints:
		print("%d, %d" % [waypoint.x, waypoint.y])
	quit()
