// The shapes and links of a walk area, as a list with any edits applied.

/** These are the lists of a walk area, and what each calls its items. @type {Record<List, string>} */
export const LISTS = {
  walkable: "walkable shape",
  blocked: "blocked shape",
  links: "link",
  surfaces: "quad",
  walls: "wall",
  meshes: "mesh",
};
const LIST_NAMES = /** @type {List[]} */ (Object.keys(LISTS));

/**
 * Items need no names, and their places shift, so an item's key is made from its contents. An edit then still
 * finds its item after someone else has changed the rest.
 * @type {(area: Area) => Item[]}
 */
function savedItems(area) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return LIST_NAMES.flatMap((list) =>
    (area[list] ?? []).map((thing) => {
      const contents = JSON.stringify([list, { ...thing, vertices: thing.vertices?.length, indices: undefined }]);
      seen.set(contents, (seen.get(contents) ?? 0) + 1);
      return { key: `${contents} ${seen.get(contents)}`, list, thing, change: "" };
    }),
  );
}

/** Deleted items stay in the list, marked as such. @type {(area: Area, edits: Edit[]) => Item[]} */
export function itemsOf(area, edits) {
  const items = new Map(savedItems(area).map((item) => [item.key, item]));
  for (const edit of edits) {
    if (edit.kind === "add") items.set(edit.key, { key: edit.key, list: edit.list, thing: edit.thing, change: "new" });
    const item = edit.kind !== "paint" && items.get(edit.key);
    if (item && edit.kind === "rename")
      items.set(item.key, { ...item, thing: { ...item.thing, name: edit.name }, change: item.change || "renamed" });
    if (item && edit.kind === "delete" && item.change === "new") items.delete(item.key);
    else if (item && edit.kind === "delete") item.change = "deleted";
  }
  return [...items.values()];
}

/** It gives the area's lists as they are after the edits. @type {(area: Area, edits: Edit[]) => Area} */
export function listsAfter(area, edits) {
  const kept = itemsOf(area, edits).filter(({ change }) => change !== "deleted");
  const lists = LIST_NAMES.map((list) => [list, kept.flatMap((item) => (item.list === list ? [item.thing] : []))]);
  return Object.fromEntries(lists.filter(([, things]) => things.length > 0));
}

/** It gives the keys of the saved items that the edits rename or delete. @type {(edits: Edit[]) => string[]} */
export function savedKeysIn(edits) {
  const added = edits.flatMap((edit) => (edit.kind === "add" ? [edit.key] : []));
  return [...new Set(edits.flatMap((edit) => (edit.kind === "paint" || added.includes(edit.key) ? [] : [edit.key])))];
}

/** It counts the items that the edits rename or delete, and that the area does not have. @type {(area: Area, edits: Edit[]) => number} */
export function countMissing(area, edits) {
  const keys = new Set(savedItems(area).map(({ key }) => key));
  return savedKeysIn(edits).filter((key) => !keys.has(key)).length;
}
