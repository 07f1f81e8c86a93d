"use strict";

// A page can outlive its visit: in the back-forward cache, despite `no-store`, or in a background tab.
const statusUrl = document.currentScript.dataset.statusUrl;

// Unlike location.reload(), this never repeats a POST.
function refreshPage() {
  document.body.hidden = true;
  location.replace(location.href.split("#")[0]);
}

addEventListener("pagehide", () => (document.body.hidden = true));
addEventListener("pageshow", (event) => event.persisted && refreshPage());

async function checkVisit() {
  if (document.hidden || !statusUrl) return;
  const response = await fetch(statusUrl).catch(() => null);
  if (response?.status === 403) refreshPage();
}

document.addEventListener("visibilitychange", checkVisit);
addEventListener("focus", checkVisit);
