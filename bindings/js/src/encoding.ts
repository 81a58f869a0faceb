// Encodes a request, and refuses what the server's JSON would refuse.

import { create, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { FootpathError } from "./engine.js";

const INVALID_ARGUMENT = 3;

/** `create` drops a field that it does not know, so in plain JavaScript a misspelt one would do nothing. */
function check(schema: DescMessage, fields: unknown, path: string): void {
  if (typeof fields !== "object" || fields === null || "$typeName" in fields) return;
  for (const [key, given] of Object.entries(fields)) {
    const member = schema.members.find(({ localName }) => localName === key);
    if (given === undefined || key === "$unknown") continue;
    const isOneof = member?.kind === "oneof";
    if (isOneof && "case" in given && given.case === undefined) continue;
    const field = isOneof ? member.fields.find(({ localName }) => localName === given.case) : member;
    if (!field) {
      const names = (isOneof ? member.fields : schema.members).map(({ localName }) => localName).join(", ");
      throw new Error(
        `${path}${key}: ${isOneof ? "needs a case and a value" : "there is no such field"}; choose from ${names}`,
      );
    }
    const [value, inner] = [isOneof ? given.value : given, field.message];
    if (!inner) continue;
    if (field.fieldKind === "message") check(inner, value, `${path}${key}.`);
    else for (const [index, item] of Object.entries(value)) check(inner, item, `${path}${key}[${index}].`);
  }
}

export function encode<Schema extends DescMessage>(schema: Schema, request: MessageInitShape<Schema>): Uint8Array {
  try {
    check(schema, request, "");
    return toBinary(schema, create(schema, request));
  } catch (cause) {
    throw new FootpathError(INVALID_ARGUMENT, "INVALID_FIELD", (cause as Error).message, { cause });
  }
}
