// Makes the calls of a record, and fails unless every answer has the same bytes. tests/suite/server/bindings.rs gives the format.
//
// Usage: replay RECORD [REPEATS]. With REPEATS, it prints the microseconds that some calls take.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "footpath.h"

static const char *const TIMED[] = {"MoveAlong", "Route", "Steer"};
enum { TIMED_COUNT = sizeof TIMED / sizeof *TIMED };

static FootpathBytes read_sized(FILE *file) {
    uint32_t length = 0;
    FootpathBytes bytes = {NULL, 0};
    if (fread(&length, sizeof length, 1, file) == 1) {
        bytes.data = calloc((size_t)length + 1, 1);
        bytes.length = bytes.data ? fread(bytes.data, 1, length, file) : 0;
    }
    return bytes;
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double time_call(const FootpathNavigator *navigator, const char *method, FootpathBytes request, long repeats) {
    const double started = microseconds();
    for (long repeat = 0; repeat < repeats; ++repeat) {
        FootpathBytes answer;
        footpath_call(navigator, method, request.data, request.length, &answer);
        footpath_bytes_free(answer);
    }
    return (microseconds() - started) / (double)repeats;
}

int main(int count, char **arguments) {
    FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
    if (!file) {
        return EXIT_FAILURE;
    }
    const long repeats = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    FootpathNavigator *navigator = footpath_navigator_new();
    FootpathActor *actor = footpath_actor_new();
    double times[TIMED_COUNT] = {0};
    int timed[TIMED_COUNT] = {0};
    int calls = 0;
    int wrong = 0;
    for (FootpathBytes name = read_sized(file); name.data; name = read_sized(file), ++calls) {
        const char *method = (const char *)name.data;
        const FootpathBytes request = read_sized(file);
        int32_t code = -1;
        wrong += fread(&code, sizeof code, 1, file) != 1;
        const FootpathBytes expected = read_sized(file);
        FootpathBytes answer;
        const int32_t status = strcmp(method, "Actor") == 0
                                   ? footpath_actor_call(actor, navigator, request.data, request.length, &answer)
                                   : footpath_call(navigator, method, request.data, request.length, &answer);
        if (status != code || !expected.data || answer.length != expected.length ||
            memcmp(answer.data, expected.data, answer.length) != 0) {
            printf("Call %d, a %s, has another answer.\n", calls, method);
            ++wrong;
        }
        for (int kind = 0; kind < TIMED_COUNT && repeats > 0 && code == 0; ++kind) {
            if (strcmp(method, TIMED[kind]) == 0) {
                times[kind] += time_call(navigator, method, request, repeats);
                ++timed[kind];
            }
        }
        footpath_bytes_free(answer);
        free(name.data);
        free(request.data);
        free(expected.data);
    }
    footpath_actor_free(actor);
    footpath_navigator_free(navigator);
    fclose(file);
    if (repeats > 0) {
        printf("| C | %.1f | %.1f | %.1f |\n", times[0] / timed[0], times[1] / timed[1], times[2] / timed[2]);
    } else {
        printf("C: %d calls, of which %d differ.\n", calls, wrong);
    }
    return wrong == 0 && calls > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
