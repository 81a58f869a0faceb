// The token, and the dialog that asks for it.

import { button, element, find, input } from "./dom.js";

const KEY = "footpath-token";
const dialog = find("token-dialog", HTMLDialogElement);
/** Calls that fail together share one question. @type {Promise<boolean> | null} */
let asking = null;

/** @type {() => string} */
export const token = () => sessionStorage.getItem(KEY) ?? "";

/** Gives whether the user entered one. @type {(reason: string) => Promise<boolean>} */
export function askForToken(reason) {
  asking ??= new Promise((resolve) => {
    element("token-reason").textContent = reason;
    input("token").value = dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      resolve(dialog.returnValue === "entered");
    };
    dialog.showModal();
  });
  return asking;
}

element("token-form").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem(KEY, input("token").value.trim());
  dialog.close("entered");
};
button("token-cancel").onclick = () => dialog.close();
