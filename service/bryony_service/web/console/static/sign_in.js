// An invitation's or a card's link holds its code in the fragment, which no server or proxy is sent. The code is used only when the guest
// presses the button, so a scanner's or a chat's preview cannot use it up.

function fillIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  Object.assign(document.querySelector("[name=secret]"), { type: "text", value: code });
  document.getElementById("scanned").hidden = false;
  document.querySelector("[name=new_password], form button").focus();
}

fillIn();
addEventListener("hashchange", fillIn);
