# Asks for a route over JSON. Run it with: godot --headless --script route.gd
# In a game, put ask() on any node, and add the HTTPRequest as its child.
extends SceneTree

var url: String = OS.get_environment("FOOTPATH_URL")


func _initialize() -> void:
	if url.is_empty():
		url = "http://127.0.0.1:50051"
	await process_frame
	var request: Dictionary = {
		"scene": "playground", "start": {"x": 150, "y": 400}, "goal": {"x": 500, "y": 500}
	}
	var route: Dictionary = await ask("NavigationService/Route", request)
	if not route.is_empty():
		print(route.outcome)
		for waypoint: Dictionary in route.waypoints:
			print("%d, %d" % [waypoint.x, waypoint.y])
	quit(1 if route.is_empty() else 0)


## Gives an empty dictionary if the call fails.
func ask(method: String, request: Dictionary) -> Dictionary:
	var http: HTTPRequest = HTTPRequest.new()
	http.timeout = 5.0
	root.add_child(http)
	var headers: PackedStringArray = ["content-type: application/json"]
	var body: String = JSON.stringify(request, "", false, true)
	var reply: Array = [HTTPRequest.RESULT_REQUEST_FAILED, 0, [], PackedByteArray()]
	if http.request(url + "/footpath.v1." + method, headers, HTTPClient.METHOD_POST, body) == OK:
		reply = await http.request_completed
	http.queue_free()
	var text: String = reply[3].get_string_from_utf8()
	if reply[1] != HTTPClient.RESPONSE_OK:
		printerr("%s failed: %s" % [method, text if text else "no answer from " + url])
		return {}
	return JSON.parse_string(text)
