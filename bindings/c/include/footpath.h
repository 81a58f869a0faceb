// footpath's engine as a C library. cbindgen writes this file from bindings/c/src.

#ifndef FOOTPATH_H
#define FOOTPATH_H

#include <stddef.h>
#include <stdint.h>

// A character that walks, is dragged and falls. Its calls from several threads take turns.
typedef struct FootpathActor FootpathActor;

// Holds scenes and answers calls. Any number of threads may use one at the same time.
typedef struct FootpathNavigator FootpathNavigator;

// Bytes that the library has allocated. Pass them to `footpath_bytes_free` once.
typedef struct FootpathBytes {
  // It is never null in an answer. A zero byte follows the last, so text can be used as a C string.
  uint8_t *data;
  // It does not count that zero.
  size_t length;
} FootpathBytes;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Returns a navigator with no scenes and the default limits.
struct FootpathNavigator *footpath_navigator_new(void);

// Frees a navigator. Null is ignored.
//
// # Safety
// It must have come from `footpath_navigator_new`, and no call may be using it.
void footpath_navigator_free(struct FootpathNavigator *navigator);

// Makes a call. `method` is a unary call's name, such as "Route", or "MirrorScene", and `request` is its encoded message.
//
// It returns a gRPC status code. `answer` gets the encoded response for 0, and otherwise an encoded Failure.
//
// # Safety
// Each pointer must be null or valid. `request` has `length` bytes, and may be null if that is 0.
int32_t footpath_call(const struct FootpathNavigator *navigator,
                      const char *method,
                      const uint8_t *request,
                      size_t length,
                      struct FootpathBytes *answer);

// Returns an actor, whose first command must be `start`.
struct FootpathActor *footpath_actor_new(void);

// Frees an actor. Null is ignored.
//
// # Safety
// It must have come from `footpath_actor_new`, and no call may be using it.
void footpath_actor_free(struct FootpathActor *actor);

// Gives an actor an encoded ActorCommand. `navigator` answers its questions. If that is null, they are in the response, for a
// server to answer.
//
// It returns a gRPC status code. `answer` gets an encoded ActorResponse for 0, and otherwise an encoded Failure.
//
// # Safety
// Each pointer must be null or valid. `command` has `length` bytes.
int32_t footpath_actor_call(const struct FootpathActor *actor,
                            const struct FootpathNavigator *navigator,
                            const uint8_t *command,
                            size_t length,
                            struct FootpathBytes *answer);

// Frees the bytes of an answer. Null data is ignored.
//
// # Safety
// They must be as the library gave them.
void footpath_bytes_free(struct FootpathBytes bytes);

// Does what `footpath_call` does, with the request and the response as JSON in UTF-8. A failure is the text "REASON: message".
//
// # Safety
// Each pointer must be null or valid.
int32_t footpath_call_json(const struct FootpathNavigator *navigator,
                           const char *method,
                           const char *request,
                           struct FootpathBytes *answer);

// Does what `footpath_actor_call` does, with JSON as in `footpath_call_json`.
//
// # Safety
// Each pointer must be null or valid.
int32_t footpath_actor_call_json(const struct FootpathActor *actor,
                                 const struct FootpathNavigator *navigator,
                                 const char *command,
                                 struct FootpathBytes *answer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FOOTPATH_H */
