// Loads a scene into the C library, and walks an actor round a wall.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "footpath.h"

static void check(int32_t status, const FootpathBytes *answer) {
    if (status != 0) {
        fprintf(stderr, "%s\n", (const char *)answer->data);
        exit(EXIT_FAILURE);
    }
}

// Gives the actor a command, and returns whether its response mentions a word.
static int tell(const FootpathActor *actor, const FootpathNavigator *navigator, const char *command, const char *word) {
    FootpathBytes answer;
    check(footpath_actor_call_json(actor, navigator, command, &answer), &answer);
    const int is_mentioned = strstr((const char *)answer.data, word) != NULL;
    footpath_bytes_free(answer);
    return is_mentioned;
}

int main(void) {
    FootpathNavigator *navigator = footpath_navigator_new();
    const char *scene = "{\"scene\": {\"name\": \"hall\", \"variants\": {\"default\": {\"mask\": {\"rows\": [\".#.\", \"...\"]}}}}}";
    FootpathBytes answer;
    check(footpath_call_json(navigator, "PutScene", scene, &answer), &answer);
    footpath_bytes_free(answer);

    FootpathActor *actor = footpath_actor_new();
    tell(actor, navigator, "{\"start\": {\"position\": {\"x\": 5, \"y\": 5}, \"surroundings\": {\"scene\": \"hall\"}}}", "");
    tell(actor, navigator, "{\"walk\": {\"goal\": {\"x\": 25, \"y\": 5}}}", "");
    int frames = 1;
    while (tell(actor, navigator, "{\"update\": 0.02}", "ACTOR_STATE_WALKING")) {
        ++frames;
    }
    printf("The walk took %d frames.\n", frames);
    footpath_actor_free(actor);
    footpath_navigator_free(navigator);
    return EXIT_SUCCESS;
}
