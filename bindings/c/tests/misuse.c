// Gives the library null and damaged input, and uses one navigator from several threads. Run it under valgrind.

#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <string.h>

#include "footpath.h"

enum { INVALID_ARGUMENT = 3, NOT_FOUND = 5, THREADS = 4 };

static const char SCENE[] = "{\"scene\": {\"name\": \"hall\", \"variants\": {\"default\": {\"mask\": {\"rows\": [\".#.\", \"...\"]}}}}}";
static const char ROUTE[] = "{\"scene\": \"hall\", \"start\": {\"x\": 5, \"y\": 5}, \"goal\": {\"x\": 25, \"y\": 5}}";

// Checks a status, and that the answer mentions something. Then it frees the answer.
static void expect(int32_t status, const FootpathBytes *answer, int32_t code, const char *mention) {
    assert(status == code);
    assert(memmem(answer->data, answer->length, mention, strlen(mention)));
    assert(answer->data[answer->length] == 0);
    footpath_bytes_free(*answer);
}

static void *route_and_put(void *navigator) {
    for (int round = 0; round < 20; ++round) {
        FootpathBytes answer;
        expect(footpath_call_json(navigator, "Route", ROUTE, &answer), &answer, 0, "\"cost\":40.0");
        expect(footpath_call_json(navigator, "PutScene", SCENE, &answer), &answer, 0, "\"revision\":1");
    }
    return NULL;
}

static void damage_requests(const FootpathNavigator *navigator, const FootpathActor *actor) {
    FootpathBytes scene;
    const uint8_t name[] = "\x0a\x04hall";
    assert(footpath_call(navigator, "GetScene", name, sizeof name - 1, &scene) == 0);
    for (size_t index = 0; index < scene.length; ++index) {
        FootpathBytes answer;
        // The revision is at the end, so no shorter message is whole.
        expect(footpath_call(navigator, "MirrorScene", scene.data, index, &answer), &answer, INVALID_ARGUMENT, "INVALID_FIELD");
        scene.data[index] ^= 0x85;
        const int32_t status = footpath_actor_call(actor, navigator, scene.data, scene.length, &answer);
        expect(status, &answer, INVALID_ARGUMENT, "INVALID_FIELD");
        scene.data[index] ^= 0x85;
    }
    footpath_bytes_free(scene);
}

int main(void) {
    FootpathNavigator *navigator = footpath_navigator_new();
    FootpathActor *actor = footpath_actor_new();
    FootpathBytes answer;
    const uint8_t byte = 0xff;
    expect(footpath_call(NULL, "Route", NULL, 0, &answer), &answer, INVALID_ARGUMENT, "navigator: must not be null");
    expect(footpath_call(navigator, NULL, NULL, 0, &answer), &answer, INVALID_ARGUMENT, "method: must not be null");
    expect(footpath_call(navigator, "\xff", NULL, 0, &answer), &answer, INVALID_ARGUMENT, "method: must be in UTF-8");
    expect(footpath_call(navigator, "Rout", NULL, 0, &answer), &answer, INVALID_ARGUMENT, "choose from \"Route\"");
    expect(footpath_call(navigator, "Route", NULL, 1, &answer), &answer, INVALID_ARGUMENT, "request: must not be null");
    expect(footpath_call(navigator, "Route", &byte, SIZE_MAX, &answer), &answer, INVALID_ARGUMENT, "length");
    expect(footpath_call(navigator, "Route", &byte, 1, &answer), &answer, INVALID_ARGUMENT, "request");
    expect(footpath_call(navigator, "ListScenes", NULL, 0, &answer), &answer, 0, "");
    expect(footpath_call_json(navigator, "Route", NULL, &answer), &answer, INVALID_ARGUMENT, "INVALID_FIELD: request");
    expect(footpath_call_json(navigator, "Route", ROUTE, &answer), &answer, NOT_FOUND, "SCENE_NOT_FOUND: scene");
    expect(footpath_actor_call(NULL, NULL, NULL, 0, &answer), &answer, INVALID_ARGUMENT, "actor: must not be null");
    expect(footpath_actor_call_json(actor, NULL, "{\"update\": 1}", &answer), &answer, INVALID_ARGUMENT, "start");
    assert(footpath_call(navigator, "ListScenes", NULL, 0, NULL) == INVALID_ARGUMENT);

    expect(footpath_call_json(navigator, "PutScene", SCENE, &answer), &answer, 0, "\"revision\":1");
    damage_requests(navigator, actor);
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; ++index) {
        assert(pthread_create(&threads[index], NULL, route_and_put, navigator) == 0);
    }
    for (int index = 0; index < THREADS; ++index) {
        pthread_join(threads[index], NULL);
    }

    footpath_actor_free(actor);
    footpath_navigator_free(navigator);
    footpath_actor_free(NULL);
    footpath_navigator_free(NULL);
    footpath_bytes_free((FootpathBytes){NULL, 0});
    return 0;
}
